"""The choice of attention kernel, and our own for one new token a row on a CPU.

In bfloat16, PyTorch's takes longer over that than over all the rest of the model.
"""

from typing import Any

import torch
from transformers import AttentionInterface, AttentionMaskInterface

from pipeline.backends.local_caches import can_share

_NAME = "hedgerow"
_usual = AttentionInterface()["sdpa"]


def attend_quickly(model: Any) -> None:
    # cuDNN builds a plan for each new shape, and ours change at every token and every batch.
    torch.backends.cuda.enable_cudnn_sdp(False)
    on_cpu = model.device.type == "cpu" and model.dtype == torch.bfloat16
    if on_cpu and model.config._attn_implementation == "sdpa" and can_share(model):
        AttentionInterface.register(_NAME, _attend)
        AttentionMaskInterface.register(_NAME, AttentionMaskInterface()["sdpa"])
        model.set_attn_implementation(_NAME)


def _attend(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: torch.Tensor | None,
    **options: Any,
) -> Any:
    rows, groups, length, width = key.shape
    room = key.stride(1) // width
    in_room = key.stride() == value.stride() == (groups * room * width, room * width, width, 1)
    if query.shape[2] > 1 or query.requires_grad or not in_room:
        return _usual(module, query, key, value, attention_mask, **options)
    # The cache's spare room is taken along, since a slice of it would be copied.
    keys, values = (t.as_strided((rows, groups, room, width), t.stride()) for t in (key, value))
    scores = (query.reshape(rows, groups, -1, width) @ keys.mT)[..., :length].float()
    scores *= options.get("scaling") or width**-0.5
    if attention_mask is not None:
        scores.masked_fill_(~attention_mask, -torch.inf)
    weights = scores.softmax(dim=-1).to(value.dtype)
    places = torch.arange(rows * groups).view(rows, groups, 1, 1) * room + torch.arange(length)
    mixed = torch.nn.functional.embedding_bag(
        places.expand_as(weights).reshape(-1, length),
        values.view(-1, width),
        per_sample_weights=weights.view(-1, length),
        mode="sum",
    )
    return mixed.view(rows, 1, -1, width), None
