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
from ganeval_numba.data.extractors.features import CacheEntry, Extracted
from ganeval_numba.data.extractors.networks import fingerprint
from ganeval_numba.data.matching import make_comparable
from ganeval_numba.inputs import load_extractor, load_samples

pytestmark = pytest.mark.slow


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
    network.config.update({"num_hidden_layers": 1, "intermediate_size": 4})
    network.config.save_pretrained(folder)
    with pytest.raises(ge.InputError, match=r"do not fit its config\.json"):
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


def test_mae_sees_every_patch_and_draws_no_random_number(torch, transformers, photos, tmp_path):
    config = transformers.ViTMAEConfig(**TINY_VISION)
    network = save_tiny(transformers, transformers.ViTMAEModel(config), tmp_path / "mae")
    extractor, state = load_extractor(tmp_path / "mae"), torch.get_rng_state()
    first, second = (load_samples(photos, extractor=extractor, cache=False) for _ in range(2))
    np.testing.assert_array_equal(first, second)
    assert torch.equal(state, torch.get_rng_state())
    network.config.mask_ratio = 0.0
    with torch.no_grad():
        tokens = network(**model_inputs(transformers, tmp_path / "mae", photos)).last_hidden_state
    assert tokens.shape[1] == 1 + 4
    np.testing.assert_allclose(first, tokens[:, 0], atol=1e-5)


def test_ijepa_gives_what_its_library_s_classifier_would_see(torch, transformers, photos, tmp_path):
    classifier = transformers.IJepaForImageClassification(transformers.IJepaConfig(**TINY_VISION))
    save_tiny(transformers, classifier.ijepa, tmp_path / "ijepa")
    classifier.classifier = torch.nn.Identity()
    with torch.no_grad():
        expected = classifier(**model_inputs(transformers, tmp_path / "ijepa", photos)).logits
    samples = load_samples(photos, extractor=tmp_path / "ijepa")
    np.testing.assert_allclose(samples, expected, atol=1e-5)
    assert samples.fingerprint != fingerprint(sorted((tmp_path / "ijepa").iterdir()))


@pytest.mark.parametrize("has_text_tower", [True, False])
def test_naflex_takes_each_image_in_its_own_shape(
    torch, transformers, photos, tmp_path, has_text_tower
):
    vision = {**TINY, "patch_size": 4, "num_patches": 16}
    config = transformers.Siglip2Config(text_config={**TINY, "vocab_size": 9}, vision_config=vision)
    network = (
        transformers.Siglip2Model(config)
        if has_text_tower
        else transformers.Siglip2VisionModel(config.vision_config)
    )
    network.eval().save_pretrained(folder := tmp_path / "naflex")
    transformers.Siglip2ImageProcessor(patch_size=4, max_num_patches=16).save_pretrained(folder)
    inputs = model_inputs(transformers, folder, photos)
    assert not inputs["pixel_attention_mask"].all()
    with torch.no_grad():
        output = (network.get_image_features if has_text_tower else network)(**inputs)
    samples = load_samples(photos, extractor=folder)
    np.testing.assert_allclose(samples, output.pooler_output, atol=1e-5)


def test_a_timm_model_gives_the_features_of_its_library(torch, photos):
    timm = pytest.importorskip("timm", reason="needs the vision extra")
    name, state = "timm/resnet18.a1_in1k", torch.get_rng_state()
    samples = load_samples(photos, extractor=name)
    assert torch.equal(state, torch.get_rng_state())
    network = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    images = torch.stack([prepare(Image.open(f).convert("RGB")) for f in sorted(photos.iterdir())])
    with torch.no_grad():
        np.testing.assert_allclose(samples.probabilities, network(images).softmax(1), atol=1e-4)
        network.reset_classifier(0)
        np.testing.assert_allclose(samples.features, network(images), atol=1e-3)
    assert samples.probabilities[1].argmax() == 967  # ImageNet's espresso


@pytest.mark.parametrize("names", [None, ["a", "b", "c"]])
def test_a_timm_model_gives_probabilities_only_of_known_classes(photos, tmp_path, names):
    timm = pytest.importorskip("timm", reason="needs the vision extra")
    network = timm.create_model("test_resnet", num_classes=3)
    timm.models._hub.save_for_hf(network, tmp_path, {"label_names": names}, safe_serialization=True)
    (tmp_path / "pytorch_model.bin").write_text("never read")
    samples = load_samples(photos, extractor=tmp_path)
    assert samples.width == network.num_features
    assert (samples.probabilities is None) == (names is None)


def test_a_model_folder_cannot_run_code(transformers, photos, tmp_path):
    folder = tmp_path / "model"
    save_tiny(transformers, transformers.ViTModel(transformers.ViTConfig(**TINY_VISION)), folder)
    weights = folder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:200])
    with pytest.raises(ge.InputError, match="Cannot load the model"):
        load_samples(photos, extractor=folder)
    (folder / "custom.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")
    custom = {"model_type": "custom", "auto_map": {"AutoConfig": "custom.Config"}}
    usual = (folder / "config.json").read_text()
    (folder / "config.json").write_text(json.dumps(custom))
    with pytest.raises(ge.InputError, match="custom code"):
        load_samples(photos, extractor=folder)
    (folder / "config.json").write_text(usual)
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


@pytest.mark.parametrize("place", ["stage", "router"])
def test_a_sentence_model_s_folder_cannot_run_code(tmp_path, place):
    pytest.importorskip("sentence_transformers", reason="needs the text extra")
    (tmp_path / "custom.py").write_text(f"import os; os.mkdir({str(tmp_path / 'ran')!r})")
    (tmp_path / "model.safetensors").write_text("never reached")
    kind = {"stage": "custom.Stage", "router": "sentence_transformers.models.Router"}[place]
    stages = [{"idx": 0, "name": "0", "path": "", "type": kind}]
    (tmp_path / "modules.json").write_text(json.dumps(stages))
    routes = {"types": {"a": "custom.Stage"}, "structure": {"query": ["a"]}, "parameters": {}}
    (tmp_path / "router_config.json").write_text(json.dumps(routes))
    with pytest.raises(ge.InputError, match=r"custom\.Stage"):
        load_extractor(tmp_path)(["a text"])
    assert not (tmp_path / "ran").exists()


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


def test_inception_is_evaluated_and_its_earlier_cache_is_retired(
    torch, inception_weights, tmp_path, monkeypatch
):
    from torch_fidelity.feature_extractor_inceptionv3 import FeatureExtractorInceptionV3 as Theirs

    def in_training_mode(network, *arguments, build=Theirs.__init__):  # as release 0.3 leaves it
        build(network, *arguments)
        network.train()

    monkeypatch.setattr(Theirs, "__init__", in_training_mode)
    images = np.random.default_rng(0).integers(256, size=(2, 8, 8, 3), dtype=np.uint8)
    np.save(tmp_path / "images.npy", images)
    extractor = load_extractor(f"inception:{inception_weights}")
    earlier = CacheEntry(extractor.fingerprint, None)
    list(earlier.hashing(images))
    earlier.write(Extracted(np.zeros((2, 2048))))
    together = load_samples(tmp_path / "images.npy", extractor=extractor).features
    np.testing.assert_allclose(together[:1], extractor(images[:1]), rtol=1e-3, atol=1e-4)


@pytest.mark.skipif(os.name == "nt", reason="links need a privilege on Windows")
def test_inception_downloads_once_to_the_usual_place(
    torch, inception_weights, tmp_path, monkeypatch
):
    def offline(url, file):
        raise OSError("no route")

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))
    monkeypatch.setattr(torch.hub, "download_url_to_file", offline)
    with pytest.raises(ge.InputError, match=r"no route.*inception:FILE"):
        load_extractor("inception")
    start = inception_weights.read_bytes()[:100_000]
    monkeypatch.setattr(
        torch.hub, "download_url_to_file", lambda _, file: Path(file).write_bytes(start)
    )
    with pytest.raises(ge.InputError, match=r"cut short.*Run again"):
        load_extractor("inception")
    assert not list(tmp_path.glob("hub/checkpoints/*"))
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
