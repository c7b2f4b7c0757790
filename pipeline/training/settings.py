"""The trainers' settings, which recipes hold."""

from typing import Self

from pydantic import Field, model_validator

from pipeline.core.config import Config


class Schedule(Config):
    """`batch_size` examples make one update, and `micro_batch` of them are in memory at once."""

    epochs: int = Field(1, ge=1)
    batch_size: int = Field(8, ge=1)
    micro_batch: int = Field(8, ge=1)
    learning_rate: float = Field(1e-3, gt=0)
    warmup: float = Field(0.03, ge=0, lt=1)


class FineTuning(Schedule):
    """With no `lora_rank`, every weight is tuned. PPO tunes the same weights."""

    lora_rank: int | None = Field(16, ge=1)
    lora_alpha: int = Field(32, ge=1)
    lora_layers: int | None = Field(None, ge=1)
    gradient_checkpointing: bool = False
    confidence_weight: float = Field(1, gt=0)


class Exact(Schedule):
    """The entropy's weight moves geometrically from its first value to its last."""

    batch_size: int = Field(16, ge=1)
    micro_batch: int = Field(16, ge=1)
    first_entropy_weight: float = Field(0.1, gt=0)
    last_entropy_weight: float = Field(0.01, gt=0)
    validate_every: int = Field(100, ge=1)


class PPO(Config):
    """With no `critic_learning_rate`, the critic shares the policy's rate and gradient clip."""

    steps: int = Field(20, ge=1)
    queries: int = Field(8, ge=1)
    rollouts: int = Field(4, ge=1)
    epochs: int = Field(1, ge=1)
    updates: int = Field(1, ge=1)
    micro_batch: int = Field(8, ge=1)
    temperature: float = Field(0.7, gt=0, le=2)
    learning_rate: float = Field(2e-4, gt=0)
    critic_learning_rate: float | None = Field(1e-4, gt=0)
    warmup_steps: int = Field(0, ge=0)
    kl_weight: float = Field(0.02, ge=0)
    entropy_weight: float = Field(0.01, ge=0)
    clip: float = Field(0.2, gt=0)
    value_clip: float = Field(0.2, gt=0)
    value_weight: float = Field(0.1, ge=0)
    gamma: float = Field(1, ge=0, le=1)
    gae_lambda: float = Field(1, ge=0, le=1)
    validate_every: int = Field(5, ge=1)
    choose_from: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.choose_from > self.steps:
            raise ValueError("choose_from is after the last step")
        if self.queries * self.rollouts < max(2, self.updates):
            raise ValueError("queries times rollouts must be at least 2, and at least `updates`")
        return self
