"""Every listed kind of transformers model, tiny and with random weights."""

import json

import numpy as np
import pytest

from ganeval_numba.data.extractors.hugging_face import CLASS_TOKEN, MEAN_OF_PATCHES, WITH_TEXT_TOWER
from ganeval_numba.inputs import load_extractor, load_samples

pytestmark = pytest.mark.slow

IMAGES = np.random.default_rng(0).integers(256, size=(2, 40, 48, 3), dtype=np.uint8)
IMAGES[1] //= 4
NEED_224 = ("donut-swin", "hiera", "levit", "swin", "swinv2")
SHRUNK = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2, "projection_dim": 8}
SHRUNK |= {"num_hidden_layers": 1, "num_key_value_heads": 2, "vocab_size": 9}
SMALL_EFFICIENTNET = {"width_coefficient": 0.1, "depth_coefficient": 0.1, "hidden_dim": 128}
OWN_SETTINGS = {
    "align": {"projection_dim": 32},
    "align_vision_model": SMALL_EFFICIENTNET,
    "blip_text_model": {"encoder_hidden_size": 16},
    "bit": {"hidden_sizes": [32] * 4, "num_groups": 2},
    "clipseg": {"extract_layers": [0]},
    "cvt": {"depth": [1, 2, 3], "embed_dim": [12] * 3},
    "efficientnet": SMALL_EFFICIENTNET,
    "groupvit_vision_model": {"num_hidden_layers": 3},
    "hgnet_v2": {"stage_num_blocks": [1] * 4, "stage_mid_channels": [8] * 4},
}


def shrink(config, side):
    for name in config.sub_configs:
        shrink(getattr(config, name), side)
    usual = config.to_dict()
    settings = {name: small for name, small in SHRUNK.items() if type(usual.get(name)) is int}
    if "depths" in usual and config.model_type != "groupvit_vision_model":  # it has stages
        settings = {}
        if "embed_dim" in usual and "hidden_sizes" not in usual:
            settings = {"embed_dim": 24, "hidden_size": 24 * 8}
        elif config.model_type.startswith(("convnext", "dinov3", "pvt", "re", "segformer")):
            settings = {"hidden_sizes": [40] * 4}
    if "depths" in usual:
        settings["depths"] = [1] * len(config.depths)
    if type(usual.get("image_size")) is int:
        settings["image_size"] = side
    if "out_indices" in usual:
        settings |= {"_out_features": None, "_out_indices": None}
    config.update(settings | OWN_SETTINGS.get(config.model_type, {}))
    return config


def save_model(torch, transformers, kind, loader, folder):
    """Return a model and its inputs, after saving it with the usual preprocessing of its kind."""
    from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES

    if kind not in transformers.CONFIG_MAPPING:
        pytest.skip("needs a later transformers")
    names = IMAGE_PROCESSOR_MAPPING_NAMES.get(kind.removesuffix("_vision_model"), {})
    name = names.get("torchvision", "ViTImageProcessor")
    settings = json.loads(getattr(transformers, name)().to_json_string())
    side = 224 if kind in NEED_224 else 64
    for key in {"size", "crop_size"} & settings.keys():
        settings[key] = dict.fromkeys(settings[key], side)
    folder.mkdir(exist_ok=True)
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    processor = transformers.AutoImageProcessor.from_pretrained(folder, backend="pil")
    inputs = processor(list(IMAGES), return_tensors="pt")
    towers = {"vision_config": {"model_type": "vit", "pooler_output_size": 16}}
    towers["text_config"] = {"model_type": "bert"}
    config = transformers.AutoConfig.for_model(kind, **towers if "dual" in kind else {})
    config.architectures = []
    torch.manual_seed(0)
    model = getattr(transformers, loader).from_config(shrink(config, inputs.pixel_values.shape[-1]))
    for weight in model.parameters():  # many start too small for an image to show in the output
        if weight.ndim > 1:
            torch.nn.init.kaiming_normal_(weight)
    if kind in ("align", "efficientnet"):
        for layer in model.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.reset_parameters()
    model.eval().save_pretrained(folder)
    return model, inputs


@pytest.mark.parametrize("kind", [*CLASS_TOKEN, *MEAN_OF_PATCHES, *WITH_TEXT_TOWER])
def test_features_depend_on_the_image_alone(torch, transformers, tmp_path, kind):
    from transformers.models.auto.modeling_auto import MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES

    model, _ = save_model(torch, transformers, kind, "AutoModel", tmp_path)
    if kind not in WITH_TEXT_TOWER:
        names = [name for name, _ in model.named_parameters() if "embeddings" in name]
        has_token = any("cls_token" in name or "class_embedding" in name for name in names)
        assert has_token == (kind in CLASS_TOKEN)
    extractor, state = load_extractor(tmp_path), torch.get_rng_state()
    together, alone = extractor(IMAGES), extractor(IMAGES[1:])
    assert torch.equal(state, torch.get_rng_state())
    between = np.linalg.norm(together[0] - together[1])
    assert np.linalg.norm(together[1] - alone[0]) < 1e-3 * between

    if kind in MODEL_FOR_IMAGE_CLASSIFICATION_MAPPING_NAMES:
        loader, folder = "AutoModelForImageClassification", tmp_path / "classifier"
        model, inputs = save_model(torch, transformers, kind, loader, folder)
        samples = load_samples(IMAGES, extractor=folder)
        with torch.no_grad():
            expected = model(**inputs).logits.softmax(dim=1)
        np.testing.assert_allclose(samples.probabilities, expected, atol=1e-4)
        assert samples.width == [*model.parameters()][-2].shape[1]
