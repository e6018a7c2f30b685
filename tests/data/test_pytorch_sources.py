"""DataLoaders, Datasets, tensors of every kind, and the files of torch.save."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

import ganeval_numba as ge
from ganeval_numba.cli.main import ganeval
from ganeval_numba.inputs import load_samples

torch = pytest.importorskip("torch")
data = torch.utils.data

RNG = np.random.default_rng(0)
ROWS = torch.tensor(RNG.normal(size=(22, 3)), dtype=torch.float32)
IMAGES = torch.tensor(RNG.random((22, 3, 8, 8)), dtype=torch.float32)
LABELS = torch.arange(22) % 3


class Elsewhere(torch.Tensor):
    """Refuses to become an array until it is moved, as a tensor on a GPU does."""

    def __array__(self, *arguments, **options):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def cpu(self):
        return self.as_subclass(torch.Tensor)


class Endless(data.IterableDataset):
    def __iter__(self):
        while True:
            yield from ({"image": x, "label": int(y)} for x, y in zip(IMAGES, LABELS, strict=True))


@pytest.mark.parametrize("values", [ROWS, ROWS[:, 0], IMAGES, IMAGES[:, 0]])
@pytest.mark.parametrize("batch_size", [None, 1, 4, 10])
@pytest.mark.parametrize("labels", [(), (LABELS,)])
def test_a_loader_and_its_dataset_give_the_whole_tensor(values, batch_size, labels):
    dataset = data.TensorDataset(values, *labels)
    samples = load_samples(data.DataLoader(dataset, batch_size) if batch_size else dataset)

    np.testing.assert_array_equal(samples.features, load_samples(values).features)
    np.testing.assert_array_equal(samples.labels, LABELS.numpy() if labels else None)


def test_a_shuffled_loader_keeps_its_own_labels_and_refuses_others():
    loader = data.DataLoader(data.TensorDataset(LABELS[:, None] * 1.0, LABELS), 5, shuffle=True)

    samples = load_samples(loader)
    np.testing.assert_array_equal(samples.features[:, 0], samples.labels)
    with pytest.raises(ge.InputError, match="real_labels would not line up"):
        ge.Evaluator(loader, real_labels=LABELS)


def test_an_endless_dataset_is_cut_at_the_count_with_or_without_a_loader():
    for source in (Endless(), data.DataLoader(Endless(), 5)):
        samples = load_samples(source, n=22)
        np.testing.assert_array_equal(samples.features, load_samples(IMAGES).features)
        np.testing.assert_array_equal(samples.labels, LABELS)


def test_a_loader_of_texts_and_labels():
    loader = data.DataLoader([("a", 0), ("bb", 1), ("ccc", 0)], 2)
    samples = load_samples(loader, extractor=lambda texts: [[len(text)] for text in texts])

    assert (samples.texts, samples.labels.tolist()) == (["a", "bb", "ccc"], [0, 1, 0])


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float8_e4m3fn])
def test_a_narrow_tensor_with_gradients_on_another_device(dtype):
    tensor = ROWS.to(dtype).as_subclass(Elsewhere).requires_grad_()
    expected = ROWS.to(dtype).float().numpy()

    with pytest.raises(TypeError, match="cuda"):
        np.asarray(tensor.detach())
    for source in (tensor, list(tensor), tensor.split(5), iter(tensor.split(5))):
        np.testing.assert_array_equal(load_samples(source).features, expected)
    assert ge.fid(ROWS + 1, tensor) == ge.fid(ROWS.numpy() + 1, expected)


def test_a_generator_of_latents_is_refused_with_the_remedy():
    with pytest.raises(ge.InputError, match="If it takes latents, pass a function"):
        ge.evaluate(ROWS, torch.nn.Linear(2, 3), n=100)


def test_a_distribution_is_sampled():
    samples = load_samples(torch.distributions.Normal(torch.tensor([0.0, 9.0]), 1e-3), n=300)

    assert samples.features == pytest.approx(np.tile([0, 9], (300, 1)), abs=0.01)


def test_each_model_of_a_comparison_may_be_a_loader_but_its_batches_are_not_models():
    loader, options = data.DataLoader(ROWS + 1, 11), {"metrics": "fid", "intervals": False}

    result = ge.compare(ROWS, {"a": loader, "b": lambda n: ROWS[:n] + 2}, n=22, **options)
    assert [card["fid"].value for card in result.cards.values()] == pytest.approx([3, 12])
    with pytest.raises(ge.InputError, match="models must be a list of the models' samples"):
        ge.compare(ROWS, loader, **options)


def test_the_command_line_reads_a_saved_evaluator_and_a_file_of_tensors(tmp_path):
    ge.Evaluator(ROWS).save(real := tmp_path / "real.npz")
    torch.save({"a": ROWS, "b": ROWS + 1}, fake := tmp_path / "fake.pt")
    options = ["--key", "b", "--metrics", "fid", "--json"]

    result = CliRunner().invoke(ganeval, ["score", str(real), str(fake), *options])
    assert json.loads(result.stdout)["metrics"]["fid"]["value"] == pytest.approx(3)


def test_refine_returns_rows_of_a_shuffled_loader_that_suit_the_real_ones():
    real, fake = RNG.normal(size=(400, 1)), torch.tensor(3 * RNG.normal(size=(1200, 1)))
    loader = data.DataLoader(data.TensorDataset(fake), 64, shuffle=True)

    def exact_logits(x):
        return -(x[:, 0] ** 2) * (1 - 1 / 9) / 2

    result = ge.refine(data.DataLoader(real, 64), loader, logits=exact_logits)
    assert np.isin(result.samples, fake).all()
    assert result.samples.std() == pytest.approx(1, abs=0.3)


@pytest.mark.parametrize(
    ("content", "has_labels"),
    [
        (IMAGES.clone().requires_grad_(), False),
        (list(IMAGES.split(5)), False),
        ((IMAGES, LABELS), True),
        ({"images": IMAGES, "labels": LABELS, "step": 7}, True),
    ],
)
def test_files_of_tensors(tmp_path, content, has_labels):
    torch.save(content, tmp_path / "fake.pt")
    samples = load_samples(tmp_path / "fake.pt")

    np.testing.assert_array_equal(samples.features, load_samples(IMAGES).features)
    np.testing.assert_array_equal(samples.labels, LABELS.numpy() if has_labels else None)


def test_no_code_in_a_file_is_run(tmp_path):
    class Payload:
        def __reduce__(self):
            return open, (str(tmp_path / "ran"), "w")

    torch.save({"samples": ROWS, "extra": Payload()}, tmp_path / "fake.pth")

    with pytest.raises(ge.InputError, match="other objects than tensors"):
        load_samples(tmp_path / "fake.pth")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (torch.nn.Linear(3, 3).state_dict(), "Say which holds the samples"),
        (torch.zeros(1).expand(10**6, 10**6), "too large"),
        (7, "holds 7 in place of a tensor"),
    ],
)
def test_files_without_samples_are_refused(tmp_path, content, message):
    torch.save(content, tmp_path / "fake.pt")
    with pytest.raises(ge.InputError, match=message):
        load_samples(tmp_path / "fake.pt")


def test_labels_are_refused_beside_any_sampler_that_shuffles():
    data, rows, labels = torch.utils.data, torch.randn(20, 2), np.arange(20) % 2
    for options in (
        {"sampler": data.DistributedSampler(rows, 1, 0)},
        {"batch_sampler": data.BatchSampler(data.RandomSampler(rows), 8, False)},
    ):
        with pytest.raises(ge.InputError, match="shuffles its samples"):
            ge.Evaluator(data.DataLoader(rows, **options), real_labels=labels)
    in_order = data.DataLoader(rows, 8, sampler=data.DistributedSampler(rows, 1, 0, shuffle=False))
    card = ge.evaluate(in_order, rows, real_labels=labels, metrics="fid", intervals=False)
    np.testing.assert_array_equal(card.samples["real"].labels, labels)
