import pandas as pd

import ganeval_numba as ge
from ganeval_numba.companion.experiments import replication
from ganeval_numba.companion.experiments.trained import ConvergedRun


def test_later_seeds_make_up_two_converged_runs(monkeypatch):
    def run(seed, converged=True):
        setting = {"initialisation": "truncated_normal", "pretrained": True}
        return setting | {"seed": seed, "converged": converged}

    monkeypatch.setattr(
        replication, "converged_gan", lambda _, seed: ConvergedRun(None, seed + 4, 5)
    )
    monkeypatch.setattr(replication, "_train_and_measure", lambda _, task: run(task[1]))

    def usable_seeds(*converged):
        runs = pd.DataFrame(run(*each) for each in enumerate(converged))
        return list(replication.usable_runs(runs, ge.GANConfig())["seed"])

    assert usable_seeds(False, False) == [6, 11]
    assert usable_seeds(True, False) == [0, 6]
    assert usable_seeds(True, False, True) == [0, 2]
