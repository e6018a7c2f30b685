"""What both streamed samplers promise about the callables they are given."""

import numpy as np
import pytest

from ganeval_numba import InputError
from ganeval_numba.sampling import discriminator_rejection_sample, mh_gan_sample


@pytest.fixture(params=["drs", "mh_gan"])
def run(request):
    def run_sampler(sample, logits, real):
        if request.param == "drs":
            return discriminator_rejection_sample(sample, logits, 40, burn_in=50, batch_size=40)
        return mh_gan_sample(sample, logits, real, 40, steps=20, batch_size=40)

    return run_sampler


def normal(n, rng):
    return rng.normal(size=n)


def test_images_keep_their_shape_and_type(run):
    def images(n, rng):
        return rng.integers(256, size=(n, 4, 4, 3), dtype=np.uint8)

    result = run(images, lambda x: x[:, 0, 0, :1] / 100, images(5, np.random.default_rng(0)))
    assert (result.samples.shape, result.samples.dtype) == ((40, 4, 4, 3), np.uint8)
    np.testing.assert_array_equal(result.logits, result.samples[:, 0, 0, 0] / 100)


def test_text_is_not_cut_to_the_length_of_the_first_batch(run):
    words = iter(["a"] + ["longer"] * 99)
    result = run(lambda n, rng: [next(words)] * n, lambda x: np.zeros(len(x)), ["real"])
    assert set(result.samples) == {"longer"}


def test_a_generator_may_reuse_its_buffer(run):
    buffer = np.empty(40)
    result = run(lambda n, rng: rng.random(out=buffer[:n]), lambda x: x, [0.5])
    np.testing.assert_array_equal(result.samples, result.logits)
    assert len(set(result.samples)) == 40


@pytest.mark.parametrize(
    ("sample", "logits", "message"),
    [
        (normal, lambda x: np.full(len(x), np.nan), r"logits\(x\) holds nan"),
        (normal, lambda x: np.full(len(x), np.inf), r"logits\(x\) holds inf"),
        (normal, lambda x: np.zeros((len(x), 2)), "must hold one number per row"),
        (normal, lambda x: np.zeros(77), r"logits\(x\) has 77 values where 40"),
        (lambda n, rng: np.zeros((2, n)), np.sin, "returned 2 samples when it was asked for 40"),
        (lambda n, rng: normal(n, np.random.default_rng(0)), np.sin, "same samples twice"),
        (lambda n, rng: None, np.sin, "in place of a batch of samples"),
        (np.zeros(40), np.sin, r"sample\(n, rng\) must be a function, not ndarray"),
    ],
)
def test_a_callable_that_breaks_the_contract_is_named(run, sample, logits, message):
    with pytest.raises(InputError, match=message):
        run(sample, logits, [0.0])


@pytest.mark.slow
def test_tensors_reach_logits_as_tensors(run):
    torch = pytest.importorskip("torch", reason="needs PyTorch")
    weights = torch.ones(2, 1, requires_grad=True)

    def sample(n, rng):
        return torch.from_numpy(rng.random((n, 2), dtype=np.float32)) * weights.T

    result = run(sample, lambda x: torch.matmul(x, weights), torch.zeros(7, 2))
    np.testing.assert_allclose(result.logits, result.samples.sum(axis=1), rtol=1e-6)
