import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import replace

import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.companion.experiments import trained
from ganeval_numba.companion.experiments import trained as model_cache
from ganeval_numba.companion.runner import arithmetic

CONFIG = ge.GANConfig(pretrain_steps=5, steps=20)
DATA = np.random.default_rng(0).random((200, 2))


@pytest.fixture
def trainings(tmp_path, monkeypatch):
    """The seeds that were really trained, with an empty cache in tmp_path."""
    seeds = []

    def counted(data, config, seed, **options):
        seeds.append(seed)
        return ge.train_gan(data, config, seed, **options)

    monkeypatch.setenv("GANEVAL_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(trained, "train_gan", counted)
    return seeds


def test_only_a_new_seed_configuration_or_data_trains_again(trainings):
    first, again = (trained.trained_gan(DATA, CONFIG, 0) for _ in range(2))
    assert trainings == [0]
    np.testing.assert_array_equal(first.sample(9, rng=0), again.sample(9, rng=0))

    trained.trained_gan(DATA, CONFIG, 1)
    trained.trained_gan(DATA, replace(CONFIG, steps=21), 0)
    trained.trained_gan(DATA[::-1], CONFIG, 0)
    assert trainings == [0, 1, 0, 0]


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b"",
        lambda b: b[: len(b) // 2],
        lambda b: b[:999] + bytes(300) + b[1299:],
        lambda b: re.sub(b"(PK\1\2..).", b"\\1\x7f", b, flags=re.DOTALL),
    ],
    ids=["emptied", "truncated", "overwritten", "unknown zip version"],
)
def test_a_damaged_entry_is_rebuilt(trainings, tmp_path, damage):
    expected = trained.trained_gan(DATA, CONFIG, 0).sample(9, rng=0)
    (entry,) = tmp_path.glob("models/*")
    entry.write_bytes(damage(entry.read_bytes()))

    for _ in range(2):
        np.testing.assert_array_equal(trained.trained_gan(DATA, CONFIG, 0).sample(9, 0), expected)
    assert trainings == [0, 0]


def test_an_unwritable_cache_only_warns(trainings, tmp_path):
    (tmp_path / "models").touch()

    with pytest.warns(ge.GanevalWarning, match="not cached"):
        assert trained.trained_gan(DATA, CONFIG, 0).sample(3, rng=0).shape == (3, 2)


def test_the_search_for_a_converged_run_is_bounded(trainings):
    with pytest.raises(ge.InputError, match="None of the seeds 4 to 6"):
        trained.converged_gan(CONFIG, seed=4, max_tries=3)
    assert trainings == [4, 5, 6]


CONFIG = ge.GANConfig(pretrain_steps=5, steps=20)
DATA = np.random.default_rng(0).random((200, 2))


@pytest.fixture(autouse=True)
def empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GANEVAL_CACHE_DIR", str(tmp_path))


def test_a_model_from_other_blas_kernels_is_not_handed_out(monkeypatch, tmp_path):
    for kernels in ("SkylakeX", "Haswell", "Haswell"):
        monkeypatch.setattr(arithmetic, "_blas", lambda kernels=kernels: [("openblas", kernels)])
        trained.trained_gan(DATA, CONFIG, 0)

    assert len(list(tmp_path.glob("models/*"))) == 2


def test_a_second_search_trains_the_next_seed_and_waits_for_the_first(monkeypatch):
    seeds, first_started, second_started = [], threading.Event(), threading.Event()

    def train(data, config, seed, **options):
        seeds.append(seed)
        (second_started if seed else first_started).set()
        assert second_started.wait(60)
        return ge.train_gan(data, config, seed, **options)

    def search():
        with pytest.raises(ge.InputError, match="None of the seeds 0 to 1"):
            trained.converged_gan(CONFIG, max_tries=2)

    monkeypatch.setattr(trained, "train_gan", train)
    monkeypatch.setattr(model_cache, "one_thread", nullcontext)  # threads stand in for processes
    with ThreadPoolExecutor(2) as threads:
        first = threads.submit(search)
        assert first_started.wait(60)
        threads.submit(search).result()
        first.result()

    assert seeds == [0, 1]


def test_searches_that_start_together_never_wait_on_the_same_seed(monkeypatch):
    both_arrived, both_training = threading.Barrier(2, timeout=60), threading.Barrier(2, timeout=60)

    def train(data, config, seed, **options):
        both_training.wait()
        return ge.train_gan(data, config, seed, **options)

    def search(_):
        both_arrived.wait()
        with pytest.raises(ge.InputError, match="None of the seeds 0 to 1"):
            trained.converged_gan(CONFIG, max_tries=2)

    monkeypatch.setattr(trained, "train_gan", train)
    monkeypatch.setattr(trained, "one_thread", nullcontext)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(search, range(2)))
