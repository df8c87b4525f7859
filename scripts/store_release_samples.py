"""Writes the small stored folders in test/stored, with the code of an earlier release.

Run it with that release's checkout first on the path:

    PYTHONPATH=RELEASE python scripts/store_release_samples.py test/stored/0.2.0.tar.xz

Weights repeat a short pattern, so that the archive is small. `expected.npz` holds what the release
itself computes from them.
"""

import importlib
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file, save_file

_PATTERN = 97
_RECIPES = {
    "detector": "canvas: [96, 96]\ncrop: [96, 96]\nfinishing_share: 0\ntest_scenes: 0",
    "stylebank": "pings: 2\ncentred_crops: 2",
    "refiner": "pings: 2",
}


def _released(module: str) -> Any:
    """Imports a module of the release that is first on the path."""
    return importlib.import_module(f"sonar_synth_ros.{module}")


def _patterned(name: str, tensor: torch.Tensor) -> torch.Tensor:
    """Returns a large tensor with its first values repeated throughout, so that it compresses."""
    if tensor.numel() <= 4 * _PATTERN or name.startswith("history"):
        return tensor
    return tensor.flatten()[torch.arange(tensor.numel()) % _PATTERN].view(tensor.shape)


def _train(kind: str, folder: Path, frames: Path) -> None:
    """Trains a model into a folder, beside a copy that was stopped before its last step."""
    (recipe := folder / f"{kind}.yaml").write_text(
        _RECIPES[kind] + "\nsimulation: {bins: 96, beams: 96}"
    )
    words = ["train", kind, "--recipe", recipe, "--steps", 3, "--batch", 2, "--workers", 0]
    words += ["--save-seconds", 0, *(() if kind == "detector" else ("--frames", frames))]
    loop = _released("training.loop")
    save = loop.save_checkpoint

    def save_patterned(path: Path, network: torch.nn.Module, *rest: Any) -> None:
        network.load_state_dict({n: _patterned(n, v) for n, v in network.state_dict().items()})
        save(path, network, *rest)
        if not (stopped := folder / f"{kind}-stopped").exists():
            shutil.copytree(path.parent, stopped)
            small = {n: _patterned(n, v) for n, v in load_file(path).items()}
            save_file(small, stopped / path.name, {"format": "1"})

    loop.save_checkpoint = save_patterned
    assert not _released("cli").main(list(map(str, [*words, "--out", folder / kind])))
    loop.save_checkpoint = save
    for picture in folder.glob("*/*.png"):
        picture.unlink()


def _expected(folder: Path, image: np.ndarray) -> dict[str, np.ndarray]:
    """Returns what the release computes for a picture with the models in `folder`."""
    model = _released("detect").Model.load(folder / "detector")
    network = _released("detect.weights").load_network(model).requires_grad_(False)
    boxes = torch.tensor([[[10.0, 12, 40, 50], [5, 20, 90, 85]]])
    logits, offsets, *_ = network.classify(
        network.regions(torch.tensor(image[None, None]).float()), boxes
    )
    detector = _released("detect").Detector(model=str(model.folder), layout="plain", min_score=1e-4)
    best = detector(image).detections[0]
    ping = _released("sonar").PingBuilder()(image)
    styled = {
        kind: _released("style").Stylist(str(folder.resolve() / kind))(ping).image
        for kind in ("stylebank", "refiner")
    }
    found = {"boxes": boxes, "logits": logits, "offsets": offsets}
    return {"image": image, "best": np.array([*best.box, best.score]), **styled} | {
        name: value.numpy() for name, value in found.items()
    }


def main() -> None:
    """Trains each kind of model, and writes the archive that the first argument names."""
    archive = Path(sys.argv[1]).resolve()
    image = np.random.default_rng(0).integers(20, 90, (96, 96), np.uint8)
    image[30:50, 40:70] += 150
    with tempfile.TemporaryDirectory() as name, tarfile.open(archive, "w:xz") as stored:
        os.chdir(name)
        folder = Path()
        np.save(frames := Path("frames.npy"), np.stack([np.tile(image, (2, 2))] * 2))
        for kind in _RECIPES:
            _train(kind, folder, frames)
        np.savez_compressed("expected.npz", **_expected(folder, image))  # type: ignore[arg-type]
        for path in sorted(folder.iterdir()):
            stored.add(path)


if __name__ == "__main__":
    main()
