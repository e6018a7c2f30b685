import pytest

from ganeval_numba.display.names import in_words, without_shared_path


@pytest.mark.parametrize(
    ("names", "short", "pattern"),
    [
        (["runs/step_100.npy", "runs/step_1000.npy"], ["step_100.npy", "step_1000.npy"], "runs/…"),
        (["/x/a/fake.npy", "/x/b/c/fake.npy"], ["a", "b/c"], "/x/…/fake.npy"),
        (["C:\\x\\a\\", "C:\\x\\b\\"], ["a", "b"], "C:\\x\\…"),
        (["x/fake.npy", "x/old/fake.npy"], ["fake.npy", "old/fake.npy"], "x/…"),
    ],
)
def test_paths_lose_what_they_share(names, short, pattern):
    found, sentence = without_shared_path(names)
    assert list(found.values()) == short
    assert sentence.endswith(f" in {pattern}")


@pytest.mark.parametrize(
    "names",
    [["ViT-B/16", "ViT-B/32"], ["SD/v1.4", "SD/v1.5"], ["a/b.npy", "ours"], ["/x/a", "/x/a/"]],
)
def test_other_names_stay_whole(names):
    assert without_shared_path(names) == ({name: name for name in names}, "")


def test_metrics_are_named_as_in_a_paper():
    names = ["reverse_kl", "per_class_fid", "knn_entropy"]
    assert list(map(in_words, names)) == ["Reverse KL", "Per class FID", "k-NN entropy"]
