"""Regenerate the oracle for the DINOv2 graph. It needs torch and transformers, but not catlr.

python -m scripts.extract_reference_tokens WEIGHTS
"""

import sys

import numpy as np

from benchmarks.support.torch_predict import compute_tokens, load_network
from harness.paths import ROOT, load_sample


def main(weights_path: str) -> None:
    pixels = np.asarray(load_sample("cat").resize((154, 98)))  # not square, to catch swapped axes
    tokens = compute_tokens(load_network(weights_path), pixels).numpy().astype(np.float16)
    np.savez_compressed(ROOT / "tests/features/fixtures/dinov2.npz", pixels=pixels, tokens=tokens)


if __name__ == "__main__":
    main(sys.argv[1])
