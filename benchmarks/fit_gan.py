"""How well and how fast ``fit_gan`` fits: one seed, or with ``--large`` twenty (ten minutes).

Name data sets to run only those: ``python benchmarks/fit_gan.py penguins wine --large``.
The real tables come from scikit-learn and plotnine.
"""

import argparse
import time
import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from plotnine import data as tables
from scipy.spatial import KDTree
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from threadpoolctl import threadpool_limits

import ganeval_numba as ge

FIRST_SEED = 100  # the recipe was tuned on seeds below 20
GRID = ge.GaussianMixture(np.ones(25), np.mgrid[-2:3, -2:3].reshape(2, -1).T, 0.05**2)
LAWS = {"report": ge.report_mixture(), "25-gaussians": GRID}
TABLES = {
    "faithful": tables.faithful,
    "penguins": tables.penguins.filter(regex="_mm$|_g$"),
    "diamonds": tables.diamonds[["carat", "depth", "price", "x", "y"]],
    # The recipe was never tuned on the rest.
    "iris": datasets.load_iris(as_frame=True).data,
    "wine": datasets.load_wine(as_frame=True).data,
    "diabetes": datasets.load_diabetes(as_frame=True, scaled=False).data,
    "mpg": tables.mpg.select_dtypes("number"),
    "txhousing": tables.txhousing[["sales", "volume", "median", "listings", "inventory"]],
}
TARGETS = {"report": 0.2, "faithful": 0.58, "penguins": 0.58, "diamonds": 0.62}


def reverse_kl(fake: np.ndarray, law: ge.GaussianMixture) -> float:
    """Return KL(p_g ‖ p_r) in the plane: the exact cross-entropy less a 1-NN entropy.

    Every stray row pays its full price under the true density. The entropy is that of Kozachenko
    and Leonenko, and ``main`` checks it on the report's GAN, whose density is known.
    """
    gaps = KDTree(fake).query(fake, 2)[0][:, 1]
    entropy = np.log(np.pi * (len(fake) - 1) * gaps**2).mean() + np.euler_gamma
    return float(-law.log_density(fake).mean() - entropy)


def accuracy(real: np.ndarray, fake: np.ndarray) -> float:
    """Return the five-fold accuracy of 15 nearest neighbours, on whitened columns."""
    both = np.concatenate([real, fake]) / real.std(axis=0)
    whitened = PCA(whiten=True, svd_solver="full").fit(both[: len(real)]).transform(both)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    sides = np.arange(len(both)) < len(real)
    return float(cross_val_score(KNeighborsClassifier(15), whitened, sides, cv=folds).mean())


def novelty(train: np.ndarray, test: np.ndarray, fake: np.ndarray) -> float:
    """Return generated rows' mean distance to a training row, over test rows'. Copies give 0."""
    spread = train.std(axis=0)
    search = KDTree(train / spread)
    return float(search.query(fake / spread)[0].mean() / search.query(test / spread)[0].mean())


def timed(work: Callable[[], ge.GAN]) -> tuple[ge.GAN, float]:
    """Return a model, and the CPU seconds that it took."""
    start = time.process_time()
    return work(), time.process_time() - start


def one_fit(name: str, seed: int) -> dict[str, float]:
    """Fit once, and score the model and its prior alone on what ``fit_gan`` never saw."""
    rng = np.random.default_rng(seed)
    if law := LAWS.get(name):
        train = ge.report_dataset() if name == "report" else law.sample(5000, rng)
        test, size, score = law.sample(5000, rng), 100_000, partial(reverse_kl, law=law)
    else:
        rows = rng.permutation(TABLES[name].dropna().to_numpy(float))
        test, train = np.split(rows, [size := min(len(rows) // 3, 5000)])
        score = partial(accuracy, test)
    gan, seconds = timed(partial(ge.fit_gan, train, seed))
    latents = gan.sample_latents(size, rng)
    fake = gan.generate(latents)
    result = {
        "score": score(fake),
        "prior alone": score(gan.scale.decode(latents)),
        "novelty": novelty(train, test, fake[:5000]),
        "seconds": seconds,
        "poor": gan.held_out.poor,
    }
    if law:  # a mode is found if half of its fair share lies within three standard deviations
        result["all modes"] = ((law.mahalanobis(fake) < 3).mean(axis=0) > law.weights / 2).all()
    return result


def main() -> None:
    """Print one line for each data set."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", default=[*LAWS, *TABLES])
    parser.add_argument("--large", action="store_true")
    options = parser.parse_args()
    seeds = range(FIRST_SEED, FIRST_SEED + (20 if options.large else 1))
    warnings.simplefilter("ignore", ge.GanevalWarning)  # poor fits are counted instead
    train_as_reported = partial(ge.train_gan, ge.report_dataset(), rng=1)

    gan = train_as_reported()
    fake, law = gan.sample(100_000), LAWS["report"]
    exact = np.mean(gan.log_density(fake) - law.log_density(fake))
    print(f"The report's GAN: reverse KL {exact:.3f}, estimated as {reverse_kl(fake, law):.3f}")
    for name in options.names:
        runs = pd.DataFrame(one_fit(name, seed) for seed in seeds)
        middle, (_, reference) = runs.median(), timed(train_as_reported)
        line = (
            f"{name}: {'reverse KL' if name in LAWS else 'accuracy'} {middle['score']:.3f} "
            f"(worst {runs['score'].max():.3f}; the prior alone {middle['prior alone']:.3f}), "
            f"novelty {middle['novelty']:.2f}, {middle['seconds']:.1f} s or "
            f"{middle['seconds'] / reference:.1f} × the report's training, "
            f"{runs['poor'].sum()} of {len(runs)} judged poor"
        )
        if name in LAWS:
            line += f", {runs['all modes'].sum()} with all modes"
        if name in TARGETS:
            line += f", {(runs['score'] <= TARGETS[name]).sum()} at most {TARGETS[name]}"
        print(line, flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
