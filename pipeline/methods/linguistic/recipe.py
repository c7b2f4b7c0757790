"""Every setting of a run of linguistic calibration."""

from typing import Literal, Self

from pydantic import Field, model_validator

from pipeline.core.config import Config
from pipeline.policies.specs import OFFLINE
from pipeline.runs.recipe import TrainingRecipe
from pipeline.training.settings import PPO, Exact, FineTuning, Schedule

Start = Literal["lc-sft", "outcome-sft"]
Distilled = Literal[Start, "factuality-sft"]
Reinforced = Literal["lc-rl", "lc-rl-ablation", "factuality-rl"]
PolicyName = Literal["icl", "summary-icl", "just-ask", "direct-summary", Distilled, Reinforced]


class Limits(Config):
    """At most this many questions, drawn by seed, for each purpose."""

    train: int | None = Field(None, ge=1)
    reward: int | None = Field(None, ge=1)
    ppo: int | None = Field(None, ge=1)
    validation: int | None = Field(None, ge=1)
    test: int | None = Field(None, ge=1)


class Sampling(Config):
    samples: int = Field(8, ge=2, le=100)
    temperature: float = Field(0.7, gt=0, le=2)
    summariser: str = OFFLINE


class Writing(Config):
    temperature: float = Field(0.3, ge=0, le=2)
    max_tokens: int = Field(120, ge=1)
    opening: bool = True
    prose: bool = False
    noted: bool = False
    min_tokens: int = Field(0, ge=0)


class Overrides(Config):
    """Where one policy's fine-tuning differs from `sft`."""

    questions: int | None = Field(None, ge=1)
    learning_rate: float | None = Field(None, gt=0)


class Surrogate(Schedule):
    """The surrogate reader, and the reward model of `factuality-rl`.

    With `bypass`, no surrogate reader is trained, and its teacher gives the rewards.
    """

    model: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    teacher: str = OFFLINE
    bypass: bool = False
    samples: int = Field(1, ge=1, le=100)
    summaries: int = Field(0, ge=0)
    epochs: int = Field(3, ge=1)
    learning_rate: float = Field(2e-4, gt=0)
    warmup: float = Field(0.1, ge=0, lt=1)


class Branching(Exact):
    """The reward is in nats. `soft_targets` is the share of it that ignores the answer's luck."""

    first_entropy_weight: float = Field(0.2, gt=0)
    last_entropy_weight: float = Field(0.02, gt=0)
    soft_targets: float = Field(0, ge=0, le=1)
    rehearsed: int = Field(50, ge=0)


class LinguisticRecipe(TrainingRecipe):
    method: Literal["linguistic"] = "linguistic"
    teacher: str | None = None
    policies: tuple[PolicyName, ...] = Field(("icl", "lc-sft", "lc-rl"), min_length=1)
    questions: Limits = Limits()
    sampling: Sampling = Sampling()
    writing: Writing = Writing()
    sft: FineTuning = FineTuning()
    sft_for: dict[Distilled, Overrides] = Field(default_factory=dict)
    recalibration: int = Field(0, ge=0)
    surrogate: Surrogate = Surrogate()
    start: Start = "lc-sft"
    unnamed_answers: int = Field(0, ge=0)
    objective: Literal["ppo", "exact"] = "ppo"
    exact: Branching = Branching()
    ppo: PPO = PPO()
    reader: str = OFFLINE
    grader: str = OFFLINE

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.objective == "exact" and self.sampling.summariser != OFFLINE:
            raise ValueError("`objective: exact` needs the offline summariser's wording")
        if self.writing.noted and not (self.writing.prose and self.objective == "exact"):
            raise ValueError("`writing.noted` needs `writing.prose` and `objective: exact`")
        if self.writing.min_tokens and not self.writing.noted:
            raise ValueError("`writing.min_tokens` needs `writing.noted`")
        if self.writing.prose and self.surrogate.summaries:
            raise ValueError("`writing.prose` makes no summaries, so set `surrogate.summaries: 0`")
        if self.writing.prose:
            others = set(self.policies) - {"icl", "lc-sft", "lc-rl"}
            if others or self.start != "lc-sft":
                raise ValueError(
                    f"`writing.prose` cannot go with {min(others, default=self.start)}"
                )
        return self
