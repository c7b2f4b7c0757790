"""What the remote back ends share: concurrency, retries, the cache and provenance.

The clients' own retries are off. They do not cover a body that is cut short or is rubbish, and
their waits cannot be interrupted when another call has already failed for good.
"""

import hashlib
import logging
import threading
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from pipeline.backends.base import BackendError, Decoding, Prompt
from pipeline.backends.cache import Reply, ReplyCache
from pipeline.backends.remote_calls import CallError, check_address, choose_key, public_address

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Sample:
    prompt: Prompt
    number: int


class RemoteBackend(ABC):
    """A subclass makes one call to its provider; this class makes all the calls that are needed."""

    _provider: str
    # What a server may refuse without failing the run. With "n", a call can give several samples.
    _optional: tuple[str, ...]

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        cache_dir: Path | None = None,
        concurrency: int = 8,
        timeout: float = 60,
        retries: int = 5,
    ) -> None:
        if concurrency < 1 or timeout <= 0 or retries < 0:
            raise BackendError(
                f"{model}: concurrency and timeout must be above 0, and retries 0 or more."
            )
        self._model = model
        self._key = choose_key(api_key, base_url, f"{self._provider.upper()}_API_KEY")
        self._cache = ReplyCache(cache_dir)
        self._concurrency = concurrency
        self._timeout = timeout
        self._retries = retries
        self._address = public_address(self._connect(check_address(base_url)))
        self._lock = threading.Lock()
        self._refused: frozenset[str] = frozenset()
        self._versions: frozenset[str] = frozenset()
        self._unapplied: frozenset[str] = frozenset()

    def generate(self, prompts: Sequence[Prompt], decoding: Decoding) -> list[list[str]]:
        wanted = _samples(prompts, decoding)
        replies = {
            sample: reply
            for samples in wanted
            for sample in samples
            if (reply := self._cache.get(self._request(sample, decoding)))
        }
        if "n" in self._optional and "n" not in self._refused:
            groups = (tuple(s for s in dict.fromkeys(row) if s not in replies) for row in wanted)
            replies |= self._run([group for group in groups if group], decoding)
        # What is left was refused or ignored as part of a group: one call a sample always works.
        replies |= self._run([(s,) for row in wanted for s in row if s not in replies], decoding)
        with self._lock:
            self._versions |= {reply.version for reply in replies.values()}
            self._unapplied |= {name for reply in replies.values() for name in reply.refused}
        texts = [[replies[sample].text for sample in row] for row in wanted]
        if decoding.temperature and _never_varies(texts):
            _log.warning(
                "%s at %s gave the same text for every sample. If the server ignores the "
                "temperature, confidence that is taken from these samples will be too high.",
                self._model,
                self._address,
            )
        return texts

    def identity(self) -> dict[str, str]:
        """Name the model, and every version that the replies so far, cached or not, came from."""
        identity = {"backend": self._provider, "model": self._model, "endpoint": self._address}
        identity["version"] = ", ".join(sorted(self._versions - {""})) or "not reported"
        if self._unapplied:
            identity["refused_settings"] = ", ".join(sorted(self._unapplied))
        return identity

    @abstractmethod
    def _connect(self, base_url: str | None) -> str:
        """Make the client, and return the address that it will call."""

    @abstractmethod
    def _call(
        self, prompt: Prompt, decoding: Decoding, refused: frozenset[str]
    ) -> tuple[list[str], str]:
        """Return at least one text and the reported version, sending no refused setting."""

    def _request(self, sample: _Sample, decoding: Decoding) -> dict[str, Any]:
        """All that decides a reply. The count is left out, so that more samples extend fewer."""
        settings = replace(decoding, samples=1, temperature=float(decoding.temperature))
        if not decoding.temperature:
            settings = replace(settings, seed=0)
        model = [self._provider, self._address, self._model]
        return {"model": model, "sample": asdict(sample), "decoding": asdict(settings)}

    def _run(self, groups: list[tuple[_Sample, ...]], decoding: Decoding) -> dict[_Sample, Reply]:
        replies: dict[_Sample, Reply] = {}
        stopping = threading.Event()
        with ThreadPoolExecutor(self._concurrency) as pool:
            try:
                calls = [
                    pool.submit(self._ask, g, decoding, stopping) for g in dict.fromkeys(groups)
                ]
                for call in as_completed(calls):
                    replies |= call.result()
            finally:
                stopping.set()  # Calls in flight are paid for, so they finish and are cached.
        return replies

    def _ask(
        self, group: tuple[_Sample, ...], decoding: Decoding, stopping: threading.Event
    ) -> dict[_Sample, Reply]:
        settings = replace(decoding, samples=len(group), seed=_seed(decoding.seed, group[0].number))
        optional = [name for name in self._optional if name != "n" or len(group) > 1]
        refused = self._refused
        tries = 0
        while not stopping.is_set():
            try:
                texts, version = self._call(group[0].prompt, settings, refused)
            except CallError as error:
                blamed = next((n for n in optional if n not in refused and error.blames(n)), None)
                if blamed:
                    refused |= {blamed}
                    continue
                tries += 1
                if not error.passing or tries > self._retries:
                    stopping.set()
                    raise self._failure(error, tries) from None
                stopping.wait(error.back_off(tries))
                continue
            with self._lock:
                self._refused |= refused
            unapplied = tuple(sorted(refused & {"seed", "temperature"}))
            replies = {
                sample: Reply(text=_cut(text, decoding.stop), version=version, refused=unapplied)
                for sample, text in zip(group, texts, strict=False)
            }
            for sample, reply in replies.items():
                if reply.text:  # An empty one deserves another try in the next run.
                    self._cache.put(self._request(sample, decoding), reply)
            return replies
        return {}

    def _failure(self, error: CallError, tries: int) -> BackendError:
        # Some servers echo the key. One of a few letters is a placeholder, and part of other words.
        cause = str(error).replace(self._key, "[key]") if len(self._key) > 7 else str(error)
        count = f" (tried {tries} times)" if tries > 1 else ""
        message = f"{self._model} at {self._address} {cause}{count}. {error.advice}"
        return BackendError(message.strip())


def conversation(prompt: Prompt) -> list[dict[str, str]]:
    """The worked examples as earlier turns, then the request."""
    turns = []
    for request, reply in prompt.examples:
        turns += [{"role": "user", "content": request}, {"role": "assistant", "content": reply}]
    return [*turns, {"role": "user", "content": prompt.request}]


def out_of_tokens(decoding: Decoding) -> CallError:
    return CallError(
        f"used all {decoding.max_tokens} tokens before it began its reply",
        "Raise max_tokens, or choose a model that does not reason first.",
        passing=False,
    )


def _samples(prompts: Sequence[Prompt], decoding: Decoding) -> list[list[_Sample]]:
    """Number each prompt's samples. A repeated prompt goes on counting; greedy ones are all one."""
    drawn: Counter[Prompt] = Counter()
    rows = []
    for prompt in prompts:
        numbers = range(drawn[prompt], drawn[prompt] + decoding.samples)
        rows.append([_Sample(prompt, number if decoding.temperature else 0) for number in numbers])
        drawn[prompt] += decoding.samples
    return rows


def _never_varies(texts: list[list[str]]) -> bool:
    """Short replies may well repeat; a thousand characters of them hardly do by chance."""
    repeated = sum(len(text) for row in texts for text in row[1:])
    return repeated > 1000 and all(len(set(row)) == 1 for row in texts)


def _seed(seed: int, number: int) -> int:
    """Hashed, since with seed + number the runs of seeds 0 and 1 would share samples."""
    return int.from_bytes(hashlib.sha256(f"{seed}/{number}".encode()).digest()[:4]) >> 2


def _cut(text: str, stop: Sequence[str]) -> str:
    text = text.replace("\0", "").lstrip()
    ends = [text.index(mark) for mark in stop if mark and mark in text]
    return text[: min(ends, default=None)].rstrip()
