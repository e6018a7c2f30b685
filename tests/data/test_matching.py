import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.inputs import load_samples, write_statistics
from ganeval_numba.metrics import Moments

RNG = np.random.default_rng(0)
REAL, FAKE, TRAIN = (
    pd.DataFrame(RNG.normal([0, 10, 50], [1, 2, 3], (120, 3)), columns=list("abc")) for _ in "123"
)
SHUFFLED = FAKE[["c", "a", "b"]].rename(columns={"a": "A"})


@pytest.fixture(params=["frame", "samples", "moments", "moments of samples", "file"])
def form(request, tmp_path_factory):
    def saved(frame):
        path = tmp_path_factory.mktemp("statistics") / "a.npz"
        write_statistics(frame, path)
        return load_samples(path)

    return {
        "frame": lambda frame: frame,
        "samples": load_samples,
        "moments": Moments.of,
        "moments of samples": lambda frame: Moments.of(load_samples(frame)),
        "file": saved,
    }[request.param]


def test_fid_matches_any_two_forms_by_name(form):
    expected = pytest.approx(ge.fid(REAL.to_numpy(), FAKE.to_numpy()).value)
    for real, fake in (
        (form(REAL), SHUFFLED),
        (REAL, form(SHUFFLED)),
        (form(REAL), form(SHUFFLED)),
    ):
        assert ge.fid(real, fake).value == expected
        assert (
            ge.evaluate(real, fake, metrics="fid", intervals=False, scale="none")["fid"].value
            == expected
        )
    with pytest.raises(ge.InputError, match=r"has \['a'\]"):
        ge.fid(form(REAL), form(FAKE.rename(columns={"a": "z"})))


@pytest.mark.parametrize("metric", [ge.kid, ge.metrics.sliced_wasserstein, ge.metrics.authenticity])
def test_other_metrics_match_by_name(metric):
    expected = metric(REAL.to_numpy(), FAKE.to_numpy()).value
    assert metric(load_samples(REAL), load_samples(SHUFFLED)).value == expected
    assert metric(REAL, load_samples(SHUFFLED)).value == expected


def test_three_sets_agree_although_the_first_names_no_columns():
    expected = ge.metrics.data_copying(*(side.to_numpy() for side in (TRAIN, REAL, FAKE)))
    assert ge.metrics.data_copying(TRAIN.to_numpy(), REAL, SHUFFLED) == expected


def test_a_density_matches_its_points_by_name():
    density = ge.GaussianKDE(load_samples(REAL))
    np.testing.assert_array_equal(density.logpdf(SHUFFLED), density.logpdf(FAKE.to_numpy()))


@pytest.mark.parametrize("wrap", [lambda samples: samples, Moments.of])
def test_direct_calls_check_the_extractor(wrap):
    images = RNG.integers(0, 256, size=(6, 8, 8, 3), dtype=np.uint8)
    pixels = load_samples(images, extractor="pixels:2")
    other = load_samples(images, extractor=lambda batch: batch[:, 0, :4].reshape(-1, 12))
    with pytest.raises(ge.InputError, match="different extractors"):
        ge.fid(wrap(pixels), wrap(other))


def test_a_column_that_counts_on_is_refused_unless_it_is_declared():
    real = REAL.assign(year=np.arange(1900, 2020))[["year", "a"]]
    fake = real.assign(year=real["year"] + 1000)
    with pytest.raises(ge.InputError, match="'year' numbers the rows"):
        ge.evaluate(real, fake)
    options = {"intervals": False, "scale": "none", "types": {"year": "number"}}
    assert ge.evaluate(real, fake, metrics="fid", **options)["fid"].value == pytest.approx(1e6)


def test_a_stock_heading_is_an_index_in_every_call():
    real, fake = REAL.assign(id=range(120)), FAKE.assign(id=range(500, 620))
    with pytest.warns(ge.GanevalWarning, match="'id' numbers or names the rows.*load_samples"):
        direct = ge.fid(real, fake).value
    card = ge.evaluate(real, fake, metrics="fid", intervals=False, scale="none")
    assert card["fid"].value == direct == ge.fid(REAL, FAKE).value
    assert load_samples(real, keep_index=True, ignore=None).width == 4
