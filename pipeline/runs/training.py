"""The model that a run trains, and the policies that it makes of it."""

from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from analysis.errors import InputError
from pipeline.backends.local_packing import pack_for_cpu
from pipeline.backends.local_weights import best_device, find_weights, load_model, weights_hash
from pipeline.catalog.models import LocalModel, TrainedPolicy
from pipeline.core import processes
from pipeline.core.files import write_text
from pipeline.core.stages import fingerprint
from pipeline.runs.folder import POLICY, needs_training
from pipeline.runs.identity import model_key
from pipeline.runs.recipe import TrainingRecipe, checking
from pipeline.runs.run import Run, Trained
from pipeline.training.learner import Target
from pipeline.training.tunable import Origin

_Case = TypeVar("_Case")


def base_model(run: Run[TrainingRecipe]) -> LocalModel:
    """The recipe's model, if it can be trained."""
    name = run.recipe.model
    with checking("model"):
        base = run.catalog.model(name)
        if not isinstance(base, LocalModel) or base.adapter:
            raise InputError(f"{name} cannot be trained; choose a local model with no adapter")
        if processes.count() > 1 and ":" in (base.device or ""):
            raise InputError(
                f"{name} is tied to {base.device}, and each process needs its own GPU; "
                "remove its device from models.yaml"
            )
    return base


def origin_of(run: Run[TrainingRecipe], policy: str | None = None) -> Origin:
    """The weights of a policy that the run has trained, or else of the recipe's model."""
    base = base_model(run)
    spec = run.catalog.model(run.catalog.policy(policy).model) if policy else base
    assert isinstance(spec, LocalModel)
    weights = find_weights(spec.model, spec.revision)
    return Origin(weights, base.device or best_device(), spec.adapter, base.batch_size, base.dtype)


def train_policy(run: Run[Any], name: str, policy: Trained[Any]) -> None:
    """Add a policy to the run's catalog, training it first unless it is up to date."""
    job = policy.trainer(run, name, policy.start)
    base, origin, folder = base_model(run), origin_of(run, policy.start), run.out / name
    start = [weights_hash(weights) for weights in (origin.weights, origin.adapter) if weights]
    inputs = fingerprint(start, run.recipe.seed, job.depends_on)
    if needs_training(folder / POLICY, inputs):
        run.catalog.unload()
        job.fit(origin, Target(folder, run.recipe.seed, inputs))
    untrained = weights_hash(origin_of(run).weights)
    record = TrainedPolicy(
        name=name,
        description=policy.description,
        base=LocalModel(model=base.model, revision=base.revision, weights_sha256=untrained),
        adapter=(folder / "adapter_config.json").exists(),
        inputs_sha256=inputs,
        **job.usage,
    )
    write_text(folder / POLICY, record.model_dump_json(indent=2, exclude_none=True))
    include_policy(run, folder)


def include_policy(run: Run[TrainingRecipe], folder: Path) -> None:
    """Offer a trained policy by its folder's name, to be run as the recipe's model is."""
    run.catalog.include_trained(folder.name, folder, like=base_model(run))


def measure_inside(
    run: Run[TrainingRecipe],
    stage: str,
    measure: Callable[[Any, Any, Sequence[_Case]], list[Any]],
    cases: Sequence[_Case],
    *,
    policy: str | None = None,
    chunk: int = 96,
) -> list[Any]:
    """`measure(model, tokenizer, cases)` on a trained `policy`, or else the recipe's model.

    It loads only if needed.
    """

    @cache
    def loaded() -> tuple[Any, Any]:
        run.catalog.unload()
        origin = origin_of(run, policy)
        model, tokenizer = load_model(
            origin.weights, origin.device, origin.adapter, dtype=origin.dtype
        )
        pack_for_cpu(model, origin.dtype)
        return model, tokenizer

    name = run.catalog.policy(policy).model if policy else run.recipe.model
    key = measure, model_key(run.catalog, name)
    return run.values(stage, cases, lambda p: measure(*loaded(), p), depends_on=key, chunk=chunk)
