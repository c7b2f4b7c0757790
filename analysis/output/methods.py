"""A methods paragraph to paste into a paper. It says only what is true of this table."""

from analysis.analysis_plan import output as planned
from analysis.output.prose import readers_and_graders, scale_used
from analysis.output.summaries import no_answer_rule
from analysis.output.wording import count, listed
from analysis.policies import PEOPLE
from analysis.protocols import used_in
from analysis.results import Results

_MOST_REASONS = 5
_GRADERS = {"auto": "automatically", "self": "by the reader", "staff": "by staff"}
_BINS = {
    "width": "equal-width bins, closed on the left, with 1 in the last",
    "mass": "bins of about equal mass that keep tied confidences together",
    "reference": "equal-count bins, as in the code of Band et al. (2024), which splits ties by row "
    "order and drops the most confident remainder",
}


def methods(report: Results) -> str:
    if not report.samples:
        return ""
    sources = listed([_source(report, key) for key in report.samples])
    quoting_the_table = [
        f"We analysed {sources}, under {count(len(report.policies), 'policy', 'policies')}.",
        planned.methods(report.analysis_plan) if report.analysis_plan else "",
        scale_used(report),
        _drop_out(report),
        _left_out(report),
        _grading(report),
        readers_and_graders(report),
    ]
    ours = [
        *_scoring(report),
        *_intervals(report),
        *_differences(report),
        *_agreement(report),
        *(text for protocol in used_in(report) for text in protocol.methods(report)),
        f"The analysis used Hedgerow {report.version}.",
    ]
    return " ".join(filter(None, [*quoting_the_table, *map(report.terms.reword, ours)]))


def _scoring(report: Results) -> list[str]:
    settings, samples = report.settings, report.samples.values()
    unreadable = sum(sample.unreadable for sample in samples)
    rated = any(measures.n_answered for _, _, measures in report.groups())
    paragraphs = count(unreadable, "paragraph")
    sentences = {
        "Forecasts marked as excluded or surplus were kept.": settings.include_excluded,
        f"No metric includes the {paragraphs} that could not be read.": unreadable,
        "Forecasts are weighted by the design, so that items with more readers do not count for "
        "more.": any(sample.weighted for sample in samples),
        f"Expected calibration error (ECE) uses {settings.bins} {_BINS[settings.binning]}.": rated,
        no_answer_rule(report): any(m.no_answer_rate.value for _, _, m in report.groups()),
        "Brier skill is relative to always stating the accuracy. AUROC counts ties as half.": rated,
        "People read a random share of the items. Assisted estimates correct their results, and "
        "each bin’s gap in ECE, with a simulated reader’s forecasts on every item, by "
        "prediction-powered inference with power tuning (PPI++; Angelopoulos et al., 2023).": any(
            policy.assisted and not policy.assisted.refused for policy in report.policies.values()
        ),
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _intervals(report: Results) -> list[str]:
    groups = [(key, measures) for _, key, measures in report.groups()]
    shared = ["a reader"] * any(key in PEOPLE and 1 < m.readers < m.n for key, m in groups)
    shared += ["a question"] * any(m.questions < m.n for _, m in groups)
    if shared:
        how = (
            f"They allow for forecasts that share {' or '.join(shared)}, by cluster-robust "
            "variances with Satterthwaite degrees of freedom."
        )
    else:
        how = "They treat the forecasts of one policy as independent."
    fixed = any(key not in PEOPLE for key, _ in groups)
    return [
        f"Intervals are 95%. {how}",
        "A model is one fixed reader, so its intervals say nothing of other readers." * fixed,
        f"Because ECE is biased upward, its interval inverts a test on "
        f"{report.settings.resamples:,} wild bootstrap resamples of the bins’ gaps (seed "
        f"{report.settings.seed})." * any(m.n_answered for _, m in groups),
    ]


def _differences(report: Results) -> list[str]:
    if not report.differences:
        return []
    key = report.differences[0].readers
    pairs = [d for d in report.differences if d.readers == key]
    overlap = {
        "readers": [d.shared_readers for d in pairs],
        "questions": [d.shared_questions for d in pairs],
    }
    if shared := [name for name, counts in overlap.items() if any(counts)]:
        where = "" if all(all(overlap[name]) for name in shared) else ", where a pair has any"
        design = f"Differences between policies are paired through shared {listed(shared)}{where}."
    else:
        design = "The policies have no reader or question in common, so differences are unpaired."
    between = key in PEOPLE and "readers" not in shared and not report.samples[key].unnamed
    adjusted = ", and are Bonferroni-adjusted over the pairs of policies within each measure"
    several = any(d.comparisons > 1 for d in report.differences)
    return [
        "Policies were compared between subjects: nobody read both of a pair." * between,
        design,
        f"Their intervals are recovered from each policy’s own (MOVER){adjusted * several}.",
    ]


def _agreement(report: Results) -> list[str]:
    pairs = [
        (key, a) for p in report.policies.values() for key, a in p.agreement.items() if a.pairs
    ]
    among = {a.kappa_method for key, a in pairs if "_simulated" not in key}
    kappa = report.terms.readers_answer
    sentences = {
        "Two readers’ agreement on correctness is Cohen’s κ.": kappa and "cohen" in among,
        "Agreement on correctness among readers is Fleiss’s κ, generalised to unequal numbers of "
        "readers.": kappa and "fleiss" in among,
        "Agreement with a simulated reader pairs each reader’s forecast with the simulated one for "
        f"its item, and pools those pairs{'; its κ is Cohen’s' * kappa}.": any(
            "_simulated" in key for key, _ in pairs
        ),
        "Agreement on confidence is Pearson’s r over pairs within an item, and Krippendorff’s "
        "interval α.": pairs,
    }
    return [sentence for sentence, applies in sentences.items() if applies]


def _source(report: Results, key: str) -> str:
    sample = report.samples[key]
    who = {
        "human": f"from {count(sample.readers, 'person', 'people')}",
        "scripted": f"from {count(sample.readers, 'scripted reader')} (a rehearsal, not people)",
        "simulated": f"from the simulated reader “{sample.name}”"
        if sample.name
        else "from a simulated reader",
        "model": "from the model itself",
    }[sample.kind]
    if sample.kind in ("human", "scripted") and sample.unnamed:
        who = "from people" if key == "human" else "from scripted readers (a rehearsal, not people)"
        who += f" ({sample.unnamed:,} with no reader recorded, treated as one reader each)"
    questions = report.terms.reword(count(sample.questions, "question"))
    return f"{count(sample.forecasts, 'forecast')} on {questions} {who}"


def _drop_out(report: Results) -> str:
    if report.drop_out is None:
        return ""
    arms = report.drop_out.arms
    started, finished = (sum(getattr(a, n) for a in arms.values()) for n in ("started", "finished"))
    each = listed([f"{a.finished:,} of {a.started:,} under “{name}”" for name, a in arms.items()])
    return f"Of {started:,} readers who started, {finished:,} finished: {each}."


def _left_out(report: Results) -> str:
    if not report.exclusions:
        return ""
    commonest = sorted(report.exclusions, key=lambda exclusion: -exclusion.forecasts)
    reasons = [f"{e.forecasts:,} as “{e.reason}”" for e in commonest[:_MOST_REASONS]]
    if rest := sum(exclusion.forecasts for exclusion in commonest[_MOST_REASONS:]):
        reasons.append(f"{rest:,} for other reasons")
    total = count(sum(exclusion.forecasts for exclusion in commonest), "further forecast")
    if len(commonest) == 1:
        return f"We left out {total} as “{commonest[0].reason}”."
    return f"We left out {total}: {listed(reasons)}."


def _grading(report: Results) -> str:
    people = report.samples.get("human") or report.samples.get("scripted")
    if people is None or not people.grade_sources:
        return ""
    ways = [f"{_GRADERS.get(by, f'by {by}')} ({n:,})" for by, n in people.grade_sources.items()]
    text = f"{report.terms.graded} were graded {listed(ways)}"
    if not report.terms.readers_answer:
        text += ", counting each reading"
    if people.doubtful_grades:
        text += f", with {count(people.doubtful_grades, 'grade')} marked doubtful"
    simulated = report.samples.get("simulated")
    own = report.terms.readers_answer
    if own and simulated and "auto" in people.grade_sources.keys() & simulated.grade_sources.keys():
        text += ". The simulated reader was graded automatically too, which can inflate agreement"
    return text + "."
