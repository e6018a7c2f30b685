import pytest


@pytest.mark.slow
def test_the_monitor_is_nearer_the_exact_value_than_the_discriminator(run_notebook):
    numbers = run_notebook("11_monitoring", steps=2000, pretrain_steps=500, every=500, n_rows=1000)

    for run in ("converging", "collapsing"):
        assert numbers["steps"][f"{run}, last"] == 2000
        assert numbers["modes"][f"{run}, kept"] >= numbers["modes"][f"{run}, last"]
    assert min(numbers["exact_reverse_kl"].values()) > 0
    assert numbers["monitor_error"] < numbers["discriminator_error"]
