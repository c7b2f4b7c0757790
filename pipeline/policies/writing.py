"""Having a policy write paragraphs.

Models are never given answers. Most are given a query; a chat or two-pass policy sees the question.
"""

import json
import re
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial
from typing import Any

from analysis.english.sentences import SENTENCE_END
from analysis.errors import InputError
from pipeline.backends.base import (
    Backend,
    Decoding,
    Prompt,
    Reply,
    Request,
    ask,
    complete_each,
    provenance_of,
)
from pipeline.backends.notes import Noted
from pipeline.backends.replies import NOTHING
from pipeline.paragraphs import Paragraph
from pipeline.policies.prompts import chat_prompt, policy_prompt, prompt_for, summary_prompt
from pipeline.policies.specs import OFFLINE, Models, PolicySpec, TwoPassPolicy
from pipeline.policies.summaries import ANSWER_END, adds_up, mend_rivals, summarise
from pipeline.policies.two_pass.paragraphs import write_rated
from pipeline.questions.queries import with_queries
from pipeline.questions.question import Question

_ATTEMPTS = 3
_SUMMARY_TOKENS = 300

Written = tuple[str, dict[str, Any]]
"""A text and how it was made. Where there is no text, `error` says why."""


class DerivedPolicy(PolicySpec):
    """A policy that is made of another, and has its own way of writing."""

    @abstractmethod
    def write(
        self, catalog: Any, name: str, questions: Sequence[Question], seed: int
    ) -> list[Paragraph]: ...


def asked_of_all(
    catalog: Models, policies: Sequence[str], questions: Sequence[Question]
) -> Sequence[Question]:
    """With queries if any policy needs them. Making one may drop an alias, and all must lose it."""
    needs = [catalog.policy(name).needs_query for name in policies]
    return with_queries(questions) if any(needs) else questions


def write_paragraphs(
    catalog: Models, policy_name: str, questions: Sequence[Question], *, seed: int
) -> list[Paragraph]:
    """One paragraph a question, in order. Splitting the questions over calls changes nothing.

    A question whose reply is refused, cut off or empty gets a paragraph with an `error`.
    """
    return write_with(catalog, policy_name, catalog.policy(policy_name), questions, seed)


def write_with(
    catalog: Models, policy_name: str, policy: PolicySpec, questions: Sequence[Question], seed: int
) -> list[Paragraph]:
    """As `write_paragraphs`, for settings that the catalog has no name for."""
    if isinstance(policy, DerivedPolicy):
        return policy.write(catalog, policy_name, questions, seed)
    if policy.needs_query:
        questions = with_queries(questions)
    queries = [question.query or "" for question in questions]
    if not queries:
        return []
    backend = catalog.backend(policy.model)
    if isinstance(policy, TwoPassPolicy):
        written = write_rated(catalog, policy, questions, seed)
    elif policy.method == "chat":
        decoding = Decoding(policy.temperature, policy.max_tokens, seed=seed)
        requests = [(chat_prompt(policy, question), decoding) for question in questions]
        written = _write(backend, requests, lambda _, reply: "" if reply.failure else reply.text)
    elif policy.method == "direct-summary":
        written = _write_summaries(catalog, policy, queries, seed)
    else:
        written = _write_directly(backend, policy, queries, seed)
    shared = {"format": 1, "method": policy.method, **backend.identity()}
    paragraphs = []
    for question, (text, details) in zip(questions, written, strict=True):
        # Through JSON, so that a paragraph equals itself once stored and read back.
        provenance = json.loads(json.dumps(shared | details))
        error = provenance.pop("error", "")
        paragraphs.append(Paragraph(policy_name, question, text, provenance, error=error))
    return paragraphs


def sample_request(policy: PolicySpec, query: str, seed: int) -> Request:
    """How the samples behind one summary are drawn."""
    prompt = prompt_for("icl", query, opening=policy.opening)
    decoding = Decoding(policy.sample_temperature, policy.max_tokens, policy.samples, seed)
    # The offline summariser reads no further than the answer, so no more is written.
    if policy.summariser == OFFLINE:
        enough = ANSWER_END if prompt.opening else rf"(?=\.){SENTENCE_END}"
        decoding = replace(decoding, enough=enough)
    return prompt, decoding


def draw_samples(
    catalog: Models, policy: PolicySpec, queries: Sequence[str], seed: int
) -> list[list[str]]:
    backend = catalog.backend(policy.model)
    return ask(backend, [_led(backend, *sample_request(policy, q, seed)) for q in queries])


def summarise_samples(
    catalog: Models, policy: PolicySpec, sampled: Sequence[tuple[str, list[str]]], seed: int
) -> list[Written]:
    """A summary of each (query, samples), and what wrote it.

    Where a model's chances do not add up, the offline summary stands in for its own.
    """
    cases = [(q, sample_request(policy, q, seed)[0].opening, samples) for q, samples in sampled]
    if policy.summariser == OFFLINE:
        return [(summarise(*case), {"model": OFFLINE}) for case in cases]
    backend = catalog.backend(policy.summariser)
    decoding = Decoding(policy.temperature, max(_SUMMARY_TOKENS, backend.max_tokens), seed=seed)
    requests = [(summary_prompt(query, samples), decoding) for query, samples in sampled]
    written = _write(backend, requests, partial(_paragraph, backend))
    return [
        (text, backend.identity() | details)
        if adds_up(text, *case)
        else (summarise(*case), {"model": OFFLINE, "instead_of": text})
        for case, (text, details) in zip(cases, written, strict=True)
    ]


def _write_summaries(
    catalog: Models, policy: PolicySpec, queries: Sequence[str], seed: int
) -> list[Written]:
    backend = catalog.backend(policy.model)
    requests = [_led(backend, *sample_request(policy, query, seed)) for query in queries]
    records: list[dict[str, Any]] = []
    for request, replies in zip(requests, complete_each(backend, requests), strict=True):
        record = _record(request, replies[0])
        record["samples"] = [reply.text for reply in replies]
        # Counting a lost sample as "no answer" would lower the shares, and dropping it raise them.
        lost = [cause for cause in map(backend.failure_of, replies) if cause not in ("", NOTHING)]
        if lost or not any(reply.text for reply in replies):
            record["error"] = lost[0] if lost else NOTHING
        records.append(record)
    whole = [(q, r["samples"]) for q, r in zip(queries, records, strict=True) if "error" not in r]
    summaries = iter(summarise_samples(catalog, policy, whole, seed))
    written: list[Written] = []
    for record in records:
        text = ""
        if "error" not in record:
            text, record["summariser"] = next(summaries)
            if not text:
                record["error"] = f"in the summary, {record['summariser']['error']}"
        written.append((text, record))
    return written


def _write_directly(
    backend: Backend, policy: PolicySpec, queries: Sequence[str], seed: int
) -> list[Written]:
    prompts = [policy_prompt(policy, query) for query in queries]
    if policy.noted and not backend.takes_openings:
        raise InputError(f"{policy.model} cannot be given a note; `noted` needs a local model")
    decoding = Decoding(policy.temperature, policy.max_tokens, seed=seed)
    if policy.noted:
        decoding = Noted(**asdict(decoding), min_tokens=policy.min_tokens)
    requests = [_led(backend, prompt, decoding) for prompt in prompts]
    written = []
    for prompt, (text, record) in zip(
        prompts, _write(backend, requests, partial(_paragraph, backend)), strict=True
    ):
        mended = mend_rivals(prompt.opening, text)
        written.append((mended, record if mended == text else record | {"instead_of": text}))
    return written


def _led(backend: Backend, prompt: Prompt, decoding: Decoding) -> Request:
    """A reply that we open ends at a blank line. Any other may start with a heading or greeting."""
    led = backend.takes_openings and prompt.opening
    return prompt, replace(decoding, stop=("\n\n",)) if led else decoding


def _paragraph(backend: Backend, prompt: Prompt, reply: Reply) -> str:
    if backend.takes_openings and (prompt.opening or reply.cut_off):
        return whole_sentences(reply.text, prompt.opening)
    return "" if reply.failure else reply.text


def _write(
    backend: Backend, requests: Sequence[Request], text_of: Callable[[Prompt, Reply], str]
) -> list[Written]:
    """One text a request. An empty reply is asked for again under the next seed."""
    written: dict[Request, Written] = {}
    waiting = list(requests)
    for attempt in range(_ATTEMPTS):
        reseeded = [(prompt, replace(d, seed=d.seed + attempt)) for prompt, d in waiting]
        replies = complete_each(backend, reseeded)
        for request, made, (reply,) in zip(waiting, reseeded, replies, strict=True):
            text = text_of(request[0], reply)
            failure = {} if text else {"error": reply.failure}
            written[request] = (text, _record(made, reply) | failure)
        waiting = [request for request in waiting if written[request][1].get("error") == NOTHING]
    return [written[request] for request in requests]


def whole_sentences(reply: str, opening: str) -> str:
    """Drop a last sentence that the token limit cut short, unless it is the only one."""
    text = " ".join(reply.replace("\0", "").split())
    ends = [m.end() for m in re.finditer(SENTENCE_END, text) if m.end() > len(opening)]
    return text if text.endswith(".") or not ends else text[: ends[-1]]


def _record(request: Request, reply: Reply) -> dict[str, Any]:
    cut = {"cut_off": True} if reply.cut_off else {}
    noted = {"noted": True} if isinstance(request[1], Noted) else {}
    return provenance_of(request) | {"sent": reply.sent} | cut | noted
