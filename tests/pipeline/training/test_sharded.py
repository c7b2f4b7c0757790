"""FSDP on two CPU processes, each of which runs this file, trains what one process does."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from safetensors.torch import load_file  # noqa: E402
from torch.distributed.fsdp import FSDPModule  # noqa: E402
from transformers import AutoTokenizer, BertConfig, BertModel  # noqa: E402

from pipeline.backends.base import Decoding, Prompt  # noqa: E402
from pipeline.core import processes  # noqa: E402
from pipeline.core.files import read_rows  # noqa: E402
from pipeline.methods.linguistic.correctness import CorrectnessModel  # noqa: E402
from pipeline.training import ppo, sft  # noqa: E402
from pipeline.training.learner import Target  # noqa: E402
from pipeline.training.settings import PPO, FineTuning, Schedule  # noqa: E402
from pipeline.training.tunable import Origin  # noqa: E402

PAIRS = [(Prompt("a"), "One."), (Prompt("bbb"), "Two."), (Prompt("cc"), "Three.")]
STAGES = ("sft", "encoder", "ppo", "whole")


def train(model, encoder, out):
    """A decoder, an encoder and a decoder again, as in a run. Odd sizes leave a process idle."""
    lora = FineTuning(epochs=2, batch_size=3, micro_batch=1, lora_rank=2, learning_rate=0.01)
    sft.fine_tune(PAIRS, lora, Origin(model, "cpu"), Target(out / "sft"))

    torch.manual_seed(0)
    verdicts = [(("Who?", "Ann"), True), (("Who?", "Bo"), False), (("Why?", "So"), True)]
    CorrectnessModel(encoder, "cpu").learn(verdicts, Schedule(epochs=2), Target(out / "encoder"))

    task = ppo.Task(
        [prompt for prompt, _ in PAIRS],
        Decoding(max_tokens=3),
        lambda replies: [sum(map(str.islower, text)) for _, text in replies],
        lambda _: {"cost": 0},  # Of equals, the last step is kept.
        "cost",
    )
    settings = PPO(steps=3, queries=3, learning_rate=0.003, critic_learning_rate=0.01)
    ppo.reinforce(task, settings, lora, Origin(model, "cpu", out / "sft"), Target(out / "ppo"))
    whole = FineTuning(lora_rank=None, gradient_checkpointing=True)
    ppo.reinforce(task, settings, whole, Origin(model, "cpu"), Target(out / "whole"))


def train_sharded(*folders):
    from accelerate import DistributedType, FullyShardedDataParallelPlugin, PartialState

    # Accelerate chooses FSDP on GPUs only. The plugin reads what `accelerate launch` would set.
    accelerator = processes.accelerator()
    PartialState().distributed_type = accelerator.state.distributed_type = DistributedType.FSDP
    accelerator.state.fsdp_plugin = FullyShardedDataParallelPlugin()
    prepare, parts = accelerator.prepare, []

    def report(*given):
        prepared = prepare(*given)
        parts.append(sum(isinstance(part, FSDPModule) for part in prepared[0].modules()))
        return prepared

    accelerator.prepare = report
    train(*map(Path, folders))
    if processes.rank() == 0:
        print(parts)
    torch.distributed.destroy_process_group()


@pytest.mark.slow
def test_sharding_changes_no_result(tiny_model, tmp_path):
    encoder, one, two = (tmp_path / name for name in ("encoder", "one", "two"))
    AutoTokenizer.from_pretrained(tiny_model).save_pretrained(encoder)
    sizes = {"hidden_size": 32, "intermediate_size": 64, "num_attention_heads": 4}
    BertModel(BertConfig(vocab_size=97, num_hidden_layers=3, **sizes)).save_pretrained(encoder)
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    launch += ["--master-addr=127.0.0.1", f"--master-port={port}"]
    result = subprocess.run(
        [*launch, __file__, tiny_model, encoder, two],
        capture_output=True,
        text=True,
        timeout=600,
        env=os.environ
        | {"CUDA_VISIBLE_DEVICES": "", "FSDP_VERSION": "2"}
        | {"FSDP_AUTO_WRAP_POLICY": "TRANSFORMER_BASED_WRAP"}
        | {"FSDP_CPU_RAM_EFFICIENT_LOADING": "true", "FSDP_RESHARD_AFTER_FORWARD": "true"},
    )
    assert result.returncode == 0, result.stderr

    train(tiny_model, encoder, one)
    for stage in STAGES:
        alone, shared = (read_rows(run / stage / "history.jsonl") for run in (one, two))
        assert shared == [pytest.approx(row, rel=1e-2, abs=1e-3) for row in alone], stage
        weights = (load_file(next((run / stage).glob("*.safetensors"))) for run in (one, two))
        torch.testing.assert_close(*weights, atol=2e-3, rtol=0)
    steps = read_rows(two / "ppo/history.jsonl")
    assert steps[1]["kl"] == pytest.approx(0, abs=1e-4)  # The reference is the start's adapter.
    assert abs(steps[3]["kl"]) > 1e-3
    # The root, and each of the decoder's two layers or the encoder's three and its embeddings.
    assert result.stdout.splitlines()[-1] == "[3, 5, 3, 3]"


if __name__ == "__main__":
    train_sharded(*sys.argv[1:])
