"""Every kind of source gives every entry point the same rows, and so one number."""

import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge

pytestmark = pytest.mark.filterwarnings("ignore::ganeval_numba.GanevalWarning")

REAL, FAKE, OTHER = np.random.default_rng(0).normal(size=(3, 120, 3)).astype(np.float32)
FAKE *= 2
NAMES = ["a", "b", "c"]


def frame(rows):
    return pd.DataFrame(rows.astype(float), columns=NAMES)


def saved(suffix, write):
    def source(rows, path):
        write(rows, path.with_suffix(suffix))
        return str(path.with_suffix(suffix))

    return source


def loader(rows, _):
    data = pytest.importorskip("torch.utils.data")
    return data.DataLoader(rows.tolist(), batch_size=32, drop_last=True)


SOURCES = {
    "lists": lambda rows, _: rows.tolist(),
    "frame": lambda rows, _: frame(rows),
    "frame with an id": lambda rows, _: frame(rows).assign(id=np.argsort(rows[:, 0])),
    "batches": lambda rows, _: iter(np.split(rows, 4)),
    "samples": lambda rows, _: ge.inputs.load_samples(rows),
    "npy": saved(".npy", lambda rows, path: np.save(path, rows)),
    "csv": saved(".csv", lambda rows, path: frame(rows).to_csv(path, sep=";", decimal=",")),
    "parquet": saved(".parquet", lambda rows, path: frame(rows).to_parquet(path)),
    "tensor": lambda rows, _: pytest.importorskip("torch").from_numpy(rows),
    "loader": loader,
}
QUICK = {"metrics": "fid", "intervals": False, "scale": "none"}
ENTRY_POINTS = {
    "evaluate": lambda real, fake: ge.evaluate(real, fake, **QUICK)["fid"].value,
    "compare": lambda real, fake: (
        ge.compare(real, {"a": fake, "b": OTHER}, **QUICK).cards["a"]["fid"].value
    ),
    "fid": lambda real, fake: ge.fid(real, fake).value,
    "kid": lambda real, fake: ge.kid(real, fake).value,
    "prdc": lambda real, fake: ge.prdc(real, fake).precision,
    "reverse_kl": lambda real, fake: ge.reverse_kl(real, fake, method="knn").value,
    "mmd_test": lambda real, fake: ge.mmd_test(real, fake, permutations=9).statistic,
    "column_shapes": lambda real, fake: ge.metrics.column_shapes(real, fake).value,
    "closest_records": lambda real, fake: ge.metrics.closest_records(real, fake).distances.mean(),
    "audit": lambda real, fake: ge.audit(real, fake, held_out=OTHER).value,
    "refine": lambda real, fake: len(ge.refine(real, fake, logits=inward).indices),
}


def inward(rows):
    return -(np.asarray(rows, float) ** 2).sum(axis=1)


@pytest.mark.parametrize("entry", ENTRY_POINTS)
def test_every_source_gives_one_number(entry, tmp_path):
    call = ENTRY_POINTS[entry]
    expected = call(REAL, FAKE)

    found = {
        kind: call(make(REAL, tmp_path / "real"), make(FAKE, tmp_path / "fake"))
        for kind, make in SOURCES.items()
    }

    assert found == pytest.approx(dict.fromkeys(SOURCES, expected), rel=1e-4)


def test_a_second_argument_with_a_default_is_not_taken_for_the_generator():
    rng = np.random.default_rng(0)

    def sample(n, truncate=False):
        rows = rng.normal(size=(n, 1))
        return rows.clip(-1, 1) if truncate else rows

    result = ge.refine(rng.normal(size=(600, 1)), sample, n=500)

    assert (result.verdict, result.mode_lost) == ("unchanged", False)


def test_a_distribution_serves_as_a_generator_and_as_a_density():
    torch = pytest.importorskip("torch")
    torch.manual_seed(0)
    wide = torch.distributions.MultivariateNormal(torch.zeros(3), 4 * torch.eye(3))

    assert ge.refine(REAL, wide, n=300).samples.std() < 1.6
    exact = -1.5 * np.log(8 * np.pi) - (REAL**2).sum(axis=1).mean() / 8
    assert ge.metrics.average_log_likelihood(REAL, wide.log_prob).value == pytest.approx(exact)
