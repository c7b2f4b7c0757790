"""A recipe: every setting of a training run."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from analysis.errors import InputError
from pipeline.catalog import OFFLINE
from pipeline.config import Config, read_config

_BUILT_IN = Path(__file__).parents[1] / "recipes"

PolicyName = Literal["icl", "summary-icl", "just-ask", "direct-summary", "factuality-sft", "lc-sft"]


class Limits(Config):
    """At most this many questions, drawn by seed, from each split."""

    train: int | None = Field(None, ge=1)
    test: int | None = Field(None, ge=1)


class Sampling(Config):
    samples: int = Field(8, ge=2, le=100)
    temperature: float = Field(0.7, gt=0, le=2)
    summariser: str = OFFLINE


class Writing(Config):
    temperature: float = Field(0.3, ge=0, le=2)
    max_tokens: int = Field(120, ge=1)
    opening: bool = True


class FineTuning(Config):
    epochs: int = Field(1, ge=1)
    batch_size: int = Field(8, ge=1)
    learning_rate: float = Field(1e-3, gt=0)
    warmup: float = Field(0.03, ge=0, lt=1)
    lora_rank: int = Field(16, ge=1)
    lora_alpha: int = Field(32, ge=1)
    gradient_checkpointing: bool = False


class Recipe(Config):
    format: Literal[1] = 1
    model: str
    teacher: str | None = None
    policies: tuple[PolicyName, ...] = Field(("icl", "lc-sft"), min_length=1)
    seed: int = Field(0, ge=0, lt=2**32)
    questions: Limits = Limits()
    sampling: Sampling = Sampling()
    writing: Writing = Writing()
    sft: FineTuning = FineTuning()
    reader: str = OFFLINE
    grader: str = OFFLINE


def load_recipe(source: str) -> Recipe:
    """`source` is the name of a built-in recipe or the path of a YAML file."""
    built_in = {path.stem: path for path in sorted(_BUILT_IN.glob("*.yaml"))}
    path = built_in.get(source, Path(source))
    if not path.is_file():
        raise InputError(
            f"{source}: there is no such recipe file; the built-in ones are {', '.join(built_in)}"
        )
    return read_config(path, Recipe)
