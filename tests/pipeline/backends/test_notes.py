from dataclasses import replace

import pytest

from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.notes import Noted, first_claim, note

torch = pytest.importorskip("torch")

from pipeline.backends.local import draw, encode_prompt  # noqa: E402
from pipeline.backends.local_weights import load_model  # noqa: E402


@pytest.mark.parametrize(("chance", "percent"), [(0, 5), (0.07, 10), (0.64, 60), (1, 95)])
def test_a_note_is_rounded_and_never_certain(chance, percent):
    assert note(chance) == f" | {percent} percent"


def test_a_claim_counts_its_own_tokens_and_closes_its_quote():
    assert first_claim(' "Emma." It', [' "', "Em", "ma", '."', " It"]) == (' "Emma"', 3)
    assert first_claim(" a long story", [" a", " long", " story"]) == ("", 0)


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
