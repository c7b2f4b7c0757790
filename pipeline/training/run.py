"""A training run, in order: split, sample, summarise, fine-tune, write, read and grade."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from analysis.errors import InputError
from pipeline.backends.base import Prompt
from pipeline.catalog import (
    DESCRIPTIONS,
    OFFLINE,
    Catalog,
    LocalModel,
    Method,
    PolicySpec,
    TrainedPolicy,
    models_extra,
)
from pipeline.config import read_config
from pipeline.policies.prompts import prompt_for
from pipeline.policies.trained import POLICY_FILES
from pipeline.policies.writing import (
    CHUNK,
    draw_samples,
    sample_request,
    summarise_samples,
    write_paragraphs,
)
from pipeline.progress import say
from pipeline.questions.queries import with_queries
from pipeline.questions.question import Question
from pipeline.training.evaluation import evaluate, model_key, policy_key
from pipeline.training.recipe import Recipe
from pipeline.training.splits import split_questions
from pipeline.training.stages import fingerprint, make_folder, replacing, run_stage, write_rows

_TRAINED = {
    "lc-sft": "Trained to say how often its own sampled answers agree",
    "factuality-sft": "Trained on paragraphs that state their answers flatly",
}


def train(
    catalog: Catalog, recipe: Recipe, questions: Sequence[Question], out: Path, *, source: str
) -> Path:
    """Run or resume every stage, and return the path of the test questions' forecast table."""
    base = _check_names(catalog, recipe)
    splits = split_questions(with_queries(questions), seed=recipe.seed)
    training, test = splits.train[: recipe.questions.train], splits.test[: recipe.questions.test]
    if not training:
        raise InputError(
            f"{source}: no question is left to train on, since each is a test question "
            "or repeats one"
        )
    say(f"questions: {len(training)} to train on, {len(test)} to test")
    if splits.repeats:
        say(f"questions: {splits.repeats} left out of training because they repeat a test question")
    make_folder(out)
    used = [("train", training), ("test", test)]
    write_rows(out / "splits.jsonl", [{"id": q.id, "split": s} for s, qs in used for q in qs])

    # The recipe's policies take the plain names, in a catalog of this run's own.
    run = _Run(Catalog(catalog.home, catalog.models, {}), recipe, base, out)
    for method in DESCRIPTIONS:
        run.catalog.policies[method] = run.policy(method)
    if "lc-sft" in recipe.policies:
        run.distil("lc-sft", run.summaries(training))
    if "factuality-sft" in recipe.policies:
        run.distil("factuality-sft", run.flat_paragraphs(training))
    return evaluate(
        run.catalog,
        recipe.policies,
        test,
        out,
        seed=recipe.seed,
        reader=recipe.reader,
        grader=recipe.grader,
    )


@dataclass(frozen=True)
class _Run:
    catalog: Catalog
    recipe: Recipe
    base: LocalModel
    out: Path

    def policy(self, method: Method, model: str | None = None) -> PolicySpec:
        return PolicySpec(
            method=method,
            model=model or self.recipe.model,
            samples=self.recipe.sampling.samples,
            sample_temperature=self.recipe.sampling.temperature,
            summariser=self.recipe.sampling.summariser,
            **self.recipe.writing.model_dump(),
        )

    def summaries(self, questions: Sequence[Question]) -> list[tuple[str, str]]:
        """(query, summary of the model's own samples) for each question."""
        catalog, seed, policy = self.catalog, self.recipe.seed, self.policy("direct-summary")
        sampler = model_key(catalog, policy.model)
        sampled = run_stage(
            self.out / "stages" / "samples.jsonl",
            [question.query or "" for question in questions],
            lambda part: [
                {"query": query, "samples": samples}
                for query, samples in zip(
                    part, draw_samples(catalog, policy, part, seed), strict=True
                )
            ],
            key=lambda query: (sampler, sample_request(policy, query, seed)),
            chunk=CHUNK,
        )
        summariser = model_key(catalog, policy.summariser)
        summarised = run_stage(
            self.out / "stages" / "summaries.jsonl",
            [(row["query"], row["samples"]) for row in sampled],
            lambda part: [
                {"query": query, "summary": text}
                for (query, _), (text, _) in zip(
                    part, summarise_samples(catalog, policy, part, seed), strict=True
                )
            ],
            key=lambda pair: (summariser, policy.temperature, policy.opening, seed, pair),
            chunk=CHUNK,
        )
        return [(row["query"], row["summary"]) for row in summarised]

    def flat_paragraphs(self, questions: Sequence[Question]) -> list[tuple[str, str]]:
        """(query, one few-shot sample from the teacher) for each question."""
        teacher = self.policy("icl", self.recipe.teacher)
        teacher = teacher.model_copy(update={"temperature": self.recipe.sampling.temperature})
        self.catalog.policies["teacher"] = teacher
        settings = policy_key(self.catalog, teacher)
        rows = run_stage(
            self.out / "stages" / "teacher.jsonl",
            questions,
            lambda part: [
                {"query": paragraph.question.query, "paragraph": paragraph.text}
                for paragraph in write_paragraphs(
                    self.catalog, "teacher", part, seed=self.recipe.seed
                )
            ],
            key=lambda question: (settings, self.recipe.seed, question.query),
            chunk=CHUNK,
        )
        return [(row["query"], row["paragraph"]) for row in rows]

    def distil(self, name: str, replies: Sequence[tuple[str, str]]) -> None:
        """Fine-tune on (query, reply), and add the result to the catalog as the policy `name`."""
        with models_extra():
            from pipeline.backends.local_weights import best_device, find_weights, weights_hash
            from pipeline.training.sft import fine_tune

        recipe, folder = self.recipe, self.out / name
        weights = find_weights(self.base.model, self.base.revision)
        pairs, opening = _training_pairs(replies, recipe.writing.opening)
        policy = TrainedPolicy(
            name=name,
            description=_TRAINED[name],
            base=LocalModel(
                model=self.base.model,
                revision=self.base.revision,
                weights_sha256=weights_hash(weights),
            ),
            opening=opening,
            temperature=recipe.writing.temperature,
            max_tokens=recipe.writing.max_tokens,
            inputs_sha256=fingerprint(
                weights_hash(weights), pairs, recipe.sft.model_dump(), recipe.seed
            ),
        )
        if _is_trained(folder, policy):
            say(f"{name}: up to date")
        else:
            # policy.json is written last, so that it never describes weights that are half saved.
            (folder / "policy.json").unlink(missing_ok=True)
            self.catalog.unload()
            fine_tune(
                weights,
                pairs,
                recipe.sft,
                folder,
                device=self.base.device or best_device(),
                seed=recipe.seed,
                inputs_sha256=policy.inputs_sha256,
            )
        with replacing(folder / "policy.json") as draft:
            draft.write_text(policy.model_dump_json(indent=2, exclude_none=True), encoding="utf-8")
        self.catalog.include_trained(name, folder)
        model_name = self.catalog.policy(name).model
        self.catalog.models[model_name] = self.base.model_copy(update={"adapter": folder})


def _training_pairs(
    replies: Sequence[tuple[str, str]], opening: bool
) -> tuple[list[tuple[Prompt, str]], bool]:
    """A policy is given its opening words only if it was trained on replies that have them."""
    pairs = [(prompt_for("trained", query), reply) for query, reply in replies]
    if opening and all(reply.startswith(prompt.opening) for prompt, reply in pairs):
        return pairs, True
    return [(replace(prompt, opening=""), reply) for prompt, reply in pairs], False


def _is_trained(folder: Path, wanted: TrainedPolicy) -> bool:
    return (
        all((folder / file).is_file() for file in POLICY_FILES)
        and read_config(folder / "policy.json", TrainedPolicy).inputs_sha256 == wanted.inputs_sha256
    )


def _check_names(catalog: Catalog, recipe: Recipe) -> LocalModel:
    """Fail now rather than after an hour of training. Returns the model to train."""
    helpers = {
        "model": recipe.model,
        "teacher": recipe.teacher or OFFLINE,
        "sampling.summariser": recipe.sampling.summariser,
        "reader": recipe.reader,
        "grader": recipe.grader,
    }
    for setting, name in helpers.items():
        try:
            if name != OFFLINE or setting == "model":
                catalog.model(name)
        except InputError as error:
            raise InputError(f"The recipe's {setting}: {error}") from error
    base = catalog.model(recipe.model)
    if not isinstance(base, LocalModel) or base.adapter:
        raise InputError(
            f"The recipe's model: {recipe.model} cannot be trained; "
            "choose a local model with no adapter"
        )
    for name in set(helpers.values()) - {OFFLINE}:
        catalog.backend(name)
    return base
