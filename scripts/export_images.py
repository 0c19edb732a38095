"""Save the papers' image sets as folders of PNG files, so that `backbone=` can take them.

python scripts/export_images.py DATA_DIR FOLDER

Of a large set, evenly spaced images are kept, since each costs a pass through the network.
"""

import argparse
import math
from pathlib import Path

import numpy as np
from PIL import Image

from elmbench.winner import read_dataset

MOST_IMAGES = 800
SIZES = {"orl": [112, 92], "yaleb": [40, 30], "umist": [32, 32], "coil20": [32, 32], "usps": [16, 16]}


def export(name: str, data_dir: str, folder: Path) -> None:
    dataset = read_dataset(name=name, data_dir=data_dir, image_size=SIZES[name])
    pixels = dataset.features
    images = (
        np.rint(255 * (pixels - pixels.min()) / np.ptp(pixels)).astype(np.uint8).reshape(-1, *SIZES[name])
    )
    if dataset.origin == "coil20.mat":  # it stores each image by columns
        images = images.transpose(0, 2, 1)
    for row in range(0, len(images), math.ceil(len(images) / MOST_IMAGES)):
        path = folder / name / dataset.classes[dataset.labels[row]] / f"{row}.png"
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(images[row]).save(path)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data_dir")
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    for name in SIZES:
        export(name, arguments.data_dir, arguments.folder)
