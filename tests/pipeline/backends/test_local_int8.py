import pytest

torch = pytest.importorskip("torch")

from pipeline.backends.base import Prompt  # noqa: E402
from pipeline.backends.local import LocalBackend  # noqa: E402
from pipeline.backends.local_packing import can_pack, pack_for_cpu  # noqa: E402

pytestmark = pytest.mark.skipif(not can_pack("cpu"), reason="needs an x86 CPU")


def linear(width):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(width, 96))
    model.device, model.dtype = torch.device("cpu"), torch.float32
    return model


def error(found, expected):
    return ((found - expected).norm(dim=-1) / expected.norm(dim=-1)).max()


@pytest.mark.parametrize("width", [576, 2048, 33])
def test_products_and_gradients_are_within_a_few_percent(width):
    model, results = linear(width), []
    inputs = torch.randn(2, 3, width) * torch.tensor([[0.1], [1], [1000]])
    for pack in (lambda *_: None, pack_for_cpu):
        pack(model, "int8")
        product = model(given := inputs.clone().requires_grad_())
        product.square().sum().backward()
        results.append((product, given.grad))
    assert all(0 < error(found, exact) < 0.04 for exact, found in zip(*results, strict=True))


def test_one_large_activation_does_not_erase_the_rest():
    """Unrotated, a step would be 200 / 63, and nearly every other input would round to 0."""
    model, inputs = linear(2048), torch.randn(1, 2048)
    inputs[0, 0], model[0].weight.data[:, 0] = 200, 0
    expected = model(inputs)
    pack_for_cpu(model, "int8")
    assert error(model(inputs), expected) < 0.1


def test_a_model_answers_nearly_as_in_float32_and_says_how_it_ran(tiny_model):
    backends = [LocalBackend(str(tiny_model), device="cpu", dtype=d) for d in ("float32", "int8")]
    exact, rounded = (b.read_labels([Prompt("Say A.")], ["A", "B"])[0] for b in backends)
    assert rounded != exact
    # Large random weights magnify the rounding.
    assert rounded.probabilities == pytest.approx(exact.probabilities, rel=0.25)
    assert backends[1].identity()["dtype"] == "int8"
