"""A pretrained network's files and its forward pass. Only this module needs the extra `pretrained`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
from PIL import Image

from elmbench.errors import UserError, one_line

Forward = Callable[[list[Image.Image]], np.ndarray]  # gives a row of features for each picture

FILES = ("config.json", "preprocessor_config.json", "model*.safetensors*")  # none of these can hold code


def is_complete(folder: Path) -> bool:
    """Tells whether the folder has a network's settings, those of its images, and its weights."""
    return all(any(folder.glob(pattern)) for pattern in FILES)


def downloaded_folder(name: str, revision: str | None) -> Path | None:
    """Returns the folder of a hub's model if it was downloaded earlier. It makes no request."""
    with _needs_extra():
        from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):
        found = snapshot_download(name, revision=revision, allow_patterns=[*FILES], local_files_only=True)
        return Path(str(found)) if is_complete(Path(str(found))) else None
    return None


def download(name: str, revision: str | None) -> Path:
    """Returns the folder of a hub's model, which is named by its revision."""
    with _needs_extra():
        from huggingface_hub import snapshot_download

    try:
        return Path(str(snapshot_download(name, revision=revision, allow_patterns=[*FILES])))
    except Exception as error:  # the errors of the client's HTTP library differ between its versions
        raise UserError(
            f"backbone={name} is no folder, and can't be downloaded from the Hugging Face hub "
            f"({one_line(error).partition('. ')[0]}). Check the name and the network, or name a folder that holds it."
        ) from None


def load_network(folder: Path, n_threads: int) -> Forward:
    """Returns the function from pictures to the network's pooled outputs."""
    with _needs_extra():
        import torch
        from transformers import AutoImageProcessor, AutoModel

    files_only = {"local_files_only": True, "trust_remote_code": False}
    with _without_log():
        processor = AutoImageProcessor.from_pretrained(folder, **files_only)
        # Left to the model's settings, `attn_implementation` could name code on the hub.
        model, loading = AutoModel.from_pretrained(
            folder,
            use_safetensors=True,
            attn_implementation=None,
            dtype=torch.float32,
            output_loading_info=True,
            **files_only,
        )
    # The library fills missing weights at random. A classifier such as ViT lacks only those of the pooling layer.
    missing = sorted(loading["missing_keys"])
    if needed := [key for key in missing if not key.startswith("pooler.")]:
        raise ValueError(f"its files lack the weights {needed[0]}")
    network = getattr(model, "vision_model", model)  # a model such as CLIP also has a part for text

    def forward(pictures: list[Image.Image]) -> np.ndarray:
        usual_threads = torch.get_num_threads()
        torch.set_num_threads(n_threads)
        try:
            with torch.inference_mode():
                outputs = network(**processor(images=pictures, return_tensors="pt"))
        finally:
            torch.set_num_threads(usual_threads)
        pooled = outputs.last_hidden_state[:, 0] if missing else outputs.pooler_output
        return np.asarray(pooled.flatten(1).numpy())

    return forward


@contextmanager
def _needs_extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise UserError(
            f'a backbone needs more libraries ({error}). Install them: pip install "elmbench[pretrained]"'
        ) from None


@contextmanager
def _without_log() -> Iterator[None]:
    """Keeps transformers from listing the weights that aren't needed, such as a classifier's last layer."""
    from transformers.utils import logging

    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()
