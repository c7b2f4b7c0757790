"""A transformers model that runs in this process."""

import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
from jinja2 import TemplateError

from pipeline.backends.base import Backend, BackendError, Decoding, Prompt, Reply
from pipeline.backends.local_caches import Tokens
from pipeline.backends.local_packing import pack_for_cpu
from pipeline.backends.local_sampling import Sample, next_token_probabilities, sample_tokens
from pipeline.backends.local_weights import (
    best_device,
    find_weights,
    load_model,
    serving_dtype,
    weights_hash,
)
from pipeline.backends.notes import CLAIM_END, Noted, chance_of, first_claim, note
from pipeline.backends.readouts import Readout, spells
from pipeline.backends.replies import find_stop, make_reply, without_reasoning

_READ_AT_ONCE = 8
_THINK = "<think>"
Drawn = tuple[Tokens, Reply]
"""The tokens of one sample, and the reply that they make."""


class LocalBackend(Backend):
    """`model` is a Hugging Face name or a folder; `adapter` is a folder of LoRA weights."""

    takes_openings = True

    def __init__(
        self,
        model: str,
        *,
        revision: str | None = None,
        adapter: Path | None = None,
        device: str | None = None,
        dtype: str | None = None,
        batch_size: int = 64,
        max_tokens: int = 0,
        weights_sha256: str | None = None,
    ) -> None:
        self.folder = find_weights(model, revision)
        if weights_sha256 and weights_sha256 != weights_hash(self.folder):
            raise BackendError(
                f"The weights of {model} are not the expected ones (SHA-256 {weights_sha256}). "
                "An adapter works only on the weights that it was trained on."
            )
        # Provenance is exported and published, so it holds no path of the operator's.
        self._name = Path(model).name if Path(model).is_dir() else model
        self._adapter = adapter
        self.device = device or best_device()
        self._dtype = dtype or serving_dtype(self.folder, self.device)
        self._batch_size = batch_size
        self.max_tokens = max_tokens
        self._label_tokens: dict[str, Tokens] = {}
        self._lock = threading.Lock()

    def identity(self) -> dict[str, str]:
        identity = {
            "backend": "local",
            "model": self._name,
            "weights_sha256": weights_hash(self.folder),
        }
        if self._adapter:
            identity["adapter_sha256"] = weights_hash(self._adapter)
        if self._dtype != "float32":
            identity["dtype"] = self._dtype
        return identity

    def complete(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[list[Reply]]:
        if not prompts:
            return []
        with self._in_use() as (model, tokenizer):
            if decoding.temperature is None:
                own = model.generation_config
                decoding = replace(
                    decoding, temperature=(own.temperature or 1) * bool(own.do_sample)
                )
            faults = [
                _too_long(model, len(encode_prompt(tokenizer, prompt)) + decoding.max_tokens)
                for prompt in prompts
            ]
            fitting = [prompt for prompt, fault in zip(prompts, faults, strict=True) if not fault]
            groups = iter(draw(model, tokenizer, fitting, decoding, self._batch_size))
        sent = {"temperature": decoding.temperature, "max_tokens": decoding.max_tokens}
        return [
            [Reply("", fault, cut_off=True)] * decoding.samples
            if fault
            else [replace(reply, sent=sent) for _, reply in next(groups)]
            for fault in faults
        ]

    def read_labels(self, prompts: Sequence[Prompt], labels: Sequence[str]) -> list[Readout]:
        if not prompts:
            return []
        with self._in_use() as (model, tokenizer):
            encoded = [encode_prompt(tokenizer, prompt) for prompt in prompts]
            if fault := _too_long(model, max(map(len, encoded)) + 1):
                raise BackendError(f"{self._name}: {fault}")
            for label in set(labels) - set(self._label_tokens):
                self._label_tokens[label] = _tokens_for(tokenizer, label)
            groups = [self._label_tokens[label] for label in labels]
            # A few prompts already keep a CPU busy, and more would only add padding.
            step = (
                min(self._batch_size, _READ_AT_ONCE) if self.device == "cpu" else self._batch_size
            )
            rows = next_token_probabilities(model, encoded, groups, step)
        return [Readout(tuple(row)) for row in rows]

    @contextmanager
    def _in_use(self) -> Iterator[tuple[Any, Any]]:
        with self._lock:
            loaded = self._loaded
            try:
                yield loaded
            except torch.OutOfMemoryError as error:
                raise BackendError(
                    f"{self._name} ran out of memory. Lower its batch_size in models.yaml."
                ) from error

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        model, tokenizer = load_model(self.folder, self.device, self._adapter, dtype=self._dtype)
        pack_for_cpu(model, self._dtype)
        return model, tokenizer


def draw(
    model: Any, tokenizer: Any, prompts: Sequence[Prompt], decoding: Decoding, batch_size: int
) -> list[list[Drawn]]:
    """Each prompt's samples."""
    if not prompts:
        return []
    if isinstance(decoding, Noted):
        return _draw_noted(model, tokenizer, prompts, decoding, batch_size)
    return _draw(model, tokenizer, prompts, decoding, batch_size)


def _draw(
    model: Any,
    tokenizer: Any,
    prompts: Sequence[Prompt],
    decoding: Decoding,
    batch_size: int,
    min_tokens: int = 0,
) -> list[list[Drawn]]:
    encoded = [encode_prompt(tokenizer, prompt) for prompt in prompts]
    if fault := _too_long(model, max(map(len, encoded)) + decoding.max_tokens):
        raise BackendError(f"The model cannot write: {fault}")
    if not tokenizer.chat_template:  # In plain text, a blank line ends the turn.
        decoding = replace(decoding, stop=(*decoding.stop, "\n\n"))
    thinking = any(tokenizer.decode(ids[-9:]).rstrip().endswith(_THINK) for ids in encoded)
    texts = _Texts(tokenizer, end_tokens(model, tokenizer), decoding, _THINK if thinking else "")
    breaks = (tokenizer.encode(text, add_special_tokens=False)[-1] for text in ("\n", "\n\n"))
    endings = [*texts.ends, *breaks] if min_tokens else []
    samples = sample_tokens(
        model,
        encoded,
        decoding,
        is_finished=texts.is_finished,
        batch_size=batch_size,
        barred=lambda written: endings if written < min_tokens else [],
    )
    return [
        [(sample.tokens, texts.reply(sample, prompt.opening)) for sample in group]
        for prompt, group in zip(prompts, samples, strict=True)
    ]


def claim_in(tokenizer: Any, prompt: Prompt, drawn: Drawn) -> tuple[str, list[tuple[int, float]]]:
    """What follows the opening as far as the answer's end, and its tokens with their surprisal."""
    tokens, reply = drawn
    pieces = [tokenizer.decode([token], clean_up_tokenization_spaces=False) for token in tokens]
    ended = "" if reply.cut_off else "\n"  # So "1969." is an answer, where nothing follows it.
    claim, within = first_claim(reply.text.removeprefix(prompt.opening) + ended, pieces)
    return claim, list(zip(tokens, reply.surprisal, strict=True))[:within]


def _draw_noted(
    model: Any, tokenizer: Any, prompts: Sequence[Prompt], decoding: Noted, batch_size: int
) -> list[list[Drawn]]:
    """The tokens are those after the note."""
    answers = _draw(model, tokenizer, prompts, replace(decoding, enough=CLAIM_END), batch_size)
    led, notes = [], []
    for prompt, group in zip(prompts, answers, strict=True):
        for claim, drawn in (claim_in(tokenizer, prompt, sample) for sample in group):
            notes.append(note(chance_of(drawn)) if claim else "")
            led.append(replace(prompt, opening=prompt.opening + claim + notes[-1]))
    once = replace(decoding, samples=1)
    rests = _draw(model, tokenizer, led, once, batch_size, decoding.min_tokens)
    shown = [
        (tokens, replace(reply, text=reply.text.replace(own, "", 1)))
        for own, [(tokens, reply)] in zip(notes, rests, strict=True)
    ]
    return [shown[at : at + decoding.samples] for at in range(0, len(shown), decoding.samples)]


class _Texts:
    """Reads samples as they grow, decoding each token once."""

    def __init__(self, tokenizer: Any, ends: set[int], decoding: Decoding, start: str) -> None:
        self.tokenizer, self.ends, self.decoding, self.start = tokenizer, ends, decoding, start
        # Llama's tokenizers drop the space that a text starts with, so none is decoded alone.
        self.anchor = tokenizer.encode("a", add_special_tokens=False)
        self.anchor_length = len(tokenizer.decode(self.anchor))
        special = [t.content for t in tokenizer.added_tokens_decoder.values() if t.special]
        self.special = re.compile("|".join(map(re.escape, special)))
        self.so_far: dict[int, tuple[str, int]] = {}  # By sample: its text, and the tokens in it.

    def is_finished(self, tokens: Tokens) -> bool:
        if tokens[-1] in self.ends:
            return True
        if not (self.decoding.stop or self.decoding.enough):
            return False
        text, count = self.so_far.get(id(tokens), (self.start, 0))
        text += self._decode(tokens[count:])
        if not text.endswith("\ufffd"):  # Otherwise the rest of a character is still to come.
            self.so_far[id(tokens)] = text, len(tokens)
        text = self._shown(text).lstrip()
        if self.decoding.enough and re.search(self.decoding.enough, text):
            return True
        return find_stop(text, self.decoding.stop) is not None

    def reply(self, sample: Sample, opening: str) -> Reply:
        tokens = sample.tokens
        cut_at = None if self.is_finished(tokens) else self.decoding.max_tokens
        written = self._decode(tokens[:-1] if tokens[-1] in self.ends else tokens)
        text = self._shown(self.start + written)
        reply = make_reply(text, self.decoding.stop, cut_at=cut_at, opening=opening)
        return replace(reply, surprisal=tuple(sample.surprisal))

    def _decode(self, tokens: Tokens) -> str:
        text = self.tokenizer.decode(self.anchor + tokens, clean_up_tokenization_spaces=False)
        return str(text[self.anchor_length :])

    def _shown(self, text: str) -> str:
        """Special tokens go last, since some of them mark the reasoning."""
        return self.special.sub("", without_reasoning(text))


def encode_prompt(tokenizer: Any, prompt: Prompt) -> Tokens:
    """Lay a prompt out in the model's chat format, or as plain text if it has none."""
    if not tokenizer.chat_template:
        return list(tokenizer.encode(f"{prompt.plain_text()}\n{prompt.opening}"))

    def lay_out(*, system_role: bool) -> str:
        messages = [
            message | {"content": _without_control_tokens(tokenizer, message["content"])}
            for message in prompt.messages(system_role=system_role)
        ]
        return str(
            tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        )

    try:
        text = lay_out(system_role=True)
    except TemplateError:
        text = ""
    # Some templates refuse a system prompt, and some drop it without a word.
    if not text or _without_control_tokens(tokenizer, prompt.system).strip() not in text:
        text = lay_out(system_role=False)
    if prompt.opening and text.rstrip().endswith(_THINK):
        text += "\n</think>\n\n"
    opening = _without_control_tokens(tokenizer, prompt.opening)
    return list(tokenizer.encode(text + opening, add_special_tokens=False))


def end_tokens(model: Any, tokenizer: Any) -> set[int]:
    configured = model.generation_config.eos_token_id
    listed = configured if isinstance(configured, list) else [configured]
    return {token for token in [tokenizer.eos_token_id, *listed] if token is not None}


def _tokens_for(tokenizer: Any, label: str) -> Tokens:
    """Every token that spells the label, or else the first of those that it is cut into."""
    whole = [
        token
        for piece, token in tokenizer.get_vocab().items()
        if label.casefold() in piece.casefold()
        and len(piece) <= len(label) + 3
        and spells(tokenizer.decode([token]), label)
    ]
    return sorted(whole) or tokenizer.encode(label, add_special_tokens=False)[:1]


def _without_control_tokens(tokenizer: Any, text: str) -> str:
    """Text that spells a chat marker stays text: it must not end its turn."""
    for token in tokenizer.added_tokens_decoder.values():
        if token.special:
            text = text.replace(token.content, f"{token.content[0]} {token.content[1:]}")
    return text


def _too_long(model: Any, length: int) -> str:
    limit = getattr(model.config.get_text_config(), "max_position_embeddings", None)
    if not limit or length <= limit:
        return ""
    return (
        f"the prompt and its reply need {length:,} tokens, and the model holds {limit:,}. "
        "Shorten the text or lower max_tokens."
    )
