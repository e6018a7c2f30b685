"""Self-BLEU beside a loop over sacreBLEU's sentence score."""

import numpy as np
import sacrebleu
from timing import best_time, report_speedup

from ganeval_numba.datasets.prose import markov_sentences, scipy_articles
from ganeval_numba.metrics import self_bleu


def main() -> None:
    """Time both on 300 generated sentences, and ours on many more."""
    prose = [sentence for article in scipy_articles() for sentence in article.sentences]
    many = markov_sentences(prose, 10_000)
    texts = many[:300]
    metric = sacrebleu.BLEU(effective_order=True)

    def one_by_one() -> float:
        others = (texts[:row] + texts[row + 1 :] for row in range(len(texts)))
        return np.mean([score.score for score in map(metric.sentence_score, texts, others)])

    ours, estimate = best_time(lambda: self_bleu(texts))
    theirs, expected = best_time(one_by_one, repeats=1)
    np.testing.assert_allclose(estimate.value, expected, rtol=1e-12)
    report_speedup("Self-BLEU, 300 sentences", "sacreBLEU", ours, theirs)
    print(f"Self-BLEU, 10,000 sentences: {best_time(lambda: self_bleu(many), repeats=1)[0]:.2g} s")


if __name__ == "__main__":
    main()
