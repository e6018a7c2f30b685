import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import top_k_accuracy_score

from ganeval_numba import InputError, fid
from ganeval_numba.metrics import class_inception_scores, gan_test, gan_train, per_class_fid


def blobs(n, seed, classes=4, gap=20.0):
    labels = np.arange(n) % classes
    rows = np.random.default_rng(seed).normal(size=(n, classes)) + gap * np.eye(classes)[labels]
    return rows, labels


REAL, LABELS = blobs(200, 0)
FAKE, _ = blobs(200, 1)


def test_accuracy_reaches_the_bayes_rate_of_two_gaussians():
    (real, labels), (fake, _) = (blobs(4000, seed, classes=2, gap=1.0) for seed in (0, 1))
    for metric in (gan_train, gan_test):
        result = metric(real, fake, labels, labels)
        assert result.value == pytest.approx(stats.norm.cdf(0.5**0.5), abs=0.025)
        margin = 1.96 * np.sqrt(result.value * (1 - result.value) / 4000)
        assert result.interval == pytest.approx(
            result.value + np.array([-margin, margin]), abs=5e-4
        )


@pytest.mark.parametrize("kept", [1, 2])
def test_dropped_classes_cost_gan_train_but_not_gan_test(kept):
    arguments = (REAL, FAKE[kept > LABELS], LABELS, LABELS[kept > LABELS])
    train, test = gan_train(*arguments), gan_test(*arguments)
    assert (train.value, test.value) == (kept / 4, 1)
    assert "2, 3, so those real rows all count as wrong" in train.notes[0]
    assert "does not penalise" in test.notes[0]


def test_top_k_with_the_callers_classifier_matches_scikit_learn():
    (real, labels), (fake, _) = (blobs(300, seed, gap=1.0) for seed in (0, 1))
    classifier = LogisticRegression(C=0.1)
    result = gan_train(real, fake, labels, labels, classifier=classifier, top_k=2)
    assert not hasattr(classifier, "coef_")
    scores = classifier.fit(fake, labels).predict_proba(real)
    assert result.value == pytest.approx(top_k_accuracy_score(labels, scores, k=2))


def test_a_feature_that_barely_varies_in_the_fake_does_not_swamp_the_rest():
    real = np.column_stack([REAL, np.random.default_rng(2).normal(size=200)])
    fake = np.column_stack([FAKE, 1e-9 * LABELS])
    assert gan_train(real, fake, LABELS, LABELS).value == 1


def test_per_class_fid_sees_swapped_labels_that_fid_cannot():
    names = np.array(["ant", "bee", "cat", "dog"])
    swapped = names[[1, 0, 2, 3]][LABELS]
    shifted = REAL - 20 * np.eye(4)[LABELS]
    shifted[:] = np.repeat(shifted[::4], 4, axis=0)  # every class has the same scatter
    rows = shifted + 20 * np.eye(4)[LABELS]
    result = per_class_fid(rows, rows, names[LABELS], swapped)
    assert fid(rows, rows).value == pytest.approx(0, abs=1e-9)
    values = {name: score.value for name, score in result.by_class.items()}
    assert values == pytest.approx({"ant": 800, "bee": 800, "cat": 0, "dog": 0}, abs=1e-8)
    assert result.mean.value == pytest.approx(400)


def test_per_class_fid_names_what_it_leaves_out():
    result = per_class_fid(REAL, FAKE[:6], LABELS, LABELS[:6])
    assert list(result.by_class) == [0, 1]
    assert "class 2, 3" in str(result)
    assert "2 rows for 4 features" in str(result)


def test_ignoring_the_label_moves_the_score_from_between_to_within():
    probabilities = np.eye(4)[LABELS]
    obeys = class_inception_scores(probabilities, LABELS)
    ignores = class_inception_scores(probabilities, np.arange(200) // 20)
    assert (obeys.between.value, obeys.within.value) == pytest.approx((4, 1))
    assert (ignores.between.value, ignores.within.value) == pytest.approx((1, 4))


@given(seed=st.integers(0, 1000), rows=st.integers(2, 60))
def test_the_factors_multiply_to_the_inception_score(seed, rows):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.full(5, 0.2), rows)
    result = class_inception_scores(probabilities, rng.integers(3, size=rows))
    whole = np.exp(stats.entropy(probabilities, probabilities.mean(axis=0), axis=1).mean())
    assert result.between.value * result.within.value == pytest.approx(whole)
    for factor in (result.between, result.within):
        assert 1 <= factor.interval[0] <= factor.value <= factor.interval[1]


@pytest.mark.slow
@pytest.mark.parametrize("obedience", [0.0, 3.0, 8.0, 14.0])
def test_the_factors_intervals_cover_their_limits(obedience):
    rng = np.random.default_rng(0)

    def scores(n):
        labels = rng.integers(10, size=n)
        logits = 2 * rng.normal(size=(n, 10)) + obedience * np.eye(10)[labels]
        return class_inception_scores(special.softmax(logits, axis=1), labels)

    limit, runs = scores(400_000), [scores(500) for _ in range(300)]
    for name in ("between", "within"):
        truth = getattr(limit, name).value
        low, high = np.transpose([getattr(run, name).interval for run in runs])
        assert np.mean((low <= truth) & (truth <= high)) > 0.92


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gan_train(REAL, FAKE, LABELS, LABELS + 10), "share no class"),
        (lambda: gan_train(REAL, FAKE, LABELS, LABELS[:5]), "fake_labels must hold 200"),
        (lambda: gan_train(REAL, FAKE, LABELS, np.arange(200)), "not identifiers"),
        (lambda: gan_test(REAL, FAKE, LABELS, LABELS, top_k=5), "top_k must be at most 4"),
        (lambda: gan_test(REAL, FAKE, LABELS, LABELS, classifier="svm"), "scikit-learn"),
        (lambda: gan_test(REAL, FAKE, LABELS, LABELS, classifier=LinearRegression()), "classifier"),
        (lambda: per_class_fid(REAL, FAKE[:4], LABELS, LABELS[:4]), "No class has two rows"),
        (lambda: class_inception_scores(REAL, LABELS), "probabilities"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_classifiers_class_is_refused_in_place_of_an_instance():
    rows, labels = np.eye(4), [0, 0, 1, 1]
    with pytest.raises(InputError, match="classifier instance"):
        gan_train(rows, rows, labels, labels, classifier=LogisticRegression)
