import pandas as pd
import pytest

from ganeval_numba.inputs import read_study_answers
from ganeval_numba.metrics import bradley_terry, hype_infinity, response_times, simulate_study


def sitting(name, answered=10, wrong=6, **columns):
    """The first answers of a block of ten, of which the first ``wrong`` are wrong."""
    kinds = ["real", "generated"]
    rows = [
        {"trial": n + 1, "truth": kinds[n % 2], "answer": kinds[(n + (n < wrong)) % 2]}
        for n in range(answered)
    ]
    usual = {"participant": name, "session": f"s-{name}", "mode": "untimed", "model": "model"}
    usual |= {"block": 1, "block_size": 10, "response_ms": 100 * answered}
    return pd.DataFrame(rows).assign(**usual | columns)


def together(*sittings):
    return pd.concat(sittings, ignore_index=True)


def test_someone_who_stops_early_is_left_out_by_name():
    answers = together(sitting("ann"), sitting("bo"), sitting("cy", 2, wrong=0))
    scores = hype_infinity(answers)

    assert (scores["model"].value, scores["model"].participants) == (pytest.approx(0.6), 2)
    assert response_times(answers)["model"].value == 1000
    assert "1 of 3 participants were left out for stopping at or before halfway: 'cy'" in str(
        scores
    )


@pytest.mark.parametrize(
    ("answers", "participants", "note"),
    [
        (together(sitting("ann"), sitting("bo", 8)), 2, "count in full: 'bo'"),
        (together(sitting("ann", 4), sitting("bo", 4)), 2, "nobody got past halfway"),
        (together(sitting("ann"), sitting("bo", 2)).drop(columns="block_size"), 2, "2 to 10"),
        (
            together(sitting("ann"), sitting("ann", block=2), sitting("bo")).assign(blocks=2),
            1,
            "halfway: 'bo'",
        ),
        (together(sitting("ann"), sitting("ann", session="s2")), 1, "one participant: 'ann'"),
        (together(sitting("ann"), sitting("Ann")), 2, "look alike.*'Ann', 'ann'"),
        (together(sitting("ann"), sitting("bo")).assign(format_version=1), 2, "version 1"),
        (sitting("ann", shown_scale=0.7), 1, "10 of 10 trials below full resolution"),
    ],
)
def test_doubtful_pooling_is_noted(answers, participants, note):
    score = hype_infinity(answers)["model"]
    assert score.participants == participants
    assert pd.Series(score.notes).str.contains(note).any()


def test_finishers_get_no_note_even_if_rows_are_filtered_or_they_took_two_pages():
    answers = together(
        sitting("ann")[6:],
        sitting("bo")[4:],
        sitting("ann", model="vae", session="s2", page="b", fingerprint="f2"),
    )
    assert hype_infinity(answers).notes == ()


@pytest.mark.parametrize(
    ("pages", "prints", "expected"),
    [
        ("ab", "12", {"model (a)": 0.6, "model (b)": 0.2}),
        ("aA", "12", {"model (a f1)": 0.6, "model (A f2)": 0.2}),
        ("ab", "11", {"model": 0.4}),
    ],
)
def test_unnamed_models_are_one_only_if_their_images_are(tmp_path, pages, prints, expected):
    for name, wrong, page, code in zip(["ann", "bo"], [6, 2], pages, prints, strict=True):
        sitting(name, wrong=wrong, page=page, fingerprint=f"f{code}").to_csv(
            tmp_path / f"{name}.csv"
        )

    one_by_one = together(*map(read_study_answers, tmp_path.iterdir()))
    for answers in (read_study_answers(tmp_path), one_by_one):
        assert hype_infinity(answers).to_frame()["value"].to_dict() == pytest.approx(expected)


def test_pairwise_pages_are_told_apart_too():
    def two_pages(name):
        answers = simulate_study({name: 1}, mode="pairwise", participants=2, trials=20)
        page = answers["participant"].str[-1]
        return bradley_terry(answers.assign(page=page, fingerprint="f" + page))

    assert set(two_pages("model").models) == {"real", "model (1)", "model (2)"}
    assert "gan: answers are pooled from pages that hold different images: '1', '2'" in str(
        two_pages("gan")
    )
