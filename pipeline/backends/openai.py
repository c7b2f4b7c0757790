"""OpenAI's chat API, and the servers that copy it: vLLM, llama.cpp, Ollama and others."""

import re
from typing import Any

import openai
from pydantic import BaseModel, Field, ValidationError

from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.remote import RemoteBackend, conversation, out_of_tokens
from pipeline.backends.remote_calls import fetch, not_understood

_MAX_STOPS = 4
_HUB_REVISION = re.compile(r"[\w.-]+/[\w.-]+@[\w.-]+")
_REASONING = re.compile(r"^\s*<think>.*?(</think>|\Z)", re.DOTALL)


class _Message(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Completion(BaseModel):
    """The part of a reply that we use. The client does not validate what it is sent."""

    choices: list[_Choice] = Field(min_length=1)
    model: str | None = None


class OpenAIBackend(RemoteBackend):
    _provider = "openai"
    _optional = ("max_tokens", "temperature", "seed", "stop", "generation_config", "n")
    # `transformers serve` ignores the temperature of most models unless it is also told to sample.
    # It is known by its way of naming them: owner/name@revision.
    _must_be_told_to_sample = False

    def _connect(self, base_url: str | None) -> str:
        self._client = openai.OpenAI(
            base_url=base_url,
            api_key=self._key,
            timeout=self._timeout,
            max_retries=0,
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )
        return str(self._client.base_url)

    def _call(
        self, prompt: Prompt, decoding: Decoding, refused: frozenset[str]
    ) -> tuple[list[str], str]:
        settings = {
            "max_tokens": decoding.max_tokens,
            "temperature": decoding.temperature,
            "seed": decoding.seed,
            "stop": list(decoding.stop[:_MAX_STOPS]) or None,
            "n": decoding.samples if decoding.samples > 1 else None,
        }
        request: dict[str, Any] = {
            name: value
            for name, value in settings.items()
            if value is not None and name not in refused
        }
        told = self._must_be_told_to_sample
        if told and decoding.temperature and "generation_config" not in refused:
            request["extra_body"] = {"generation_config": '{"do_sample": true}'}
        # Not the other way round: a server that lacks the newer name ignores it and runs on.
        if "max_tokens" in refused:
            request["max_completion_tokens"] = decoding.max_tokens
        system = [{"role": "system", "content": prompt.system}] if prompt.system else []
        request |= {"model": self._model, "messages": system + conversation(prompt)}
        create = self._client.chat.completions.with_streaming_response.create
        body = fetch(lambda: create(**request), openai.APIError, self._timeout)
        try:
            completion = _Completion.model_validate_json(body)
        except ValidationError:
            raise not_understood(body) from None
        if not told and _HUB_REVISION.fullmatch(completion.model or ""):
            self._must_be_told_to_sample = True
            if decoding.temperature:
                return self._call(prompt, decoding, refused)
        return [_text(choice, decoding) for choice in completion.choices], completion.model or ""


def _text(choice: _Choice, decoding: Decoding) -> str:
    text = _REASONING.sub("", choice.message.content or "")
    if not text and choice.finish_reason == "length":
        raise out_of_tokens(decoding)
    return text
