"""Both remote back ends against a stand-in on the loopback address, which can be made to fail."""

import itertools
import json
import socket
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from pipeline.backends.anthropic import AnthropicBackend
from pipeline.backends.base import BackendError, Decoding, Prompt
from pipeline.backends.openai import OpenAIBackend
from pipeline.backends.remote_calls import CallError, choose_key

KEY = "made-up-key-0123456789"
PERU = Prompt("Peru")
SAMPLED = Decoding(temperature=0.7, samples=3, seed=1)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        self.body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.requests.append(self)
        (self.server.script.pop(0) if self.server.script else self.server.usual)(self)

    def send(self, status, body, **headers):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"content_length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.send_header("content-type", "application/json")
        self.end_headers()
        self.wfile.write(data)

    def reply(self, *texts, cut_short=False):
        if self.path == "/v1/messages":
            blocks = [{"type": "thinking", "thinking": "Hm."}, {"type": "text", "text": texts[0]}]
            body = {"content": blocks, "stop_reason": "max_tokens" if cut_short else "end_turn"}
        else:
            reason = "length" if cut_short else "stop"
            body = {
                "choices": [{"message": {"content": t}, "finish_reason": reason} for t in texts]
            }
        self.send(200, body | {"model": self.server.version})

    def numbered(self, count=None):
        request = self.body["messages"][-1]["content"]
        count = count or self.body.get("n", 1)
        self.reply(*(f"{request} {next(self.server.numbers)}" for _ in range(count)))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.requests, server.script, server.usual = [], [], Handler.numbered
        server.numbers, server.version = itertools.count(1), "tiny-2026-01"
        server.finished = threading.Event()
        server.handle_error = lambda *arguments: None  # Clients hang up on purpose.
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def maker(kind, server, tmp_path):
    url = server.url + ("/v1" if kind is OpenAIBackend else "")
    usual = {"base_url": url, "api_key": KEY, "cache_dir": tmp_path / "cache"}
    return lambda model="tiny", **options: kind(model, **usual | options)


@pytest.fixture(params=[OpenAIBackend, AnthropicBackend])
def either(request, server, tmp_path):
    return maker(request.param, server, tmp_path)


@pytest.fixture
def endpoint(server, tmp_path):
    return maker(OpenAIBackend, server, tmp_path)


@pytest.fixture
def claude(server, tmp_path):
    return maker(AnthropicBackend, server, tmp_path)


@pytest.fixture
def short_waits(monkeypatch):
    monkeypatch.setattr(CallError, "back_off", lambda self, tries: 0.01)


def failing(status, message="no", **headers):
    return lambda call: call.send(status, {"error": {"message": message}}, **headers)


def refusing(setting, message):
    return lambda call: failing(400, message)(call) if setting in call.body else call.numbered()


def hang(call):
    call.server.finished.wait()


def trickle(call):
    call.send(200, b" ", content_length=10_000)
    while not call.server.finished.wait(0.05):
        call.wfile.write(b" ")


TAUGHT = Prompt("Peru", system="Be brief.", examples=(("France", "Paris"),))
TURNS = [
    {"role": "user", "content": "France"},
    {"role": "assistant", "content": "Paris"},
    {"role": "user", "content": "Peru"},
]


def test_an_endpoint_is_sent_the_prompt_and_settings(endpoint, server):
    endpoint().generate([TAUGHT], Decoding(0.7, 40, samples=2, stop=("\n\n",)))
    [call] = server.requests
    assert call.path == "/v1/chat/completions"
    assert call.headers["authorization"] == f"Bearer {KEY}"
    assert 0 <= call.body.pop("seed") < 2**31
    assert call.body == {
        "model": "tiny",
        "messages": [{"role": "system", "content": "Be brief."}, *TURNS],
        "temperature": 0.7,
        "max_tokens": 40,
        "n": 2,
        "stop": ["\n\n"],
    }


def test_anthropic_is_sent_the_prompt_and_settings(claude, server):
    assert claude().generate([TAUGHT], Decoding(0.7, 40, stop=("\n\n", "END"))) == [["Peru 1"]]
    [call] = server.requests
    assert KEY in call.headers.get("x-api-key", call.headers["authorization"])
    assert call.body == {
        "model": "tiny",
        "system": "Be brief.",
        "messages": TURNS,
        "temperature": 0.7,
        "max_tokens": 40,
        "stop_sequences": ["END"],
    }


def test_calls_overlap_up_to_the_limit_and_replies_keep_their_order(either, server):
    together, present, most = threading.Barrier(3, timeout=20), [], []

    def meet(call):
        present.append(call)
        most.append(len(present))
        together.wait()
        present.remove(call)
        call.numbered()

    server.usual = meet
    replies = either(concurrency=3).generate([Prompt(c) for c in "abcdefghi"], Decoding())
    assert [texts[0][0] for texts in replies] == list("abcdefghi")
    assert max(most) == 3


def test_cached_samples_stay_distinct_and_keep_their_version(either, server, tmp_path):
    first = either().generate([PERU, PERU], SAMPLED)
    assert len({*first[0], *first[1]}) == 6
    calls, server.version = len(server.requests), "tiny-2026-06"

    again = either()
    assert again.generate([PERU, PERU], SAMPLED) == first
    assert len(server.requests) == calls
    assert again.identity()["version"] == "tiny-2026-01"

    [more] = again.generate([PERU], Decoding(temperature=0.7, samples=7, seed=1))
    assert more == [*first[0], *first[1], "Peru 7"]
    assert again.identity()["version"] == "tiny-2026-01, tiny-2026-06"
    files = [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]
    assert [path.suffix for path in files] == [".json"] * 7
    assert not any(KEY in path.read_text() for path in files)


def test_anything_that_decides_a_reply_misses_the_cache(endpoint):
    backend, decoding = endpoint(), Decoding(temperature=0.7)
    replies = [
        backend.generate([PERU], decoding),
        backend.generate([Prompt("Peru", system="Be brief.")], decoding),
        backend.generate([Prompt("Peru", examples=(("a", "b"),))], decoding),
        backend.generate([PERU], Decoding(temperature=0.7, seed=1)),
        backend.generate([PERU], Decoding(temperature=0.7, max_tokens=9)),
        backend.generate([PERU], Decoding(temperature=0.7, stop=("!",))),
        backend.generate([PERU], Decoding(temperature=0.8)),
        endpoint("large").generate([PERU], decoding),
    ]
    assert replies == [[[f"Peru {number}"]] for number in range(1, 9)]
    assert endpoint(api_key="a-new-key").generate([PERU], decoding) == [["Peru 1"]]


def test_greedy_samples_are_paid_for_once(either, server):
    assert either().generate([PERU, PERU], Decoding(samples=2)) == [["Peru 1"] * 2] * 2
    assert len(server.requests) == 1


def test_a_damaged_cache_file_is_fetched_again(endpoint, tmp_path):
    endpoint().generate([PERU], Decoding())
    next((tmp_path / "cache").rglob("*.json")).write_text('{"text": "Pe')
    assert endpoint().generate([PERU], Decoding()) == [["Peru 2"]]


def test_an_unwritable_cache_warns_and_loses_no_reply(endpoint, tmp_path, caplog):
    (tmp_path / "cache").write_text("a file, not a folder")
    assert endpoint().generate([PERU], Decoding()) == [["Peru 1"]]
    assert "not being cached" in caplog.text


@pytest.mark.parametrize(
    "behaviour", [lambda call: call.numbered(1), refusing("n", "Only one choice is allowed")]
)
def test_a_server_that_ignores_or_refuses_n_gives_every_sample(endpoint, server, behaviour):
    server.usual = behaviour
    [texts] = endpoint().generate([PERU], SAMPLED)
    assert sorted(texts) == ["Peru 1", "Peru 2", "Peru 3"]
    assert len({call.body["seed"] for call in server.requests}) == 3


def test_a_server_that_never_samples_is_pointed_out(endpoint, server, caplog):
    server.usual = lambda call: call.reply("Lima is the capital. " * 30)
    endpoint().generate([PERU], Decoding(samples=3))
    assert not caplog.text
    endpoint().generate([PERU], SAMPLED)
    assert "the same text for every sample" in caplog.text


def test_a_server_that_ignores_stop_is_cut_at_the_first_mark(either, server):
    server.usual = lambda call: call.reply("\n\nLima. END Also\n\nCusco")
    assert either().generate([PERU], Decoding(stop=("\n\n", "END"))) == [["Lima."]]


def test_a_refused_temperature_is_dropped_and_recorded(either, server):
    server.usual = refusing("temperature", "`temperature` is deprecated for this model.")
    backend = either(concurrency=1)
    assert backend.generate([PERU, Prompt("Chad")], Decoding()) == [["Peru 1"], ["Chad 2"]]
    assert len(server.requests) == 3
    cached = either()
    cached.generate([PERU], Decoding())
    assert cached.identity()["refused_settings"] == "temperature"


def test_a_temperature_out_of_range_is_an_error(either, server):
    server.usual = refusing("temperature", "temperature: must be at most 1")
    with pytest.raises(BackendError, match="must be at most 1"):
        either().generate([PERU], Decoding(temperature=1.5))


def test_the_token_limit_goes_by_its_newer_name_where_it_must(endpoint, server):
    server.usual = refusing("max_tokens", "Unsupported parameter: 'max_tokens'")
    assert endpoint().generate([PERU], Decoding(max_tokens=9)) == [["Peru 1"]]
    assert server.requests[-1].body["max_completion_tokens"] == 9


def test_reasoning_is_not_part_of_the_reply(endpoint, server):
    server.usual = lambda call: call.reply("<think>Cusco?\nNo.</think>\nLima.")
    assert endpoint().generate([PERU], Decoding()) == [["Lima."]]


def test_tokens_spent_before_any_reply_are_an_error(either, server):
    server.usual = lambda call: call.reply("", cut_short=True)
    with pytest.raises(BackendError, match="Raise max_tokens"):
        either().generate([PERU], Decoding())


FAULTS = {
    "answered 429": failing(429),
    "answered 500": failing(500),
    "answered 529": failing(529),
    "no reply within 0.3 s": hang,
    "within 0.3 s": trickle,
    "not a model's reply: <html>": lambda call: call.send(200, b"<html>Sign in</html>"),
    "not a model's reply: {": lambda call: call.send(200, {"choices": [], "content": 3}),
    "could not be reached": lambda call: call.send(200, b'{"cho', content_length=99),
}


def test_passing_faults_are_retried(either, server, short_waits):
    server.script = [fault for fault in FAULTS.values() if fault not in (hang, trickle)]
    assert either(retries=6).generate([PERU], Decoding()) == [["Peru 1"]]
    assert len(server.requests) == 7


@pytest.mark.parametrize("cause", FAULTS)
def test_a_lasting_fault_names_model_address_and_cause(either, server, short_waits, cause):
    server.usual = FAULTS[cause]
    with pytest.raises(BackendError) as raised:
        either(retries=1, timeout=0.3 if "0.3" in cause else 30).generate([PERU], Decoding())
    assert str(raised.value).startswith(f"tiny at {server.url}")
    assert cause in str(raised.value)
    assert "tried 2 times" in str(raised.value)


def test_the_wait_that_a_server_asks_for_is_kept(endpoint, server):
    server.script = [failing(429, retry_after=1.2)]
    start = time.monotonic()
    assert endpoint().generate([PERU], Decoding()) == [["Peru 1"]]
    assert time.monotonic() - start >= 1.2


def test_waits_double_up_to_a_limit():
    error = CallError("busy", passing=True)
    for tries, longest in [(1, 1), (2, 2), (3, 4), (9, 30)]:
        assert 0.75 * longest <= error.back_off(tries) <= longest


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (failing(401, f"{KEY} is not valid"), r"\[key\] is not valid.*Check the API key"),
        (failing(404), "Check the model's name"),
        (failing(429, "insufficient_quota"), "quota"),
        (failing(429, retry_after=3600), "quota"),
        (failing(307, location="/elsewhere"), "redirects to .*/elsewhere"),
    ],
)
def test_a_final_fault_stops_the_run_and_keeps_what_was_paid_for(either, server, fault, words):
    prompts = [Prompt(letter) for letter in "abcd"]
    server.script = [Handler.numbered, fault]
    with pytest.raises(BackendError, match=words):
        either(concurrency=1).generate(prompts, Decoding())
    assert len(server.requests) == 2
    resumed = either(concurrency=1).generate(prompts, Decoding())
    assert resumed == [["a 1"], ["b 2"], ["c 3"], ["d 4"]]


def test_a_server_that_is_not_running(either):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # Held, but not listening.
        backend = either(base_url=f"http://127.0.0.1:{ours.getsockname()[1]}", retries=0)
        with pytest.raises(BackendError, match="that the server is running"):
            backend.generate([PERU], Decoding())


def test_a_providers_key_is_not_sent_to_another_address(either, server, monkeypatch):
    for variable in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.setenv(variable, KEY)
    either(api_key=None).generate([PERU], Decoding())
    assert KEY not in str(server.requests[0].headers)


def test_identity_holds_no_password(endpoint, server):
    backend = endpoint(base_url=server.url.replace("//", "//ann:made-up@") + "/v1/")
    backend.generate([PERU], Decoding())
    assert backend.identity() == {
        "backend": "openai",
        "model": "tiny",
        "endpoint": f"{server.url}/v1",
        "version": "tiny-2026-01",
    }


def test_bad_settings_are_named(endpoint, server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with pytest.raises(BackendError, match="Set OPENAI_API_KEY"):
        choose_key(None, None, "OPENAI_API_KEY")
    with pytest.raises(BackendError, match="line break"):
        endpoint(api_key="two\nlines")
    with pytest.raises(BackendError, match="full address"):
        endpoint(base_url=server.url.removeprefix("http://"))
    with pytest.raises(BackendError, match="concurrency"):
        endpoint(concurrency=0)
