"""The report's tables and charts, in the order that every format shows them."""

from analysis.output import charts, exclusions, scales, summaries
from analysis.output.charts import Gallery
from analysis.output.table import Table
from analysis.protocol import Section
from analysis.protocols import used_in
from analysis.results import Results


def sections(report: Results) -> list[Section]:
    """Some may be empty."""
    own = [section for protocol in used_in(report) for section in protocol.sections(report)]
    taken = {section.name for section in own if isinstance(section, Table) and section.rows}
    common: list[Section] = [
        *summaries.calibration(report),
        summaries.assisted(report),
        *summaries.agreement(report),
        summaries.differences(report),
        summaries.gaps(report),
        summaries.drop_out(report),
        *scales.tables(report),
        *charts.galleries(report),
        summaries.decisions(report),
        *summaries.splits(report),
        summaries.readers(report),
        exclusions.left_out(report),
        *exclusions.comparisons(report),
    ]
    if own and not any(measures.n_answered for _, _, measures in report.groups()):
        # The protocol asked for no confidence, so these would hold nothing but blanks.
        taken |= {"calibration", "calibration-brief", "calibration-variants", "scores"}
        taken |= {"differences", "decisions"}
    for section in common:
        section.caption = report.terms.reword(section.caption)
        if isinstance(section, Table):
            section.notes = list(map(report.terms.reword, section.notes))
    return own + [s for s in common if not (isinstance(s, Table) and s.name in taken)]


def tables(report: Results) -> list[Table]:
    return [section for section in sections(report) if isinstance(section, Table) and section.rows]


def galleries(report: Results) -> list[Gallery]:
    return [s for s in sections(report) if isinstance(s, Gallery) and s.charts]
