"""The local back end against transformers' `generate`, on the two kinds of work that it is given.

    python benchmarks/generation_speed.py [MODEL] [--device cuda] [--dtype bfloat16]

Rates are tokens written a second: of processor time on one thread, or of wall time on a GPU.
"""

import argparse
import time
from itertools import cycle, islice

import torch

from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.local import encode_prompt, end_tokens
from pipeline.backends.local_packing import has_fast_bfloat16, pack_for_cpu
from pipeline.backends.local_sampling import sample_tokens
from pipeline.backends.local_weights import (
    find_weights,
    load_model,
)
from pipeline.policies.prompts import prompt_for
from pipeline.questions.loading import load_questions


def plain(model, tokenizer, prompts, decoding):
    ends = end_tokens(model, tokenizer)
    batch = tokenizer.pad({"input_ids": prompts}, padding_side="left", return_tensors="pt")
    torch.manual_seed(0)
    rows = model.generate(
        **batch.to(model.device),
        do_sample=True,
        temperature=decoding.temperature,
        top_k=0,
        max_new_tokens=decoding.max_tokens,
        num_return_sequences=decoding.samples,
    )[:, batch["input_ids"].shape[1] :].tolist()
    return [row[: next((n + 1 for n, t in enumerate(row) if t in ends), None)] for row in rows]


def ours(model, tokenizer, prompts, decoding):
    ends = end_tokens(model, tokenizer)
    rows = len(prompts) * decoding.samples
    groups = sample_tokens(
        model, prompts, decoding, is_finished=lambda tokens: tokens[-1] in ends, batch_size=rows
    )
    return [sample.tokens for group in groups for sample in group]


WAYS = {"generate": plain, "Hedgerow": ours}


def workloads(questions, rows):
    """Each kind of work, as one batch of `rows` replies."""
    asked = list(islice(cycle(questions), rows))
    return {
        "chat replies": ([Prompt(q.question) for q in asked], Decoding(0.7, 96)),
        "8 samples after 5 examples": (
            [prompt_for("icl", q.query) for q in asked[: rows // 8]],
            Decoding(0.7, 32, samples=8),
        ),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--dtype", default="float32")
    options = parser.parse_args()
    torch.set_num_threads(1)
    clock = time.process_time if options.device == "cpu" else time.perf_counter
    model, tokenizer = load_model(find_weights(options.model), options.device, dtype=options.dtype)
    work = workloads(load_questions("starter")[::30], 32)
    for way, sample in WAYS.items():
        if sample is ours and has_fast_bfloat16(options.device):
            pack_for_cpu(model)
        for name, (prompts, decoding) in work.items():
            encoded = [encode_prompt(tokenizer, prompt) for prompt in prompts]
            started = clock()
            tokens = sum(map(len, sample(model, tokenizer, encoded, decoding)))
            seconds = clock() - started
            print(f"{name}, {way}: {tokens} tokens in {seconds:.1f} s, {tokens / seconds:.0f}/s")


if __name__ == "__main__":
    main()
