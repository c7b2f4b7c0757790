"""What a model writes as far as the end of its answer, and how likely it found those words."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from typing import Any

from analysis.english.sentences import SENTENCE_END
from pipeline.backends.base import Decoding, Prompt
from pipeline.backends.local import draw
from pipeline.core.files import Row
from pipeline.methods.linguistic.recipe import LinguisticRecipe
from pipeline.runs.run import Run
from pipeline.runs.training import base_model, measure_inside

CLAIM_END = rf"{SENTENCE_END}|(?<!\d),|(?<=\d),(?= )|[(\n]"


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
    decode = partial(tokenizer.decode, clean_up_tokenization_spaces=False)
    groups = draw(model, tokenizer, prompts, cases[0][1], len(prompts))
    for prompt, [(tokens, reply)] in zip(prompts, groups, strict=True):
        written = reply.text.removeprefix(prompt.opening)
        end = re.search(CLAIM_END, written)
        claim = written[: end.start()].rstrip() if end else ""
        lengths = accumulate(len(decode([token])) for token in tokens)
        within = sum(length <= len(claim) for length in lengths)
        drawn = list(zip(tokens, reply.surprisal, strict=True))[:within]
        # A full stop may stand inside the closing quote.
        claim += '"' * (claim.count('"') % 2)
        rows.append({"text": reply.text, "claim": claim, "drawn": drawn})
    return rows
