import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.signal import lfilter
from sklearn.datasets import load_iris

import ganeval_numba as ge
from ganeval_numba.cli.main import ganeval
from ganeval_numba.data.chains import independent_stride, is_serial

R = np.random.default_rng
REAL = R(99).normal(size=(400, 2))


def autoregressive(rng, rows=4000, features=2, rho=0.9):
    noise = rng.normal(size=(200 + rows, features))
    return lfilter([np.sqrt(1 - rho**2)], [1, -rho], noise, axis=0)[200:]


def metropolis(rng, rows=2000, width=2.0):
    proposals = width * rng.normal(size=(rows + 100, 2))
    log_ratios = -np.sum(proposals**2, axis=1) / 2 * (1 - width**-2)
    return proposals[ge.metropolis_hastings(log_ratios, rng=rng).indices][100:]


def in_classes(rng, rows, features, classes, apart):
    means = apart * rng.normal(size=(classes, features))
    return means[np.sort(rng.integers(classes, size=rows))] + rng.normal(size=(rows, features))


def sorted_by(key, rng, decimals=9):
    rows = (rng.normal(size=(1000, 3)) @ rng.normal(size=(3, 3))).round(decimals)
    return rows[np.argsort(key(rows))]


CHAINS = {
    "short": lambda rng: autoregressive(rng, 500),
    "weak": lambda rng: autoregressive(rng, 1000, rho=0.3),
    "one slow column": lambda rng: np.c_[rng.normal(size=(1000, 30)), autoregressive(rng, 1000, 1)],
    "rare repeats": lambda rng: metropolis(rng, width=1.03),
    "sticky modes": lambda rng: 9 * (np.cumsum(rng.random((3000, 1)) < 0.03, 0) % 2) + REAL[0],
}
SORTED = {
    "not at all": lambda rng: rng.normal(size=(1000, 3)),
    "two classes": lambda rng: in_classes(rng, 2000, 2, 2, 30),
    "small classes": lambda rng: in_classes(rng, 300, 8, 10, 3),
    "overlapping classes": lambda rng: in_classes(rng, 3000, 2, 10, 0.5),
    "many classes": lambda rng: in_classes(rng, 3000, 20, 60, 2),
    "tied classes": lambda rng: in_classes(rng, 1000, 2, 10, 2).round(),
    "classes in turn": lambda rng: np.arange(1000)[:, None] % 10 + rng.normal(size=(1000, 2)),
    "a column": lambda rng: sorted_by(lambda rows: -rows[:, 1], rng),
    "a tied column": lambda rng: sorted_by(lambda rows: rows[:, 1], rng, 0),
    "irises": lambda rng: load_iris().data,
}


@pytest.mark.parametrize("kind", [*CHAINS, *SORTED])
@pytest.mark.parametrize("is_declared", [False, True])
def test_chains_are_told_from_sorted_rows(kind, is_declared):
    found = [is_serial((CHAINS | SORTED)[kind](R(n)), is_declared=is_declared) for n in range(3)]
    assert found == 3 * [kind in CHAINS]


@pytest.mark.parametrize("rho", [0.5, 0.9])
def test_the_stride_is_about_twice_the_autocorrelation_time(rho):
    stride = independent_stride(autoregressive(R(0), 50_000, rho=rho))
    assert 0.9 < stride / (2 * (1 + rho) / (1 - rho)) < 1.3


def test_a_chain_is_thinned_unless_it_is_said_to_be_none():
    chain = autoregressive(R(0)) + 1
    plain, *thinned = (
        ge.evaluate(REAL, chain, metrics="kid", chain=c) for c in (False, None, True)
    )
    assert plain.samples["fake"].rows == 4000
    for card in thinned:
        assert 50 < card.samples["fake"].rows < 150
        assert card.diagnosis[0].fault == "shifted"


def test_a_sorted_table_loses_nothing_and_a_chain_of_mixed_rows_is_thinned():
    def table(values):
        frame = pd.DataFrame(values, columns=["x", "y"])
        kinds = pd.cut(frame.x, [-9, -0.5, 0.5, 9], labels=list("cab"))
        return frame.assign(kind=kinds.astype(str), y=frame.y.where(frame.y < 2))

    def card(fake, chain):
        return ge.evaluate(table(REAL), fake, metrics="kid", floors=False, chain=chain)

    by_class = table(R(0).normal(size=(300, 2))).sort_values("kind")
    assert card(by_class, True)["kid"] == card(by_class, False)["kid"]
    assert card(by_class, None).samples["fake"].rows == 300
    assert card(table(autoregressive(R(0))), True).samples["fake"].rows < 150


DIRECT_CALLS = [ge.mmd_test, ge.metrics.energy_test, ge.two_sample_test]
DIRECT_CALLS += [ge.reverse_kl, ge.forward_kl, ge.js_divergence]


@pytest.mark.parametrize("function", DIRECT_CALLS)
def test_a_direct_call_notes_an_undeclared_chain_but_not_sorted_or_repeated_rows(function):
    options = {"permutations": 9} if "test" in function.__name__ else {"method": "knn"}

    def is_noted(fake):
        return "looks like a Markov chain" in str(function(REAL, fake, **options))

    assert is_noted(autoregressive(R(0), 3000))
    assert not is_noted(in_classes(R(0), 500, 2, 5, 3))
    assert not is_noted(R(0).normal(size=(250, 2)).repeat(2, axis=0))


@pytest.mark.parametrize("function", DIRECT_CALLS)
def test_a_direct_call_takes_several_chains(function):
    chains = autoregressive(R(0), rho=0.8).reshape(4, 1000, 2)
    options = {} if "test" in function.__name__ else {"method": "knn"}
    result = function(REAL, chains, chain=True, **options)
    assert "of its 4,000" in str(result)


def test_chains_with_swapped_axes_or_too_few_draws_are_refused():
    chains = autoregressive(R(0)).reshape(4, 1000, 2)
    with pytest.raises(ge.InputError, match="swap the first two axes"):
        ge.mmd_test(REAL, chains.swapaxes(0, 1), chain=True)
    with pytest.raises(ge.InputError, match="draw more"):
        ge.reverse_kl(REAL, chains[0], chain=True)


@pytest.mark.parametrize("command", [["score"], ["compare"]])
def test_the_command_line_reads_three_axes_as_chains(command, tmp_path):
    arrays = [REAL[:, :1], *(autoregressive(R(n), 4000, 1).reshape(4, 1000, 1) for n in (0, 1))]
    paths = [str(tmp_path / f"{n}.npy") for n in range(2 + (command == ["compare"]))]
    for path, array in zip(paths, arrays, strict=False):
        np.save(path, array)
    options = ["--chain", "--metrics", "kid", "--no-intervals", "--json"]
    output = CliRunner().invoke(ganeval, [*command, *paths, *options]).stdout
    assert "is a Markov chain" in json.dumps(json.loads(output))


@pytest.mark.slow
@pytest.mark.parametrize("sampler", [autoregressive, metropolis])
def test_a_correct_chain_is_rejected_no_more_often_than_the_level(sampler):
    pairs = [(rng.normal(size=(200, 2)), sampler(rng, 2000)) for rng in R(0).spawn(150)]
    pvalues = [ge.two_sample_test(*pair, chain=True, permutations=99).pvalue for pair in pairs]
    assert np.mean(np.array(pvalues) <= 0.05) < 0.1


def test_a_synthesiser_that_faintly_echoes_its_last_row_keeps_all_its_rows():
    real, fake = (
        pd.DataFrame(rows, columns=["x", "y"]).assign(kind=R(0).choice(["a", "b"], len(rows)))
        for rows in (REAL, autoregressive(R(0), rho=0.3))
    )
    assert ge.evaluate(real, fake, metrics="fid", intervals=False).samples["fake"].rows == 4000
