"""Implements `sonar-synth export`."""

from argparse import Namespace
from pathlib import Path

import numpy as np

from ..detect import Model
from ..detect.export import export_checked
from ..errors import SonarError
from ..settings.options import DetectOptions
from ..sim import SimConfig, Simulator
from ..sonar import Ping
from ..system.writing import staged


def _pings() -> dict[str, Ping]:
    """Returns the pings on which the exported graph is checked against torch, by their titles."""
    crowded = SimConfig(targets_per_scene=(4, 4), empty_share=0)
    full = Simulator(crowded.changed(bins=1024, beams=512)).ping(0).ping
    odd = Simulator(crowded.changed(bins=399, beams=257)).ping(0).ping
    return {
        "full 1024x512 frame": full,
        "empty frame": Ping(np.zeros_like(full.image), full.geometry),
        "odd 399x257 frame": odd,
    }


def run(args: Namespace) -> None:
    """Writes a detector as an ONNX file, which is kept only if it agrees with torch."""
    model = Model.load(args.model or DetectOptions.model)
    path = args.out or Path(f"{model.folder.resolve().name}.onnx")
    if path.exists() and not path.is_file():
        raise SonarError(f"{path} is not a file, and --out names one")
    with staged(path, ".onnx") as unfinished:
        try:
            for line in export_checked(model, unfinished, _pings()):
                print(line)
        except SonarError:
            unfinished.unlink(missing_ok=True)
            raise
    height, width = model.canvas
    print(f"wrote {path}: canvas 1x1x{height}x{width}; classes {', '.join(model.classes)}")
