"""Every setting of a Rewarding Doubt run."""

from typing import Annotated, Literal, Self, get_args

from pydantic import Field, model_validator

from pipeline.core.config import Config
from pipeline.methods.doubt.judges import Judge
from pipeline.policies.specs import Answering
from pipeline.runs.recipe import TrainingRecipe
from pipeline.training.settings import PPO, Exact, FineTuning

OwnAnswers = Literal["chain-of-thought", "top-k"]
PolicyName = Literal[
    "doubt",
    "doubt-ablation",
    "verbalised",
    OwnAnswers,
    "sequence-probability",
    "self-consistency",
    "p-true",
    "probe",
]
Count = Annotated[int, Field(ge=1)]


class Limits(Config):
    """At most this many questions, drawn by seed. The probe's are the first of `train`."""

    train: Count | None = None
    validation: Count | None = None
    test: Count | None = None
    probe: Count | None = None


class Adapter(Config):
    """The weights that both objectives tune. With no `lora_rank`, that is all of them."""

    lora_rank: Count | None = 16
    lora_alpha: Count = 32
    lora_layers: Count | None = None
    gradient_checkpointing: bool = False

    @property
    def tuning(self) -> FineTuning:
        return FineTuning(**self.model_dump())


class RatingPPO(PPO):
    """Levels are sampled as the policy would state them, and may move far from their start.

    Without the bonus for entropy, one level takes over before the policy can tell right from wrong.
    """

    steps: Count = 100
    queries: Count = 16
    rollouts: Count = 16
    micro_batch: Count = 256
    temperature: float = Field(1, gt=0, le=2)
    learning_rate: float = Field(1e-3, gt=0)
    kl_weight: float = Field(0.01, ge=0)
    entropy_weight: float = Field(0.2, ge=0)
    validate_every: Count = 50


class Baselines(Config):
    samples: int = Field(10, ge=2, le=100)
    temperature: float = Field(0.7, gt=0, le=2)
    max_tokens: Count = 64


class DoubtRecipe(TrainingRecipe):
    method: Literal["doubt"] = "doubt"
    policies: tuple[PolicyName, ...] = Field(("doubt", "verbalised"), min_length=1)
    questions: Limits = Limits()
    test_for: dict[PolicyName, Count] = Field(default_factory=dict)
    answering: Answering = Answering()
    judge: Judge = Judge()
    adapter: Adapter = Adapter()
    objective: Literal["exact", "ppo"] = "exact"
    exact: Exact = Exact()
    ppo: RatingPPO = RatingPPO()
    baselines: Baselines = Baselines()

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        single = [name for name in get_args(OwnAnswers) if name in self.policies]
        if self.answering.multiple and single:
            raise ValueError(f"{single[0]} gives one answer, so it cannot go with `multiple`")
        return self
