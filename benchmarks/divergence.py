"""One call of the default divergence estimator, beside one training of the report's GAN."""

from functools import partial

from timing import best_time, report_overhead

import ganeval_numba as ge
from ganeval_numba.datasets.known_pairs import KnownPair, known_pairs

ROWS = 5000


def main() -> None:
    """Time every pair of the bench; in the plane, none may cost more than the training."""
    training, gan = best_time(partial(ge.train_gan, ge.report_dataset(), rng=1), repeats=2)
    ge.reverse_kl(ge.report_dataset(), gan.sample(ROWS))  # loads the compiled kernels
    for pair in [KnownPair("trained GAN", ge.report_mixture(), gan), *known_pairs()]:
        seconds, _ = best_time(partial(ge.reverse_kl, *pair.sample(ROWS)), repeats=1)
        work = f"reverse_kl, {pair.name}, d = {pair.features}"
        if pair.features <= 2:
            report_overhead(work, "training the report's GAN", seconds, training, target=1)
        else:
            print(f"{work}: {seconds:.3g} s", flush=True)


if __name__ == "__main__":
    main()
