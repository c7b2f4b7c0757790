"""Anthropic's Messages API."""

from typing import Any

import anthropic
from pydantic import BaseModel, ValidationError

from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.remote import RemoteBackend, conversation, out_of_tokens
from pipeline.backends.remote_calls import fetch, not_understood


class _Block(BaseModel):
    type: str
    text: str = ""


class _Message(BaseModel):
    """The part of a reply that we use. The client does not validate what it is sent."""

    content: list[_Block]
    model: str | None = None
    stop_reason: str | None = None


class AnthropicBackend(RemoteBackend):
    _provider = "anthropic"
    _optional = ("temperature", "stop")

    def _connect(self, base_url: str | None) -> str:
        self._client = anthropic.Anthropic(
            base_url=base_url,
            api_key=self._key,
            timeout=self._timeout,
            max_retries=0,
            http_client=anthropic.DefaultHttpxClient(follow_redirects=False),
        )
        return str(self._client.base_url)

    def _call(
        self, prompt: Prompt, decoding: Decoding, refused: frozenset[str]
    ) -> tuple[list[str], str]:
        request: dict[str, Any] = {
            "model": self._model,
            "messages": conversation(prompt),
            "max_tokens": decoding.max_tokens,
        }
        if prompt.system:
            request["system"] = prompt.system
        # The API refuses stop sequences of white space alone; replies are cut there afterwards.
        if "stop" not in refused and (stop := [mark for mark in decoding.stop if mark.strip()]):
            request["stop_sequences"] = stop
        # The client has no argument for it, since only some models take one.
        if "temperature" not in refused:
            request["extra_body"] = {"temperature": decoding.temperature}
        create = self._client.messages.with_streaming_response.create
        body = fetch(lambda: create(**request), anthropic.APIError, self._timeout)
        try:
            message = _Message.model_validate_json(body)
        except ValidationError:
            raise not_understood(body) from None
        text = "".join(block.text for block in message.content if block.type == "text")
        if not text and message.stop_reason == "max_tokens":
            raise out_of_tokens(decoding)
        return [text], message.model or ""
