"""What a model writes as far as the end of its answer, and how likely it found those words."""

from collections.abc import Sequence
from typing import Any

from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.local import claim_in, draw
from pipeline.core.files import Row
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.runs.run import Run
from pipeline.runs.training import base_model, measure_inside


def write_claims(
    run: Run[LinguisticRecipe],
    stage: str,
    policy: str | None,
    prompts: Sequence[Prompt],
    decoding: Decoding,
) -> list[Row]:
    """By a trained `policy`, or else the recipe's model.

    Each row has the whole `text`, the `claim` that follows its opening (empty if it never ends),
    and that claim's tokens with their surprisal, as `drawn`.
    """
    size = base_model(run).batch_size
    # Prompts that are alike go together, to share their start and waste little on padding.
    ordered = sorted(prompts, key=lambda p: (p.request[:20], len(p.request + p.opening)))
    cases = [(prompt, decoding) for prompt in ordered]
    rows = measure_inside(run, stage, _write, cases, policy=policy, chunk=size)
    return list(map(dict(zip(ordered, rows, strict=True)).__getitem__, prompts))


def _write(model: Any, tokenizer: Any, cases: Sequence[tuple[Prompt, Decoding]]) -> list[Row]:
    prompts, rows = [prompt for prompt, _ in cases], []
    groups = draw(model, tokenizer, prompts, cases[0][1], len(prompts))
    for prompt, [sample] in zip(prompts, groups, strict=True):
        claim, drawn = claim_in(tokenizer, prompt, sample)
        rows.append({"text": sample[1].text, "claim": claim, "drawn": drawn})
    return rows
