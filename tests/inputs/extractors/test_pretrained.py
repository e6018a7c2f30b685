import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.core.matching import make_comparable
from ganeval_numba.inputs import load_extractor, load_samples

pytestmark = pytest.mark.slow


@pytest.fixture
def torch():
    return pytest.importorskip("torch", reason="needs the vision extra")


@pytest.fixture
def transformers():
    return pytest.importorskip("transformers", reason="needs the vision extra")


@pytest.fixture
def photos(tmp_path):
    """Three photographs of different sizes: a cat, a cup of coffee and, in grey, a cameraman."""
    from skimage import data

    (tmp_path / "photos").mkdir()
    for number, pixels in enumerate([data.chelsea(), data.coffee(), data.camera()]):
        Image.fromarray(pixels).save(tmp_path / f"photos/{number}.png", compress_level=1)
    return tmp_path / "photos"


def model_inputs(transformers, model, folder):
    images = [Image.open(file).convert("RGB") for file in sorted(folder.iterdir())]
    return transformers.AutoImageProcessor.from_pretrained(model, backend="pil")(
        images, return_tensors="pt"
    )


def test_dinov2_gives_its_class_token_by_name_or_folder(torch, transformers, photos, tmp_path):
    from huggingface_hub import snapshot_download

    name = "facebook/dinov2-small"
    samples = load_samples(photos, extractor="dinov2")
    with torch.no_grad():
        output = transformers.AutoModel.from_pretrained(name)(
            **model_inputs(transformers, name, photos)
        )
    np.testing.assert_allclose(samples.features, output.last_hidden_state[:, 0], atol=1e-3)
    assert (samples.extractor, samples.width, samples.probabilities) == (name, 384, None)

    copy = tmp_path / "copy"
    shutil.copytree(snapshot_download(name, allow_patterns=["*.json", "*.safetensors"]), copy)
    assert load_extractor(copy).fingerprint == samples.fingerprint
    settings = json.loads((copy / "preprocessor_config.json").read_text())
    (copy / "preprocessor_config.json").write_text(json.dumps({**settings, "do_normalize": False}))
    with pytest.raises(ge.InputError, match="different extractors"):
        make_comparable(samples, load_samples(photos, extractor=copy))


def test_the_command_works_in_a_new_process_and_then_needs_no_model(transformers, photos, tmp_path):
    script = (
        "import sys\n"
        "from ganeval_numba.cli.main import ganeval\n"
        "ganeval(standalone_mode=False)\n"
        "print('torch' in sys.modules)"
    )
    words = ["stats", photos, "--extractor", "dinov2", "--out", tmp_path / "stats.npz", "--force"]
    for builds_model in ("True", "False"):
        done = subprocess.run(
            [sys.executable, "-c", script, *words],
            env=os.environ | {"GANEVAL_CACHE_DIR": str(tmp_path)},
            capture_output=True,
            text=True,
        )
        assert done.stdout.split()[-1:] == [builds_model], done.stderr
    assert load_samples(tmp_path / "stats.npz").width == 384


def test_resnet_gives_pooled_features_and_recognises_the_photos(torch, transformers, photos):
    name = "microsoft/resnet-50"
    samples = load_samples(photos, extractor=name)
    network = transformers.AutoModelForImageClassification.from_pretrained(name)
    with torch.no_grad():
        pooled = network.resnet(**model_inputs(transformers, name, photos)).pooler_output
        probabilities = network.classifier(pooled).softmax(dim=1)
    np.testing.assert_allclose(samples.features, pooled.flatten(1), atol=1e-3)
    np.testing.assert_allclose(samples.probabilities, probabilities, atol=1e-4)
    cat, coffee, _ = (network.config.id2label[n] for n in samples.probabilities.argmax(axis=1))
    assert "cat" in cat
    assert coffee == "espresso"


TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}
TINY_VISION = {**TINY, "image_size": 16, "patch_size": 8}


def save_tiny(transformers, network, folder):
    network.save_pretrained(folder)
    transformers.ViTImageProcessor(size={"height": 16, "width": 16}).save_pretrained(folder)
    return network.eval()


def test_weights_that_a_model_lacks_are_never_made_up(torch, transformers, photos, tmp_path):
    folder = tmp_path / "vit"
    config = transformers.ViTConfig(**TINY_VISION)
    network = save_tiny(
        transformers, transformers.ViTModel(config, add_pooling_layer=False), folder
    )
    with torch.no_grad():
        expected = network(**model_inputs(transformers, folder, photos)).last_hidden_state[:, 0]
    np.testing.assert_allclose(load_samples(photos, extractor=folder), expected, atol=1e-5)
    network.config.num_hidden_layers = 2
    network.config.save_pretrained(folder)
    with pytest.raises(ge.InputError, match="lacks some of its weights"):
        load_samples(photos, extractor=folder)


def test_a_model_with_a_text_tower_gives_its_image_embedding(torch, transformers, photos, tmp_path):
    config = transformers.CLIPConfig(text_config=TINY, vision_config=TINY_VISION, projection_dim=5)
    network = save_tiny(transformers, transformers.CLIPModel(config), tmp_path / "clip")
    with torch.no_grad():
        pooled = network.vision_model(**model_inputs(transformers, tmp_path / "clip", photos))
        expected = network.visual_projection(pooled.pooler_output)
    np.testing.assert_allclose(
        load_samples(photos, extractor=tmp_path / "clip"), expected, atol=1e-5
    )


def test_a_model_folder_cannot_run_code(transformers, photos, tmp_path):
    folder = tmp_path / "model"
    save_tiny(transformers, transformers.ViTModel(transformers.ViTConfig(**TINY_VISION)), folder)
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:200])
    with pytest.raises(ge.InputError, match="Cannot load the model"):
        load_samples(photos, extractor=folder)
    (folder / "custom.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")
    custom = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    (folder / "config.json").write_text(json.dumps(custom))
    with pytest.raises(ge.InputError, match="custom code"):
        load_samples(photos, extractor=folder)
    weights.rename(folder / "pytorch_model.bin")
    with pytest.raises(ge.InputError, match="Pickled weights are never loaded"):
        load_extractor(folder)
    assert not (tmp_path / "ran").exists()


def test_sentences_get_the_embeddings_of_their_library(tmp_path):
    library = pytest.importorskip("sentence_transformers", reason="needs the text extra")
    texts = ["A cat sleeps on the sofa.", "A kitten naps on the couch.", "Rates rose by 2 points."]
    (tmp_path / "a.txt").write_text("\n".join(texts))
    samples = load_samples(tmp_path / "a.txt")
    expected = library.SentenceTransformer(samples.extractor).encode(texts)
    np.testing.assert_allclose(samples.features, expected, atol=1e-5)
    similarity = samples.features @ samples.features[0]
    assert similarity[1] > 0.5 > similarity[2]


@pytest.fixture(scope="module")
def inception_weights(tmp_path_factory):
    """Random weights, scaled so that features neither vanish nor explode on their way through."""
    module = pytest.importorskip(
        "torch_fidelity.feature_extractor_inceptionv3", reason="needs the vision extra"
    )
    import torch

    with pytest.MonkeyPatch.context() as patch, torch.random.fork_rng():
        patch.setattr(module, "load_state_dict_from_url", lambda *_, **__: None)
        patch.setattr(module.FeatureExtractorInceptionV3, "load_state_dict", lambda *_: None)
        torch.manual_seed(0)
        state = module.FeatureExtractorInceptionV3("inception-v3-compat", ["2048"]).state_dict()
        for weight in state.values():
            if weight.ndim > 1:
                torch.nn.init.kaiming_normal_(weight)
    state["fc.weight"] *= 10  # or every image would get almost the same probabilities
    file = tmp_path_factory.mktemp("inception") / "weights.pth"
    torch.save(state, file)
    return file


def test_inception_agrees_with_torch_fidelity(inception_weights, tmp_path):
    import torch_fidelity
    from skimage import data

    for name, photo in (("real", data.astronaut()), ("fake", data.coffee())):
        (tmp_path / name).mkdir()
        for n in range(6):
            Image.fromarray(photo[50 * n :, 60 * n :][:64, :48]).save(tmp_path / f"{name}/{n}.png")
    extractor = load_extractor(f"inception:{inception_weights}")
    real, fake = (load_samples(tmp_path / name, extractor=extractor) for name in ("real", "fake"))
    theirs = torch_fidelity.calculate_metrics(
        input1=str(tmp_path / "fake"),
        input2=str(tmp_path / "real"),
        feature_extractor_weights_path=str(inception_weights),
        **{"fid": True, "kid": True, "kid_subsets": 1, "kid_subset_size": 6},
        **{"isc": True, "isc_splits": 1, "cuda": False, "cache": False, "verbose": False},
        save_cpu_ram=True,
    )
    assert theirs["frechet_inception_distance"] > 1
    assert theirs["inception_score_mean"] > 1.01
    assert ge.fid(real, fake).value == pytest.approx(theirs["frechet_inception_distance"], rel=1e-4)
    assert ge.kid(real, fake).value == pytest.approx(
        theirs["kernel_inception_distance_mean"], rel=1e-3
    )
    score = ge.inception_score(fake.probabilities, splits=1)
    assert score.value == pytest.approx(theirs["inception_score_mean"], rel=1e-5)


def test_inception_downloads_once_to_the_usual_place(
    torch, inception_weights, tmp_path, monkeypatch
):
    def offline(url, file):
        raise OSError("no route")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    with pytest.raises(ge.InputError, match=r"no route.*inception:FILE"):
        load_extractor("inception")
    monkeypatch.setattr(
        torch.hub, "download_url_to_file", lambda _, file: Path(file).symlink_to(inception_weights)
    )
    expected = load_extractor(f"inception:{inception_weights}").fingerprint
    assert load_extractor("inception").fingerprint == expected
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    assert load_extractor("inception").fingerprint == expected
    assert list(tmp_path.glob("hub/checkpoints/weights-inception-2015-12-05-*.pth"))


def test_a_weights_file_cannot_run_code(torch, tmp_path):
    class Tripwire:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    pytest.importorskip("torch_fidelity", reason="needs the vision extra")
    images, file = np.zeros((1, 8, 8, 3), np.uint8), tmp_path / "weights.pth"
    torch.save({"weight": Tripwire()}, file)
    with pytest.raises(ge.InputError, match="could run code"):
        load_samples(images, extractor=f"inception:{file}")
    assert not (tmp_path / "ran").exists()
    torch.save({"weight": torch.zeros(3)}, file)
    with pytest.raises(ge.InputError, match="does not hold the weights"):
        load_samples(images, extractor=f"inception:{file}")


def test_an_english_model_says_that_it_cannot_read_other_scripts():
    pytest.importorskip("sentence_transformers", reason="needs the text extra")
    embed = load_extractor("sentence-transformers/all-MiniLM-L6-v2")
    embed(["The café’s crêpes were served on the terrace all afternoon."])
    for text in ("วันนี้อากาศดีมาก", "बिल्ली आज घर के बाहर बैठी है"):
        with pytest.warns(ge.GanevalWarning, match="does not suit"):
            embed([text])
