import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext

import numpy as np
import pytest

import ganeval_numba as ge
from ganeval_numba.companion.experiments import model_cache, trained
from ganeval_numba.companion.runner import arithmetic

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
