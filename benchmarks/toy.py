"""Reinforcement on a toy: a three-layer Llama that has memorised part of a made-up world.

    python benchmarks/toy.py [--device cuda] [--seeds 3] [--objective exact] [SETTING=VALUE ...]

Asked about a person, it names their town and a percentage: "Tarn 70%". It starts out knowing some
towns, and stating percentages that go with the town and not with the truth. Scores are on people
whom reinforcement never met, so it does well only by learning to tell what it knows. The settings
are those of a recipe's `ppo` or `exact`.
"""

import argparse
import random
import re
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean

import torch
import yaml
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers import LlamaConfig, LlamaForCausalLM, PreTrainedTokenizerFast

from pipeline.backends.base import Decoding, Prompt
from pipeline.core.files import Row, read_rows
from pipeline.methods.linguistic.rewards import forecast_reward
from pipeline.questions.question import Question
from pipeline.readers.reading import Candidate
from pipeline.runs.validation import CRITERION, validation_metrics
from pipeline.training.checkpoints import Write
from pipeline.training.exact import Episode, maximise
from pipeline.training.learner import Target
from pipeline.training.ppo import Task, reinforce
from pipeline.training.settings import PPO, Exact, FineTuning
from pipeline.training.tunable import Origin, Tunable

TOWNS = ("Tarn", "Belu", "Osk", "Miravo", "Quill", "Dunmo", "Ferrox", "Yola", "Hathe", "Zindi")
PERCENTS = (5, *range(10, 100, 10), 95)
DECODING = Decoding(temperature=0.3, max_tokens=2)
TUNING = FineTuning(lora_rank=8, lora_alpha=16)
SETTINGS = {
    "steps": 80,
    "queries": 16,
    "rollouts": 8,
    "micro_batch": 256,
    "learning_rate": 0.01,
    "validate_every": 20,
}


@dataclass(frozen=True)
class Toy:
    origin: Origin
    train: list[Question]
    held_out: list[Question]

    def validate(self, write: Write) -> Row:
        texts = write(prompts_for(self.held_out), DECODING)
        pairs = list(zip(self.held_out, texts, strict=True))
        forecasts = [
            (found[0].probability, found[0].answer in question.answers) if found else (None, False)
            for question, found in ((question, read(text)) for question, text in pairs)
        ]
        mean_reward = fmean(reward(question.answers, text) for question, text in pairs)
        return validation_metrics(forecasts) | {"validation_reward": mean_reward}


def build(folder: Path, device: str = "cpu", people: int = 300, steps: int = 120) -> Toy:
    """Pretrain on gossip, which is always right about some people and never about others."""
    rng = random.Random(0)
    homes = {f"P{number}": rng.choice(TOWNS) for number in range(people)}
    truthful = {name: rng.uniform(-1.5, 2) for name in homes}
    words = ["<end>", *homes, *(f" {town}" for town in TOWNS), *(f" {n}%" for n in PERCENTS)]
    ids = {word: number for number, word in enumerate(words)}
    pieces = Tokenizer(models.WordLevel(ids, unk_token="<end>"))
    pieces.pre_tokenizer = pre_tokenizers.Split(Regex(r" ?\w+%?"), "isolated")
    pieces.decoder = decoders.Fuse()
    PreTrainedTokenizerFast(
        tokenizer_object=pieces, eos_token="<end>", chat_template="{{ messages[-1].content }}"
    ).save_pretrained(folder)

    def mention(name: str) -> list[int]:
        town = homes[name] if rng.random() < truthful[name] else rng.choice(TOWNS)
        usual = 3 + TOWNS.index(town) / 2
        (percent,) = rng.choices(PERCENTS, [2 ** -abs(n - usual) for n in range(len(PERCENTS))])
        return [ids[name], ids[f" {town}"], ids[f" {percent}%"]]

    torch.manual_seed(0)
    sizes = {"hidden_size": 48, "intermediate_size": 96, "num_attention_heads": 4}
    config = LlamaConfig(
        vocab_size=len(words), num_hidden_layers=3, bos_token_id=None, eos_token_id=0, **sizes
    )
    model = LlamaForCausalLM(config).to(device)
    optimizer = torch.optim.AdamW(model.parameters())
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = 0.01 * min((step + 1) / 10, 1 - step / steps)
        batch = torch.tensor([mention(name) for name in homes], device=device)
        model(batch, labels=batch).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    model.save_pretrained(folder)
    questions = [Question(name, name, (town,)) for name, town in homes.items()]
    origin = Origin(folder, device, batch_size=256)
    return Toy(origin, questions[people // 3 :], questions[: people // 3])


def prompts_for(questions: Sequence[Question]) -> list[Prompt]:
    return [Prompt(question.question) for question in questions]


def read(text: str) -> list[Candidate]:
    found = re.fullmatch(r" ?([A-Za-z]+) (\d+)%", text)
    return [Candidate(found[1], int(found[2]) / 100)] if found else []


@cache
def reward(answers: tuple[str, ...], text: str) -> float:
    return forecast_reward(
        Question("", "Where?", answers), read(text), unnamed_answers=len(TOWNS) - 1
    )


def by_ppo(toy: Toy, out: Path, seed: int = 0, **settings: object) -> list[Row]:
    """The history of a run, with `settings` in place of `SETTINGS`."""

    def rewards(replies: Sequence[tuple[int, str]]) -> list[float]:
        return [reward(toy.train[at].answers, text) for at, text in replies]

    task = Task(prompts_for(toy.train), DECODING, rewards, toy.validate, CRITERION)
    reinforce(task, PPO(**SETTINGS | settings), TUNING, toy.origin, Target(out, seed))
    return read_rows(out / "history.jsonl")


def by_exact_reward(toy: Toy, out: Path, seed: int = 0, **settings: object) -> list[Row]:
    """The same, with every percentage tried on one answer to each question."""
    prompts, episodes = prompts_for(toy.train), []
    drawn = Tunable(toy.origin, TUNING, seed).sample(prompts, replace(DECODING, max_tokens=1))
    for question, prompt, ((tokens, reply),) in zip(toy.train, prompts, drawn, strict=True):
        claim = f" {reply.text.strip()}"
        rewards = {f" {n}%": reward(question.answers, f"{claim} {n}%") for n in PERCENTS}
        surprisal = list(zip(tokens, reply.surprisal, strict=True))
        episodes.append(Episode(prompt, claim, surprisal, [rewards]))
    exact = Exact(**{"epochs": 6, "learning_rate": 0.01, "validate_every": 26} | settings)
    maximise(episodes, [], toy.validate, CRITERION, exact, TUNING, toy.origin, Target(out, seed))
    return read_rows(out / "history.jsonl")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--objective", choices=["ppo", "exact"], default="ppo")
    parser.add_argument("settings", nargs="*", metavar="SETTING=VALUE")
    given = parser.parse_args()
    settings = {k: yaml.safe_load(v) for k, v in (pair.split("=") for pair in given.settings)}
    keys = (CRITERION, "validation_auroc", "validation_accuracy", "confidence_spread")
    train = by_ppo if given.objective == "ppo" else by_exact_reward
    with tempfile.TemporaryDirectory() as folder:
        toy = build(Path(folder, "model"), given.device)
        runs = [train(toy, Path(folder, f"seed-{n}"), n, **settings) for n in range(given.seeds)]
    print("| Step | Brier | AUROC | Accuracy | Spread |\n|---|---|---|---|---|")
    for rows in zip(*runs, strict=True):
        if CRITERION in rows[0]:
            means = (f"{fmean(row[key] for row in rows):.3f}" for key in keys)
            print(f"| {rows[0]['step']} | {' | '.join(means)} |")


if __name__ == "__main__":
    main()
