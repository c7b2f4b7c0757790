import math
from statistics import fmean

import pytest

torch = pytest.importorskip("torch")

from analysis.errors import HedgerowError  # noqa: E402
from pipeline.backends.base import Decoding, Prompt  # noqa: E402
from pipeline.backends.local import LocalBackend  # noqa: E402
from pipeline.core.files import read_rows  # noqa: E402
from pipeline.training import objectives, ppo, sft  # noqa: E402
from pipeline.training.checkpoints import chosen_step  # noqa: E402
from pipeline.training.learner import Learner, Target  # noqa: E402
from pipeline.training.settings import PPO, FineTuning  # noqa: E402
from pipeline.training.tunable import Origin  # noqa: E402

PROMPTS = [Prompt("a"), Prompt("bb")]
VALIDATION = Decoding(temperature=1, max_tokens=3, samples=16)
TUNING = FineTuning(lora_rank=4, lora_alpha=8)


def small_letters(text):
    return sum(character.islower() for character in text)


def reinforce(origin, out, tuning=TUNING, reward=small_letters, **settings):
    def validate(write):
        texts = write(PROMPTS, VALIDATION)
        return {"cost": -fmean(map(small_letters, texts)), "texts": texts}

    task = ppo.Task(
        PROMPTS,
        Decoding(max_tokens=3),
        lambda replies: [reward(text) for _, text in replies],
        validate,
        "cost",
    )
    usual = {"steps": 6, "queries": 2, "micro_batch": 32, "learning_rate": 0.02, "temperature": 1}
    ppo.reinforce(task, PPO(**usual | settings), tuning, origin, Target(out))
    return read_rows(out / "history.jsonl")


def t(*numbers):
    return torch.tensor(numbers, dtype=torch.float64)


def test_the_score_lands_on_the_last_token_and_each_pays_its_kl():
    rewards = objectives.token_rewards(2, t(0, 0, 0), t(1, -2, 3), 0.1)
    assert rewards.tolist() == pytest.approx([-0.1, 0.2, 1.7])


def test_the_rewards_to_come_are_the_score_less_the_baseline():
    rewards = objectives.token_rewards(3, t(5, 7.5, 9), t(1, 1, 1), 0)
    assert objectives.advantages(rewards, t(0, 0, 0), 1, 1).tolist() == [-2, -4.5, -6]


@pytest.mark.parametrize(
    ("gamma", "gae_lambda", "expected"),
    [
        (1, 1, [2.5, 1, 2.5]),  # The rewards to come, less the value.
        (1, 0, [1.5, -1.5, 2.5]),  # One-step errors.
        (0.9, 0.5, [1.25375, -0.325, 2.5]),  # Errors of 1.4, -1.45 and 2.5, discounted by 0.45.
    ],
)
def test_advantages(gamma, gae_lambda, expected):
    found = objectives.advantages(t(1, 0, 2), t(0.5, 1, -0.5), gamma, gae_lambda)
    assert found.tolist() == pytest.approx(expected)


def test_a_token_is_judged_against_the_rollouts_that_wrote_the_same_before_it():
    replies = [[1, 5, 0], [1, 6, 0], [1, 6, 9, 0], [2, 0]]
    baselines = objectives.leave_one_out(replies, [6, 3, 9, 0])
    assert [own.tolist() for own in baselines] == [[4, 6, 6], [5, 7.5, 9], [3, 4.5, 3, 3], [6, 6]]
    assert objectives.leave_one_out([[1, 0]], [5])[0].tolist() == [0, 0]


def test_the_policy_gains_nothing_past_the_clip_and_still_pays_for_mistakes():
    loss = objectives.policy_loss(t(1.5, 0.5, 1.5, 0.5, 1.1), t(2, 2, -2, -2, 1), clip=0.2)
    assert loss.tolist() == pytest.approx([-2.4, -1, 3, 1.6, -1.1])


def test_the_value_loss_is_the_worse_of_clipped_and_not():
    loss = objectives.value_loss(t(1, 1, 0.1), t(0, 0, 0), t(1, -1, 1), clip=0.2)
    assert loss.tolist() == pytest.approx([0.32, 2, 0.405])


def test_entropy():
    assert objectives.entropy(t([0, 0], [0, -math.inf])).tolist() == pytest.approx([math.log(2), 0])


def test_the_learning_rate_warms_up_and_falls():
    settings = PPO(steps=6, warmup_steps=2, learning_rate=1)
    assert [ppo.linear_rate(step, settings) for step in range(6)] == [0.5, 1, 1, 0.75, 0.5, 0.25]


def test_every_query_is_used_before_any_is_used_again():
    asked = [index for step in range(5) for index in ppo.queries_of_step(step, 5, 3, seed=0)]
    assert [sorted(asked[lap : lap + 5]) for lap in (0, 5, 10)] == [[0, 1, 2, 3, 4]] * 3
    assert ppo.queries_of_step(4, 1, 3, seed=0) == [0, 0, 0]


def test_step_0_is_chosen_when_training_only_did_harm():
    history = [{"step": step, "brier": b} for step, b in [(0, 0.1), (2, 0.2), (4, 0.3)]]
    assert chosen_step([*history, {"step": 5}], "brier") == 0
    assert chosen_step(history, "brier", first=3) == 4


def test_with_no_reward_to_gain_the_bonus_raises_entropy(tiny_model, tmp_path):
    origin, settings = Origin(tiny_model, "cpu"), {"reward": lambda _: 0, "kl_weight": 0}
    history = reinforce(origin, tmp_path, entropy_weight=1, **settings)
    assert history[-1]["entropy"] > history[1]["entropy"] + 0.3


def test_the_critic_has_its_own_rate_and_clip(tmp_path):
    both = torch.nn.ModuleList(torch.nn.Linear(1, 1, bias=False) for _ in range(2))
    policy, critic = (torch.nn.init.zeros_(part.weight) for part in both)
    terms = Learner(both, Target(tmp_path), eps=1, critic=both[1]).update(
        [None],
        lambda _: {"loss": (0.25 * policy + 100 * critic).sum()},
        micro_batch=1,
        learning_rate=1,
        critic_rate=0.1,
    )
    # Adam's first step is rate × g / (g + eps), and only the critic's g is clipped, to 1.
    assert [policy.item(), critic.item()] == pytest.approx([-0.2, -0.05])
    assert terms["gradient_norm"] == pytest.approx(0.25)


@pytest.mark.parametrize(("lora_rank", "first"), [(4, 1), (None, 1), (4, 0)])
def test_the_saved_policy_is_the_chosen_step(tiny_model, tmp_path, lora_rank, first):
    tuning = FineTuning(lora_rank=lora_rank, epochs=3, learning_rate=0.01)
    start, out, base = tmp_path / "start", tmp_path / "out", Origin(tiny_model, "cpu")
    sft.fine_tune([(PROMPTS[0], "x1")], tuning, base, Target(start))
    origin = Origin(tiny_model, "cpu", start) if lora_rank else Origin(start, "cpu")
    # Rewarded for the opposite of what validation wants, it does best early.
    history = reinforce(
        origin,
        out,
        tuning,
        lambda text: -small_letters(text),
        validate_every=1,
        choose_from=first,
        learning_rate=0.005,
    )
    best = min(reversed(history[first:]), key=lambda row: row["cost"])
    assert (best["texts"] == history[0]["texts"]) == (first == 0)
    assert best["texts"] != history[-1]["texts"]
    saved = LocalBackend(
        str(tiny_model if lora_rank else out), adapter=lora_rank and out, device="cpu"
    )
    assert [text for group in saved.generate(PROMPTS, VALIDATION) for text in group] == best[
        "texts"
    ]


def test_resuming_equals_running_straight_through(tiny_model, tmp_path, killed, capsys):
    origin, settings = Origin(tiny_model, "cpu"), {"epochs": 2, "updates": 2, "validate_every": 2}
    straight = reinforce(origin, tmp_path / "straight", **settings)
    assert any(row["clip_fraction"] for row in straight[1:])
    with killed():
        reinforce(origin, tmp_path / "broken", **settings)
    assert reinforce(origin, tmp_path / "broken", **settings) == straight
    assert "broken: 3 of 6 (resumed)" in capsys.readouterr().err
    one, other = (tmp_path / run / "adapter_model.safetensors" for run in ("straight", "broken"))
    assert one.read_bytes() == other.read_bytes()


def test_saving_memory_changes_no_step(tiny_model, tmp_path):
    origin = Origin(tiny_model, "cpu")
    plain = reinforce(origin, tmp_path / "plain", steps=3)
    tuning = TUNING.model_copy(update={"gradient_checkpointing": True})
    saved = reinforce(origin, tmp_path / "saved", tuning, steps=3, micro_batch=3)
    for measure in ("reward", "kl", "loss"):
        assert saved[-1][measure] == pytest.approx(plain[-1][measure], abs=1e-3)


def test_a_reward_that_is_not_a_number_stops_the_run(tiny_model, tmp_path):
    with pytest.raises(HedgerowError, match="one finite number for each reply"):
        reinforce(Origin(tiny_model, "cpu"), tmp_path, reward=lambda _: math.nan)
