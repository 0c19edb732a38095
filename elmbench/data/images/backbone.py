"""Images as the features of a frozen pretrained network, the backbone. Each image passes through it once."""

import hashlib
import re
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from joblib import effective_n_jobs
from PIL import Image
from tqdm import tqdm

from elmbench.core.arrays import Matrix
from elmbench.data.images import network
from elmbench.data.images.pixels import read_picture
from elmbench.data.schema import BackboneVersion
from elmbench.errors import UserError, one_line
from elmbench.files import expanded, replacing, write_atomically
from elmbench.settings.config import Config

SUGGESTED = "facebook/dinov2-small"
BATCH = 8  # images. On a processor, larger batches are no faster.
RECIPE = 1  # raise it when the same image and the same weights come to give other features
_COMMIT = re.compile(r"[0-9a-f]{40}")


@dataclass
class Backbone:
    """A network whose files are at hand. It is loaded only for an image that the cache lacks."""

    version: BackboneVersion
    folder: Path
    config: Config  # gives the cache and the number of cores
    verbose: bool = True

    def features(self, root: Path, files: list[str], is_grey: bool) -> Matrix:
        """Returns a row for each file. Files with the same content get the same row."""
        cache = _cache_of(self.version, self.config) / f"{'grey' if is_grey else 'colour'}-{RECIPE}"
        entries = [cache / f"{_hash(root / file)}.npy" for file in files]
        rows = {}
        for entry in entries:
            with suppress(OSError, ValueError, EOFError):  # an entry that is absent or damaged is computed
                rows[entry] = np.load(entry)
        new = list(
            {entry: file for entry, file in zip(entries, files, strict=True) if entry not in rows}.items()
        )
        if new:
            self._compute(root, new, is_grey)
        return np.array([rows[entry] if entry in rows else np.load(entry) for entry in entries], float)

    def _compute(self, root: Path, new: list[tuple[Path, str]], is_grey: bool) -> None:
        """Writes each file's entry in the cache as soon as its batch ends, so an interrupted run goes on."""
        self._apply([Image.new("RGB", (224, 224))])  # a network that doesn't work fails before a bar is drawn
        interval = 0.1 if sys.stderr.isatty() else 30.0
        with tqdm(
            total=len(new), desc="Features", unit="image", mininterval=interval, disable=not self.verbose
        ) as bar:
            for start in range(0, len(new), BATCH):
                batch = new[start : start + BATCH]
                rows = self._apply([read_picture(root, file, is_grey) for _, file in batch])
                for (entry, _), row in zip(batch, rows, strict=True):
                    with replacing(entry) as partial, partial.open("wb") as stream:
                        np.save(stream, row)
                bar.update(len(batch))

    @cached_property
    def _forward(self) -> network.Forward:
        return network.load_network(self.folder, effective_n_jobs(self.config.n_jobs))

    def _apply(self, pictures: list[Image.Image]) -> np.ndarray:
        try:
            return np.asarray_chkfinite(self._forward(pictures))
        except (UserError, MemoryError):
            raise
        except Exception as error:  # a model of another kind may raise anything
            raise UserError(
                f"the backbone {self.version.name} gives no features of images ({one_line(error).partition('. ')[0]}). "
                f"Name one that has a pooled output and no code of its own, such as {SUGGESTED}."
            ) from None


def named_backbone(name: str, config: Config, verbose: bool = True, commit: str | None = None) -> Backbone:
    """Returns the backbone that the user named: a folder, or else a model of the hub, downloaded if need be."""
    is_local = expanded(name).is_dir()
    if is_local:
        folder = expanded(name).resolve()
    else:
        folder = network.downloaded_folder(name, commit) or network.download(name, commit)
    if not network.is_complete(folder):
        raise UserError(
            f"backbone={name} lacks config.json, preprocessor_config.json or model.safetensors. Name a model of "
            f"images that has all three, such as {SUGGESTED}."
        )
    digest = _digest(folder)
    version = BackboneVersion(*((folder.name, digest) if is_local else (name, folder.name)), digest)
    if is_local:  # a saved model names no path, so the user's cache remembers it
        write_atomically(_cache_of(version, config) / "folder.txt", str(folder).encode())
    return Backbone(version, folder, config, verbose)


def recorded_backbone(version: BackboneVersion, config: Config) -> Backbone:
    """Returns a saved model's backbone. The model may be anyone's, so it chooses no download and no path.

    Unless `config` names the backbone, it must be one that the user has downloaded or named before.
    """
    commit = version.revision if _COMMIT.fullmatch(version.revision) else None
    described = f"the model needs the backbone {version.name} at revision {version.revision[:12]}"
    if config.backbone:
        folder: Path | None = named_backbone(config.backbone, config, commit=commit).folder
    else:
        folder = network.downloaded_folder(version.name, commit) if commit else None
    if folder is None and (note := _cache_of(version, config) / "folder.txt").exists():
        folder = Path(note.read_text(encoding="utf-8"))
    if folder is None or not folder.is_dir():
        remedy = (
            f"To download it, pass backbone={version.name}"
            if commit
            else "Pass its folder as backbone=FOLDER"
        )
        raise UserError(f"{described}, which isn't found on this machine. {remedy}.")
    if _digest(folder) != version.digest:
        raise UserError(f"{described}, but {folder} holds other files. Pass that one as backbone=.")
    return Backbone(version, folder, config)


def _cache_of(version: BackboneVersion, config: Config) -> Path:
    """Only hexadecimal digits name the folder, whatever a saved model holds."""
    return expanded(config.cache_dir) / "features" / re.sub(r"[^0-9a-f]", "", version.digest)[:16]


def _digest(folder: Path) -> str:
    """Returns a hash of the network's settings and weights, which is the same for every copy of them."""
    files = [path for pattern in network.FILES for path in sorted(folder.glob(pattern))]
    return hashlib.sha256("".join(map(_hash, files)).encode()).hexdigest()


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
