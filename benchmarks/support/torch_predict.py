"""The cat checker on PyTorch, with the network of Hugging Face's transformers.

python torch_predict.py WEIGHTS DATA_DIRECTORY < lines of "width height path"
"""

import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from safetensors.torch import load_file
from transformers import Dinov2Config, Dinov2Model

MEAN, STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


def load_network(weights_path):
    config = Dinov2Config(hidden_size=384, num_attention_heads=6, image_size=518)
    return Dinov2Model.from_pretrained(
        None, config=config, state_dict=load_file(weights_path)
    ).eval()


@torch.inference_mode()
def compute_tokens(network, pixels):
    x = (torch.from_numpy(np.array(pixels)) / 255 - MEAN) / STD
    return network(x[None].permute(0, 3, 1, 2)).last_hidden_state[0]


def main(weights_path, data_directory):
    network, core_count = load_network(weights_path), torch.get_num_threads()
    checker = dict(np.load(Path(data_directory, "checker.npz")))
    pooling = dict(np.load(Path(data_directory, "dinov2-pooling.npz")))

    def predict_line(line):
        width, height, path = line.rstrip("\n").split(" ", 2)
        image = Image.open(path).convert("RGB").resize((int(width), int(height)))
        tokens = compute_tokens(network, image)
        patches = tokens[1:]
        focus = (patches @ torch.from_numpy(pooling["query"])).softmax(0) @ patches
        x = torch.cat([tokens[0], focus, patches.amax(0), patches.amin(0)]).numpy()
        z = checker["w"] @ (x - pooling["mean"]) / 2 + checker["b"]
        return f"{path},{1 / (1 + np.exp(-z))}"

    torch.set_num_threads(1)  # one image per core is faster than all cores on one image
    with ThreadPoolExecutor(core_count) as executor:
        print("path,probability", *executor.map(predict_line, sys.stdin), sep="\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
