"""The reverse KL on the 40 tasks of Czyż et al. (2023), *Beyond Normal*, which have exact answers.

Their package needs an old JAX, so give it an environment of its own and let it draw the samples:

    python -m venv bmi
    bmi/bin/pip install benchmark-mi==0.1.3 jax==0.4.30 jaxlib==0.4.30 "numpy<2"
    bmi/bin/python benchmarks/beyond_normal.py draw tasks.npz
    python benchmarks/beyond_normal.py score tasks.npz

The generated side is a task's joint law, and the real side is the product of its margins. So the
reverse KL is the task's mutual information.
"""

import argparse

import numpy as np

ROWS = 5000
MET, COVERED = 33, 37


def draw(path: str, seed: int) -> None:
    """Save both sides and the truth of every task."""
    import bmi

    arrays = {}
    for name, task in bmi.benchmark.BENCHMARK_TASKS.items():
        x, y = (np.split(np.asarray(each), 3) for each in task.sample(3 * ROWS, seed=seed))
        arrays[f"{name} fake"] = np.hstack([x[0], y[0]])
        arrays[f"{name} real"] = np.hstack([x[1], y[2]])
        arrays[f"{name} truth"] = task.mutual_information
    np.savez(path, **arrays)


def score(path: str) -> None:
    """Print each task's estimate, and how many are within 0.05 nats or 10 %."""
    import ganeval_numba as ge

    met = covered = 0
    with np.load(path) as tasks:
        names = [key.removesuffix(" truth") for key in tasks if key.endswith(" truth")]
        for name in names:
            truth = float(tasks[f"{name} truth"])
            found = ge.reverse_kl(tasks[f"{name} real"], tasks[f"{name} fake"])
            met += (is_met := abs(found.value - truth) <= max(0.05, 0.1 * truth))
            covered += (holds := found.interval[0] <= truth <= found.interval[1])
            marks = f"{'' if is_met else ', MISSED'}{'' if holds else ', NOT COVERED'}"
            print(f"{name}: truth {truth:.2f}, {found:.2f}, {found.status}{marks}", flush=True)
    print(f"Met {met} of {len(names)} (target {MET}); covered {covered} (target {COVERED}).")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("step", choices=["draw", "score"], nargs="?")
    parser.add_argument("path", nargs="?", default="tasks.npz")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_known_args()[0]
    if options.step == "draw":
        draw(options.path, options.seed)
    elif options.step == "score":
        score(options.path)
    else:
        print(__doc__)
