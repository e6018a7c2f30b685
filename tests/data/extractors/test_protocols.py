import os

import numpy as np
import pytest
from PIL import Image

import ganeval_numba as ge
from ganeval_numba.data.extractors.hugging_face import describe_extractor
from ganeval_numba.inputs import load_extractor, load_samples

TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "intermediate_size": 8}


def pictures(folder):
    return [Image.open(file).convert("RGB") for file in sorted(folder.iterdir())]


def dinov2_twin(torch, folder, images, *, offset=0.1):
    """DINOv2 written out from its weights, with torchvision's preprocessing as in dgm-eval."""
    from safetensors.torch import load_file
    from torch.nn import functional as fn
    from torchvision import transforms as tf

    weights = load_file(f"{folder}/model.safetensors")

    def pair(name):
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def norm(x, name):
        return fn.layer_norm(x, x.shape[-1:], *pair(name), eps=1e-6)

    steps = [tf.Resize((224, 224), tf.InterpolationMode.BICUBIC), tf.ToTensor()]
    steps.append(tf.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225)))
    x = torch.stack([tf.Compose(steps)(image) for image in images])
    x = fn.conv2d(x, *pair("embeddings.patch_embeddings.projection"), stride=14)
    positions = weights["embeddings.position_embeddings"][0]
    grid = positions[1:].T.reshape(1, -1, 37, 37)
    x = x + fn.interpolate(grid, scale_factor=(16 + offset) / 37, mode="bicubic")
    token = (weights["embeddings.cls_token"] + positions[0]).expand(len(x), 1, -1)
    x = torch.cat([token, x.flatten(2).mT], dim=1)
    for n in range(sum(key.endswith("norm1.weight") for key in weights)):
        layer = f"encoder.layer.{n}"
        y = norm(x, f"{layer}.norm1")
        q, k, v = (
            fn.linear(y, *pair(f"{layer}.attention.attention.{name}"))
            .unflatten(2, (-1, 64))
            .transpose(1, 2)
            for name in ("query", "key", "value")
        )
        y = ((q @ k.mT / 8).softmax(-1) @ v).transpose(1, 2).flatten(2)
        y = fn.linear(y, *pair(f"{layer}.attention.output.dense"))
        x = x + weights[f"{layer}.layer_scale1.lambda1"] * y
        y = fn.gelu(fn.linear(norm(x, f"{layer}.norm2"), *pair(f"{layer}.mlp.fc1")))
        x = x + weights[f"{layer}.layer_scale2.lambda1"] * fn.linear(y, *pair(f"{layer}.mlp.fc2"))
    return norm(x, "layernorm")[:, 0].numpy()


@pytest.mark.slow
def test_the_dinov2_protocols_match_their_twin(torch, transformers, photos):
    from huggingface_hub import snapshot_download

    small = "facebook/dinov2-small"
    folder = snapshot_download(small, allow_patterns=["*.json", "*.safetensors"])
    samples = load_samples(photos, extractor=f"fd-dinov2:{small}")
    np.testing.assert_allclose(samples, dinov2_twin(torch, folder, pictures(photos)), atol=1e-3)
    assert load_extractor(f"fld-dinov2:{folder}").fingerprint == samples.fingerprint
    assert load_extractor("dinov2").fingerprint != samples.fingerprint
    assert "whose own model is facebook/dinov2-large" in describe_extractor(samples.extractor)
    with pytest.raises(ge.InputError, match="needs a model of the type 'clip'"):
        load_extractor(f"cmmd-clip:{folder}")


@pytest.mark.slow
def test_cmmd_clip_matches_its_twin_from_either_file(torch, transformers, photos, tmp_path):
    from torchvision.transforms import functional as tf

    vision = {**TINY, "image_size": 336, "patch_size": 14}
    config = transformers.CLIPConfig(text_config=TINY, vision_config=vision, projection_dim=5)
    network = transformers.CLIPModel(config).eval()
    network.save_pretrained(folder := tmp_path / "clip")
    usual, images = transformers.CLIPImageProcessor(), []
    for image in pictures(photos):
        side = min(image.size)
        square = tf.crop(image, (image.height - side) // 2, (image.width - side) // 2, side, side)
        square = tf.to_tensor(tf.resize(square, 336, tf.InterpolationMode.BICUBIC))
        images.append(tf.normalize(square, usual.image_mean, usual.image_std))
    with torch.no_grad():
        expected = network(torch.ones(1, 1, dtype=int), torch.stack(images)).image_embeds
    np.testing.assert_allclose(expected.norm(dim=1), 1, rtol=1e-6)
    name = f"cmmd-clip:{folder}"
    np.testing.assert_allclose(load_samples(photos, extractor=name), expected, atol=1e-5)

    (folder / "model.safetensors").unlink()
    torch.save(network.state_dict(), folder / "pytorch_model.bin")
    np.testing.assert_allclose(load_samples(photos, extractor=name), expected, atol=1e-5)

    class Tripwire:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"weight": Tripwire()}, folder / "pytorch_model.bin")
    with pytest.raises(ge.InputError, match="Cannot load the model"):
        load_samples(photos, extractor=name)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("pixels:16", ["16 × 16", "without a crop"]),
        ("inception", ["2,048", "299 × 299"]),
        ("inception:mine.pth", ["weights in mine.pth"]),
        ("facebook/dinov2-small", ["central 224", "not the FD-DINOv2 protocol"]),
        ("fd-dinov2", ["dinov2-large", "224 × 224", "without a crop", "Stein"]),
        ("fld-dinov2", ["dinov2-base", "Jiralerspong"]),
        ("cmmd-clip", ["unit-length", "central square", "336 × 336"]),
        ("microsoft/resnet-50@v1", ["resnet-50@v1", "its own preprocessing"]),
    ],
)
def test_a_stored_name_gives_its_preprocessing_in_words(name, words):
    assert [each for each in words if each not in describe_extractor(name)] == []


@pytest.mark.parametrize(
    ("name", "message"),
    [("dino", "fd-dinov2.*not the published protocol"), ("fd-dinov2:large", "no model folder")],
)
def test_an_unknown_name_gets_the_choices(name, message):
    with pytest.raises(ge.InputError, match=message):
        load_extractor(name)
