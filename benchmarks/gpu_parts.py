"""The parts of benchmarks/gpu.py, which runs this module once for each, with PART DIR DEVICE."""

import gc
import json
import re
import sys
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from itertools import cycle, islice
from pathlib import Path

import pytest
import torch
from tokenizers import ByteLevelBPETokenizer
from torch.optim.optimizer import register_optimizer_step_post_hook
from transformers import AutoModelForCausalLM, AutoTokenizer, PreTrainedTokenizerFast, Qwen3Config

from benchmarks import toy
from benchmarks.generation_speed import WAYS, workloads
from pipeline.backends.base import Decoding
from pipeline.backends.local import encode_prompt
from pipeline.backends.local_weights import load_model
from pipeline.core.files import read_rows
from pipeline.methods.linguistic.hedges import measure_scales
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.policies.prompts import prompt_for
from pipeline.questions.loading import load_questions
from pipeline.readers.rules.reader import OfflineReader
from pipeline.runs.recipe import load_recipe
from pipeline.training import exact, ppo, sft
from pipeline.training.learner import Target
from pipeline.training.tunable import Origin

CARD_BYTES = 80e9
STEPS = 3
ROLLOUTS_AT_ONCE = 256
SIZES = ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers", "head_dim")
QWEN3_8B = dict(zip(SIZES, (151_936, 4096, 12_288, 36, 128), strict=True))
TINY = dict(zip(SIZES, (8192, 32, 32, 1, 2), strict=True))
CHAT = (
    "{% for m in messages %}{{ m.role }}\n{{ m.content }}<|end|>\n{% endfor %}"
    "{% if add_generation_prompt %}assistant\n{% endif %}"
)


class Parts:
    def __init__(self, folder, device):
        self.folder, self.device, self.tiny = folder, device, device == "cpu"
        self.weights = folder / "model"
        self.questions = load_questions("starter")
        self.recipe = load_recipe("gpu", LinguisticRecipe)
        self.reply_tokens = 4 if self.tiny else self.recipe.writing.max_tokens
        if not self.tiny:
            card = torch.cuda.get_device_properties(0)
            torch.cuda.set_per_process_memory_fraction(min(1.0, CARD_BYTES / card.total_memory))

    def model(self):
        """The tokenizer learns the prompts' words, so that they have about their real length."""
        libraries = [f"{name} {version(name)}" for name in ("torch", "transformers", "peft")]
        print("CPU" if self.tiny else torch.cuda.get_device_name(), *libraries, sep=", ")
        pieces = ByteLevelBPETokenizer()
        texts = [f"{q.question} {prompt_for('icl', q.query).plain_text()}" for q in self.questions]
        pieces.train_from_iterator(texts, 8000, 1, show_progress=False, special_tokens=["<|end|>"])
        PreTrainedTokenizerFast(
            tokenizer_object=pieces._tokenizer,
            eos_token="<|end|>",
            pad_token="<|end|>",
            chat_template=CHAT,
        ).save_pretrained(self.weights)
        heads = {"num_attention_heads": 32, "num_key_value_heads": 8}
        config = Qwen3Config(**TINY if self.tiny else QWEN3_8B, **heads, eos_token_id=0)
        config.pad_token_id = 0
        torch.manual_seed(0)
        with torch.device(self.device):
            model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
        model.save_pretrained(self.weights, max_shard_size="4GB")
        print(f"{model.num_parameters():,} parameters")

    def generation(self):
        """Batches grow until memory runs out. Both ways pay for reading their prompts."""
        model, tokenizer = load_model(self.weights, self.device)

        def write(way, prompts, decoding):
            encoded = [encode_prompt(tokenizer, prompt) for prompt in prompts]
            WAYS[way](model, tokenizer, encoded[:2], replace(decoding, max_tokens=2))  # Warm-up.
            decoding = replace(decoding, max_tokens=min(decoding.max_tokens, self.reply_tokens))
            started = self._clock()
            tokens = sum(map(len, WAYS[way](model, tokenizer, encoded, decoding)))
            return tokens / (self._clock() - started)

        too_large = set()
        for rows in (8, 16) if self.tiny else (64, 256, 512, 1024, 2048):
            for work, batch in workloads(self.questions, rows).items():
                for way in [way for way in WAYS if (work, way) not in too_large]:
                    if not self._record(work, way, rows, partial(write, way, *batch)):
                        too_large.add((work, way))

    def sft(self):
        settings = self._sized(self.recipe.sft)
        pairs = self._paragraphs(STEPS * settings.batch_size)
        train = partial(sft.fine_tune, pairs, settings)
        self._train("sft", settings.batch_size, train, lambda: self.reply_tokens)

    def exact(self):
        """Its reply tokens are those of the answer and of every hedge."""
        settings, tokenizer = self._sized(self.recipe.exact), self._tokenizer()
        (scale,) = measure_scales(OfflineReader(), prose=False)
        claim = " the Republic of Peru"
        drawn = [(token, 10.0) for token in tokenizer.encode(claim)]
        episodes = [
            exact.Episode(prompt, claim, drawn, [scale])
            for prompt in self._prompts(STEPS * settings.batch_size)
        ]
        tokens = len(drawn) + sum(len(tokenizer.encode(hedge)) for hedge in scale)
        arguments = episodes, [], self._validate, "cost", settings, self.recipe.sft
        self._train(
            "exact", settings.batch_size, partial(exact.maximise, *arguments), lambda: tokens
        )

    def ppo(self):
        """Its rate takes in writing the rollouts, scoring them and the update."""
        fewer = {"queries": 2} if self.tiny else {}
        settings = self.recipe.ppo.model_copy(update={"steps": STEPS, "warmup_steps": 0} | fewer)
        task = ppo.Task(
            self._prompts(STEPS * settings.queries),
            Decoding(max_tokens=self.reply_tokens),
            lambda replies: [len(text) / 10 for _, text in replies],
            self._validate,
            "cost",
        )
        self._train(
            "ppo",
            settings.queries * settings.rollouts,
            partial(ppo.reinforce, task, settings, self.recipe.sft),
            lambda: read_rows(self.folder / "ppo/history.jsonl")[-1]["tokens"],
        )

    def tests(self):
        """Without the server's fixtures, whose libraries a GPU host may lack."""
        marks = re.compile(r"def test\w*(cuda|\([^)]*\bdevice\b)")
        files = sorted(Path("tests/pipeline").rglob("test_*.py"))
        files = [str(file) for file in files if marks.search(file.read_text(encoding="utf-8"))]
        sys.exit(pytest.main([*files, "-q", "-k", "cuda", "--confcutdir", "tests/pipeline"]))

    def toy(self):
        world = toy.build(self.folder / "toy", self.device, **{"steps": 2} if self.tiny else {})
        for train, brief in ((toy.by_ppo, {"steps": 1}), (toy.by_exact_reward, {"epochs": 1})):
            history = train(world, self.folder / train.__name__, **brief if self.tiny else {})
            first, last = (row["validation_brier"] for row in (history[0], history[-1]))
            print(f"{train.__name__}: held-out Brier score went from {first:.3f} to {last:.3f}")

    def _train(self, part, batch, trainer, tokens_a_reply):
        """Timed from the first update to the last, which leaves out loading and warming up."""
        adapter = self.folder / "sft" if (self.folder / "sft/history.jsonl").exists() else None
        origin, times = Origin(self.weights, self.device, adapter, ROLLOUTS_AT_ONCE), []
        register_optimizer_step_post_hook(lambda *_: times.append(self._clock()))

        def train():
            trainer(origin, Target(self.folder / part))
            return batch * tokens_a_reply() * (len(times) - 1) / (times[-1] - times[0])

        self._record(part, "Hedgerow", batch, train)

    def _record(self, work, by, batch, measure):
        """The rate is 0 where memory ran out."""
        gc.collect()
        if not self.tiny:
            torch.cuda.empty_cache()
            torch.cuda.reset_peak_memory_stats()
        rate = 0
        with suppress(torch.OutOfMemoryError):
            rate = measure()
        peak = None if self.tiny else torch.cuda.max_memory_allocated()
        line = json.dumps({"work": work, "by": by, "batch": batch, "rate": rate, "peak": peak})
        with (self.folder / "results.jsonl").open("a") as results:
            print(line, file=results)
        print(line)
        return rate

    def _clock(self):
        if not self.tiny:
            torch.cuda.synchronize()
        return time.perf_counter()

    def _sized(self, schedule):
        return schedule.model_copy(update={"epochs": 1} | ({"batch_size": 2} if self.tiny else {}))

    def _tokenizer(self):
        return AutoTokenizer.from_pretrained(self.weights)

    def _prompts(self, count):
        return [prompt_for("trained", q.query) for q in islice(cycle(self.questions), count)]

    def _paragraphs(self, count):
        """Each is cut from its own run of questions, to the longest reply."""
        tokenizer, texts = self._tokenizer(), [q.question for q in self.questions]
        return [
            (
                prompt,
                tokenizer.decode(tokenizer.encode(" ".join(texts[n:][:40]))[: self.reply_tokens]),
            )
            for n, prompt in enumerate(self._prompts(count))
        ]

    def _validate(self, write):
        write(self._prompts(8), Decoding(max_tokens=4))
        return {"cost": 0}


if __name__ == "__main__":
    part, folder, device = sys.argv[1:]
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("There is no CUDA GPU that torch can use. --tiny runs on a CPU.")
    getattr(Parts(Path(folder), device), part)()
