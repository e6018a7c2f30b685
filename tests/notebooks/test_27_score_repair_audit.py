import pytest

pytestmark = pytest.mark.slow


def test_the_repair_helps_and_only_the_copier_leaks(run_notebook):
    numbers = run_notebook("27_score_repair_audit")

    before, after = (numbers["scores"][name] for name in ("As generated", "Repaired"))
    assert after["reverse_kl"] < before["reverse_kl"] / 2
    assert after["detection"] < before["detection"] - 0.1
    assert [row["leaks"] for row in numbers["audits"]] == [False, False, True]
