import copy

import numpy as np
import pytest
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.data.extractors.hugging_face import describe_extractor
from ganeval_numba.inputs import load_extractor, load_samples

torch = pytest.importorskip("torch", reason="needs the vision extra")
nn = torch.nn

IMAGES = np.random.default_rng(0).integers(256, size=(40, 6, 6, 3), dtype=np.uint8)
TENSOR = torch.from_numpy(IMAGES).permute(0, 3, 1, 2) / 255


def network(channels=3):
    with torch.random.fork_rng():
        torch.manual_seed(0)
        layers = nn.Conv2d(channels, 2, 5), nn.BatchNorm2d(2), nn.Dropout(0.5), nn.Flatten()
    return nn.Sequential(*layers)


def by_hand(module, images=TENSOR):
    return copy.deepcopy(module).eval()(images).detach().double().numpy()


def modes(module):
    return [layer.training for layer in module.modules()]


def test_a_module_is_evaluated_and_left_as_it_was_found():
    module = network()
    module[2].eval()
    before, found, gradients = copy.deepcopy(module.state_dict()), modes(module), []
    module.register_forward_hook(lambda *_: gradients.append(torch.is_grad_enabled()))
    samples = load_samples(IMAGES, extractor=module)
    assert set(gradients) == {False}
    np.testing.assert_allclose(samples.features, by_hand(module), atol=1e-6)
    assert modes(module) == found
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)
    assert all(each.requires_grad and each.grad is None for each in module.parameters())

    with pytest.raises(ge.InputError, match=r"failed on a tensor of shape \(32, 3, 2, 2\)"):
        load_samples(IMAGES[:, :2, :2], extractor=module)
    assert modes(module) == found


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float64, 1e-6), (torch.bfloat16, 0.02)])
def test_a_module_keeps_its_precision(dtype, tolerance):
    module = network().to(dtype)
    features = load_extractor(module)(IMAGES)
    np.testing.assert_allclose(features, by_hand(module, TENSOR.to(dtype)), atol=tolerance)
    assert module[0].weight.dtype == dtype


def test_a_loop_s_mixed_precision_does_not_reach_the_module():
    extractor = load_extractor(network())
    with torch.autocast("cpu", dtype=torch.bfloat16):
        inside = extractor(IMAGES)
    np.testing.assert_array_equal(inside, extractor(IMAGES))


def test_a_module_gets_the_range_and_channels_that_it_expects():
    signed = load_extractor(nn.Flatten(), input_range=(-1, 1))
    np.testing.assert_allclose(signed(IMAGES), (2 * TENSOR - 1).flatten(1), atol=1e-6)
    assert "Flatten in evaluation mode" in describe_extractor(signed.name)
    assert "RGB from -1 to 1" in describe_extractor(signed.name)
    grey = np.stack([Image.fromarray(image).convert("L") for image in IMAGES])
    flat = load_extractor(nn.Flatten(), channels=1)
    np.testing.assert_allclose(255 * flat(IMAGES), grey.reshape(40, -1), atol=0.51)
    expected = by_hand(network(1), torch.from_numpy(grey)[:, None] / 255)
    np.testing.assert_allclose(load_extractor(network(1))(grey), expected, atol=1e-6)


CHANGES = {
    "in place": lambda module: module[0].weight.detach().mul_(2),
    "through data": lambda module: module[0].weight.data.neg_(),
    "by training mode": lambda module: module(TENSOR),
}


@pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
def test_changed_weights_never_meet_earlier_features(change, tmp_path, monkeypatch):
    monkeypatch.setenv("GANEVAL_CACHE_DIR", str(tmp_path))
    np.save(file := tmp_path / "images.npy", IMAGES)
    module = network()
    held = load_extractor(module, name="mine")
    earlier = load_samples(file, extractor=held)
    assert len(list(tmp_path.glob("features/*"))) == 1
    evaluator = ge.Evaluator(IMAGES, metrics=["fid"], intervals=False, extractor=module)
    change(module)
    for stale in (lambda: load_samples(file, extractor=held), lambda: evaluator.score(IMAGES)):
        with pytest.raises(ge.InputError, match="have changed"):
            stale()
    later = load_samples(file, extractor=load_extractor(module, name="mine"))
    np.testing.assert_allclose(later.features, by_hand(module), atol=1e-5)
    with pytest.raises(ge.InputError, match="different extractors"):
        ge.fid(earlier, later)


def test_a_copy_counts_as_the_same_extractor():
    assert load_extractor(network()).fingerprint == load_extractor(network().eval()).fingerprint


class Returning(nn.Module):
    def __init__(self, output):
        super().__init__()
        self.output = output

    def forward(self, given):
        return self.output(given)


def test_a_module_stuck_in_training_mode_is_refused_and_keeps_its_statistics():
    layer = nn.BatchNorm1d(3)
    stuck = Returning(
        lambda x: nn.functional.batch_norm(
            x.mean(dim=(2, 3)), layer.running_mean, layer.running_var, training=True
        )
    )
    stuck.layer = layer
    with pytest.raises(ge.InputError, match="on the rest of the batch"):
        load_samples(IMAGES, extractor=stuck)
    assert layer.running_mean.tolist() == [0, 0, 0]


def test_a_module_may_give_probabilities_or_take_texts():
    pair = Returning(lambda x: (x.flatten(1), x[:, :, 0, 0].softmax(1)))
    probabilities = load_samples(IMAGES, extractor=pair).probabilities
    np.testing.assert_allclose(probabilities, TENSOR[:, :, 0, 0].softmax(1), atol=1e-6)
    lengths = Returning(lambda texts: torch.tensor(list(map(len, texts))))
    assert load_extractor(lengths)(["a", "abc"]).tolist() == [[1], [3]]


@pytest.mark.parametrize(
    ("module", "options", "message"),
    [
        (Returning(lambda x: {"features": x}), {}, "dict of several things"),
        (Returning(lambda x: (x, x, x)), {}, "tuple of several things"),
        (nn.LazyLinear(2), {}, "without values"),
        (Returning(nn.functional.dropout), {}, "depend on chance"),
        (Returning(lambda x: (x.mean(dim=(1, 2, 3)), x.flatten(1))), {}, "not class probabilities"),
        (Returning(lambda x: [x, x, x]), {}, "list of several things"),
        (nn.Flatten(), {"channels": 2}, "channels"),
        ("pixels", {"input_range": (-1, 1)}, "only to a PyTorch module"),
    ],
)
def test_an_unsuitable_module_is_refused(module, options, message):
    with pytest.raises(ge.InputError, match=message):
        load_extractor(module, **options)(IMAGES)


def test_what_only_resembles_a_module_is_told_what_to_pass():
    module = network()
    for function in (module.forward, lambda batch: module(batch), lambda batch: torch.relu(batch)):
        with pytest.raises(ge.InputError, match=r"wants a tensor.*pass the module itself"):
            load_samples(IMAGES, extractor=function)
    with pytest.raises(ge.InputError, match=r"is the class Flatten. Build the module"):
        load_extractor(nn.Flatten)
    with pytest.raises(AttributeError, match="maen"):
        load_samples(IMAGES, extractor=lambda batch: batch.maen())


def test_a_module_that_takes_bytes_is_told_how_to_get_them():
    class Colours(nn.Module):
        def forward(self, batch):
            return torch.from_numpy(batch).double().mean((1, 2))

    with pytest.raises(ge.InputError, match=r"pass module\.forward"):
        load_samples(IMAGES, extractor=Colours())
    features = load_samples(IMAGES, extractor=Colours().forward).features
    np.testing.assert_allclose(features, IMAGES.mean(axis=(1, 2)), rtol=1e-6)
