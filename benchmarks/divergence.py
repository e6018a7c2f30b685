"""What the reverse KL costs: beside one training of the report's GAN, and on the default card."""

from functools import partial
from statistics import median

from timing import best_time, report_overhead

import ganeval_numba as ge
from ganeval_numba.datasets.known_pairs import KnownPair, known_pairs

ROWS = 5000


def main() -> None:
    """Time every pair of the bench; in the plane, none may cost more than the training."""
    training, gan = best_time(partial(ge.train_gan, ge.report_dataset(), rng=1), repeats=2)
    others = list(ge.evaluate(ge.report_dataset(), gan.sample(ROWS)))[1:]  # loads the kernels
    ratios = []
    for pair in [KnownPair("trained GAN", ge.report_mixture(), gan), *known_pairs()]:
        samples = pair.sample(ROWS)
        seconds, _ = best_time(partial(ge.reverse_kl, *samples), repeats=1)
        work = f"reverse_kl, {pair.name}, d = {pair.features}"
        if pair.features <= 2:
            report_overhead(work, "training the report's GAN", seconds, training, target=1)
        card, _ = best_time(partial(ge.evaluate, *samples), repeats=1)
        without, _ = best_time(partial(ge.evaluate, *samples, metrics=others), repeats=1)
        ratios.append(card / without)
        report_overhead(f"card with {work}", "without", card, without, target=3)
    print(f"The card takes {median(ratios):.2f} × as long on the median pair (target 1.5 ×).")


if __name__ == "__main__":
    main()
