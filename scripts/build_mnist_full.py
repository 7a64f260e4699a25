"""Rebuild data/mnist_full.npz from MNIST's two original training files, unpacked in a folder.

python scripts/build_mnist_full.py FOLDER
"""

import hashlib
import sys
from pathlib import Path

import numpy as np

from regret_dynamics.paths import DATA

IMAGES_MD5 = "6bbc9ace898e44ae57da46a324031adb"

if __name__ == "__main__":
    images, labels = (
        Path(sys.argv[1], f"train-{name}-ubyte").read_bytes() for name in ("images-idx3", "labels-idx1")
    )
    if hashlib.md5(images).hexdigest() != IMAGES_MD5:
        sys.exit("These are not MNIST's original training images.")
    np.savez_compressed(
        DATA / "mnist_full.npz",
        images=np.frombuffer(images, np.uint8, offset=16).reshape(-1, 784),  # the offsets skip IDX's headers
        labels=np.frombuffer(labels, np.uint8, offset=8),
    )
    print("SHA-256 of the file:", hashlib.sha256((DATA / "mnist_full.npz").read_bytes()).hexdigest())
