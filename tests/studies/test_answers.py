import pytest

from ganeval_numba.base.errors import GanevalWarning, InputError
from ganeval_numba.inputs import read_study_answers
from ganeval_numba.metrics import hype_infinity, response_times
from ganeval_numba.studies.observers import simulate_study

TRIALS = """\
format_version,participant,session,mode,block,trial,model,truth,answer,response_ms
1,'007,s1,untimed,1,1,NA,real,real,800.5
1,'007,s1,untimed,1,2,NA,generated,real,1200.5
"""
HEADER = TRIALS.splitlines(keepends=True)[0]
SUMMARY = "participant,model,error_rate\nann,gan,0.25\nbo,gan,0.5\n"


def written(folder, text, name="answers.csv", encoding="utf-8"):
    (folder / name).write_text(text, encoding=encoding, newline="")
    return folder / name


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TRIALS, "utf-8"),
        (TRIALS.replace("\n", "\r\n"), "utf-8-sig"),
        (TRIALS.replace(",", "\t"), "utf-8"),
        (TRIALS.replace(",", ";").replace(".", ","), "utf-8"),
        (TRIALS.replace("real", "Real").replace("response_ms", "Response ms"), "utf-8"),
        ("Pilot study\n\n" + TRIALS + "\n,,,,,,,,,\n", "utf-8"),
    ],
)
def test_a_file_reads_the_same_however_a_spreadsheet_saved_it(tmp_path, text, encoding):
    answers = read_study_answers(written(tmp_path, text, encoding=encoding))
    assert answers["participant"].tolist() == ["007", "007"]
    assert hype_infinity(answers)["NA"].value == 0.5
    assert response_times(answers)["NA"].value == 1000.5


def test_a_folder_is_read_whole_and_a_second_download_counts_once(tmp_path):
    written(tmp_path, TRIALS)
    written(tmp_path, TRIALS, "answers (1).csv")
    written(tmp_path, TRIALS.replace("s1", "s2").replace("'007", "Bo"), "other.CSV")
    written(tmp_path, "<html>", "study.html")
    with pytest.warns(GanevalWarning, match="2 rows repeat"):
        assert read_study_answers(tmp_path)["participant"].tolist() == ["007", "007", "Bo", "Bo"]


@pytest.mark.parametrize("mode", ["untimed", "timed", "pairwise"])
def test_simulated_answers_come_back_unchanged_and_still_marked(tmp_path, mode):
    answers = simulate_study({"gan": 1}, mode=mode, participants=2, trials=4)
    answers.to_csv(tmp_path / "answers.csv")
    assert read_study_answers([tmp_path / "answers.csv"]).equals(answers)


@pytest.mark.parametrize(
    "blank", ["", HEADER, "\ufeff" + HEADER + ",,,\r\n", "Pilot\n\n" + HEADER.replace(",", ";")]
)
def test_a_file_without_answers_is_skipped_by_name(tmp_path, blank):
    written(tmp_path, TRIALS)
    written(tmp_path, blank, "quitter.csv")
    with pytest.warns(GanevalWarning, match="Skipped 1 of 2 files.*quitter.csv"):
        assert len(read_study_answers(tmp_path)) == 2


def test_summaries_are_read(tmp_path):
    assert hype_infinity(read_study_answers(written(tmp_path, SUMMARY)))["gan"].value == 0.375


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ([TRIALS.replace("generated", "fake")], r"0.csv, line 3: truth is 'fake'"),
        ([TRIALS.replace("800.5", "slow")], "line 2"),
        ([TRIALS, TRIALS.replace("800", "900")], "0.csv and .*1.csv give different answers"),
        ([TRIALS, SUMMARY], "Read them separately"),
        ([SUMMARY + "ann,gan,0.3\n"], "line 4: participant is 'ann'"),
        ([SUMMARY + "cy,GAN,0.3\n"], "names 'gan' and 'GAN'"),
        (["x,y\n1,2\n"], "needs a column 'answer'"),
        ([], "no .csv"),
        ([HEADER], "no answers in .*0.csv"),
        ([TRIALS, TRIALS.splitlines()[1]], "1.csv"),
    ],
)
def test_unusable_files_are_named(tmp_path, texts, message):
    for index, text in enumerate(texts):
        written(tmp_path, text, f"{index}.csv")
    with pytest.raises(InputError, match=message):
        read_study_answers(tmp_path)
