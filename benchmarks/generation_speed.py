"""The local back end against transformers' `generate`, on an 8-shot prompt, 8 samples a query.

    python benchmarks/generation_speed.py [QUERIES]

Both write whole paragraphs. Rates are tokens written per second of processor time on one thread.
"""

import sys
import time
from dataclasses import replace

import torch

from pipeline.backends.base import Decoding
from pipeline.backends.local import encode_prompt, end_tokens
from pipeline.backends.local_sampling import sample_tokens
from pipeline.backends.local_weights import find_weights, load_model
from pipeline.policies.prompts import opening_for, prompt_for
from pipeline.questions.loading import load_questions

SAMPLED = Decoding(temperature=0.7, max_tokens=48, samples=8)
GREEDY = Decoding(max_tokens=48)


def plain(model, tokenizer, prompts, decoding):
    ends = end_tokens(model, tokenizer)
    batch = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    sampling = {"temperature": decoding.temperature, "top_k": 0} if decoding.temperature else {}
    torch.manual_seed(0)
    rows = model.generate(
        **batch,
        do_sample=bool(sampling),
        max_new_tokens=decoding.max_tokens,
        num_return_sequences=decoding.samples,
        **sampling,
    )[:, batch["input_ids"].shape[1] :].tolist()
    return [row[: next((n + 1 for n, t in enumerate(row) if t in ends), None)] for row in rows]


def shared(model, tokenizer, prompts, decoding):
    ends = end_tokens(model, tokenizer)
    groups = sample_tokens(
        model, prompts, decoding, is_finished=lambda tokens: tokens[-1] in ends, batch_size=64
    )
    return [tokens for group in groups for tokens in group]


def eight_shot(query, spare):
    """The `icl` prompt, with its worked examples made up to eight from `spare` questions."""
    prompt = prompt_for("icl", query)
    more = [(q.query, f"{opening_for(q.query)} {q.answers[0]}.") for q in spare]
    return replace(prompt, examples=(*more, *prompt.examples)[-8:])


def main():
    torch.set_num_threads(1)
    starter = load_questions("starter")
    questions = starter[: int(sys.argv[1]) if sys.argv[1:] else 4]
    model, tokenizer = load_model(find_weights("HuggingFaceTB/SmolLM2-135M-Instruct"), "cpu")
    prompts = [encode_prompt(tokenizer, eight_shot(q.query, starter[-8:])) for q in questions]
    print(f"{len(prompts)} queries, prompts of up to {max(map(len, prompts))} tokens")

    same = plain(model, tokenizer, prompts, GREEDY) == shared(model, tokenizer, prompts, GREEDY)
    print(f"Greedy output: {'unchanged' if same else 'CHANGED'}")
    rates = []
    for name, sample in (("generate", plain), ("Hedgerow", shared)):
        started = time.process_time()
        tokens = sum(map(len, sample(model, tokenizer, prompts, SAMPLED)))
        seconds = time.process_time() - started
        rates.append(tokens / seconds)
        print(f"{name}: {tokens} tokens in {seconds:.1f} s, {rates[-1]:.1f} a second")
    print(f"Ratio: {rates[1] / rates[0]:.1f}")


if __name__ == "__main__":
    main()
