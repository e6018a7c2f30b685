import numpy as np
import pandas as pd
import pytest

import ganeval_numba as ge
from ganeval_numba.density.formulas import Formulas


def bodies(seed, error, rows=1000):
    height, weight, age, noise = np.random.default_rng(seed).normal(size=(4, rows))
    table = pd.DataFrame({"height": 1.7 + height / 10, "weight": 75 + 10 * weight, "age": age})
    return table.assign(bmi=table.weight / table.height**2 + error * noise)


def gaussian_kl(ratio):
    return (ratio**2 - 1) / 2 - np.log(ratio)


def test_the_residual_of_a_product_is_its_noise_and_the_volume_is_the_jacobian():
    x = np.random.default_rng(0).normal(size=(2000, 4))
    rows = np.column_stack([x[:, :3], x[:, 0] * x[:, 1] + 0.01 * x[:, 3]])
    formulas = Formulas.learn(rows)
    image, log_volumes = formulas(rows)

    np.testing.assert_array_equal(image[:, :3], rows[:, :3])
    assert np.corrcoef(image[:, 3], x[:, 3])[0, 1] > 0.99
    slopes = (formulas(rows + np.array([0, 0, 0, 1e-3]))[0] - image)[:, 3] / 1e-3
    np.testing.assert_allclose(np.log(slopes), log_volumes, rtol=1e-6)
    assert Formulas.learn(rows[:, ::-1], kept=1).steps == []


@pytest.mark.parametrize("law", ["standard_normal", "standard_cauchy", "standard_exponential"])
def test_independent_columns_have_no_formula(law):
    rows = getattr(np.random.default_rng(0), law)((1000, 6))
    assert Formulas.learn(rows / rows.std(axis=0)).steps == []


@pytest.mark.parametrize("given", [None, ["height", "weight", "age"]])
@pytest.mark.parametrize("ratio", [2, 0.25])
def test_the_kl_sees_how_closely_a_model_keeps_a_formula(ratio, given):
    options = {"given": given} if given else {}
    found = ge.reverse_kl(bodies(0, 0.02), bodies(1, 0.02 * ratio), **options)
    assert 0 < found.interval[0] < gaussian_kl(ratio) < found.interval[1]
    assert found.value == pytest.approx(gaussian_kl(ratio), rel=0.35 if given else 0.15)


def test_an_exact_formula_in_single_precision_is_no_fault():
    real, fake = np.random.default_rng(0).normal(size=(2, 1000, 3))
    real[:, 2], fake[:, 2] = real[:, 0] * real[:, 1], fake[:, 0] * fake[:, 1]
    assert ge.reverse_kl(real, fake.astype(np.float32)).value < 0.05


def test_a_few_wild_rows_make_no_formula():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(400, 4))
    rows[:3] *= 60
    assert Formulas.learn(rows / rows.std(axis=0)).steps == []
