def test_only_the_neighbour_test_sees_copies_and_false_alarms_are_rare(run_notebook):
    numbers = run_notebook(
        "17_two_sample_tests",
        rows=40,
        null_repeats=4,
        power_repeats=3,
        published_rows=100,
        published_repeats=1,
    )

    tests = ["MMD", "Energy", "C2ST", "1-NN", "NDB"]
    assert sum(row[test] for row in numbers["false_alarms"] for test in tests) / 15 < 0.25
    copies = numbers["power"][-1]
    assert (copies["situation"], copies["1-NN"], copies["MMD"]) == ("Copies", 1, 0)
    assert [row["Best published"] for row in numbers["published_settings"]][2] == 0.945
