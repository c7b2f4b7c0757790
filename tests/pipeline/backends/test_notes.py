from dataclasses import replace

import pytest

from pipeline.backends.base import Decoding, Prompt, Reply
from pipeline.backends.notes import Noted, first_claim, note

torch = pytest.importorskip("torch")

from pipeline.backends.local import claim_in, draw, encode_prompt  # noqa: E402
from pipeline.backends.local_weights import load_model  # noqa: E402


@pytest.mark.parametrize(("chance", "percent"), [(0, 5), (0.07, 10), (0.64, 60), (1, 95)])
def test_a_note_is_rounded_and_never_certain(chance, percent):
    assert note(chance) == f" | {percent} percent"


def test_a_claim_counts_its_own_tokens_and_closes_its_quote():
    assert first_claim(' "Emma." It', [' "', "Em", "ma", '."', " It"]) == (' "Emma"', 3)
    assert first_claim(" a long story", [" a", " long", " story"]) == ("", 0)


@pytest.mark.parametrize(("cut_off", "claim"), [(False, " 1969"), (True, "")])
def test_an_answer_also_ends_where_its_reply_does(tiny_model, cut_off, claim):
    _, tokenizer = load_model(tiny_model, "cpu")
    tokens = tokenizer.encode(" 1969.", add_special_tokens=False)
    reply = Reply("It is 1969.", cut_off=cut_off, surprisal=(0.5,) * len(tokens))
    assert claim_in(tokenizer, Prompt("When?", opening="It is"), (tokens, reply))[0] == claim


def test_a_model_goes_on_from_its_answers_probability_and_no_reader_sees_it(smollm):
    model, tokenizer = load_model(smollm, "cpu")
    prompt = Prompt("What is the capital of France?", opening="The capital of France is")
    logits = model(torch.tensor([encode_prompt(tokenizer, prompt)])).logits[0, -1]
    given = note(logits.softmax(0)[tokenizer.encode(" Paris")].item())
    led = replace(prompt, opening=f"{prompt.opening} Paris{given}")
    [[(tokens, reply)]] = draw(model, tokenizer, [led], Decoding(0, 5), 8)
    [samples] = draw(model, tokenizer, [prompt], Noted(0, 5, samples=2), 8)
    shown = reply.text.replace(given, "")
    assert [(own, noted.text) for own, noted in samples] == [(tokens, shown)] * 2


def test_a_floor_on_the_length_changes_nothing_before_the_reply_would_have_ended(smollm):
    model, tokenizer = load_model(smollm, "cpu")
    prompt = Prompt("What is the capital of France? Be brief.", opening="The capital of France is")
    [[(free, _)]] = draw(model, tokenizer, [prompt], Noted(0, 60), 8)
    assert free[-1] == tokenizer.eos_token_id
    floor = len(free) + 5
    [[(held, _)]] = draw(model, tokenizer, [prompt], Noted(0, floor, min_tokens=floor), 8)
    assert (held[: len(free) - 1], len(held)) == (free[:-1], floor)
