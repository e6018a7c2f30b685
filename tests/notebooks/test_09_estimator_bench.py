import math

import pytest


@pytest.mark.slow
def test_the_bench_marks_estimates_against_true_values(run_notebook):
    numbers = run_notebook(
        "09_estimator_bench",
        jobs=1,
        rows=2000,
        repeats=2,
        other_methods=["knn"],
        other_repeats=1,
        max_features=1,
        untuned_repeats=1,
        table_rows=2000,
        wide_features=70,
        gan_seeds=[0],
        pretrain_steps=0,
        steps=20,
    )

    marks = {(m["pair"], m["method"], m["divergence"]): m for m in numbers["marks"]}
    assert len(marks) == 3 * 2 * 3
    # KL(N(1, 1) ‖ N(0, 1)) is a half, and taking exponentials keeps it so.
    assert marks["log-normal", "auto", "reverse_kl"]["truth"] == pytest.approx(0.5, abs=0.01)
    assert marks["log-normal", "auto", "reverse_kl"]["estimate"] == pytest.approx(0.5, abs=0.1)
    assert marks["heavy-tailed real", "auto", "forward_kl"]["warned"] == 1
    untrained = marks["unconverged GAN 0", "auto", "js_divergence"]
    assert untrained["estimate"] == pytest.approx(untrained["truth"], abs=0.05)
    assert untrained["truth"] > 0.5 * math.log(2)
    assert numbers["summary"][0]["divergence"] == "reverse_kl"
    assert numbers["summary"][0]["targets"] == 3
    assert [row["met"] for row in numbers["untuned"]] == [True, True]
    best_shapes = max(numbers["tables"], key=lambda row: row["column shapes"])
    assert best_shapes == max(numbers["tables"], key=lambda row: row["estimate"])
    for row in numbers["wide"]:
        assert 0.75 * row["true KL"] <= row["lower bound"] < row["true KL"] + 0.15
