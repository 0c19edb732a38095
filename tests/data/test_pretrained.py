"""The forward pass of tiny networks with random weights. These tests need the extra `pretrained`, and no hub."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image

from tests.data.test_backbone import write_fruit

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

TINY = {"hidden_size": 8, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 8}
VISION = TINY | {"image_size": 16, "patch_size": 8}
RESNET = {"embedding_size": 4, "hidden_sizes": [4, 8], "depths": [1, 1]}
# The class that was saved, its settings, and the features that it should give.
NETWORKS = {
    "Dinov2Model": (VISION, lambda model, pixels: model(pixels).last_hidden_state[:, 0]),
    "ViTForImageClassification": (VISION, lambda model, pixels: model.vit(pixels).last_hidden_state[:, 0]),
    "ResNetForImageClassification": (
        RESNET,
        lambda model, pixels: model.resnet(pixels).last_hidden_state.mean(dim=(2, 3)),
    ),
    "CLIPModel": (
        {"vision_config": VISION, "text_config": TINY},
        lambda model, pixels: model.vision_model(pixels).pooler_output,
    ),
}


def save_network(folder, name="Dinov2Model"):
    torch.manual_seed(0)
    kind = getattr(transformers, name)
    model = kind(kind.config_class(**NETWORKS[name][0])).eval()
    model.save_pretrained(folder)
    settings = {"image_processor_type": "ViTImageProcessor", "size": {"height": 16, "width": 16}}
    (folder / "preprocessor_config.json").write_text(json.dumps(settings))
    return model


def change_settings(folder, **changes):
    path = folder / "config.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()) | changes))


@pytest.fixture
def fruit(tmp_path):
    return write_fruit(tmp_path / "fruit", 5)


@pytest.mark.parametrize("name", NETWORKS)
def test_the_features_are_those_of_each_image_alone(name, fruit, load, tmp_path):
    model = save_network(tmp_path / "net", name)
    features = load(fruit, backbone=str(tmp_path / "net")).features
    for row, path in zip(features, sorted(fruit.glob("*/*")), strict=True):
        pixels = np.asarray(Image.open(path).resize((16, 16), Image.Resampling.BILINEAR), np.float32)
        with torch.no_grad():
            expected = NETWORKS[name][1](model, torch.tensor(pixels / 127.5 - 1).permute(2, 0, 1)[None])
        assert_allclose(row, expected[0].numpy(), atol=1e-4)


def test_missing_weights_are_not_drawn_at_random(fruit, load, refusal, tmp_path):
    save_network(tmp_path / "net")
    change_settings(tmp_path / "net", num_hidden_layers=2)
    assert "lack the weights" in refusal(load, fruit, backbone=str(tmp_path / "net"))


def test_neither_code_nor_a_pickle_is_loaded(fruit, load, refusal, tmp_path):
    folder, mark = tmp_path / "net", tmp_path / "ran"
    model = save_network(folder)
    (folder / "own.py").write_text(f"open({str(mark)!r}, 'w')")
    change_settings(folder, auto_map={"AutoConfig": "own.Config", "AutoModel": "own.Model"})
    assert load(fruit, backbone=str(folder)).features.shape == (10, 8)
    change_settings(folder, model_type="own")
    assert "no code of its own" in refusal(load, fruit, backbone=str(folder))
    assert not mark.exists()
    (folder / "model.safetensors").unlink()
    torch.save(model.state_dict(), folder / "pytorch_model.bin")
    assert "model.safetensors" in refusal(load, fruit, backbone=str(folder))
