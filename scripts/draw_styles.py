"""Draws docs/images/styles.jpg: a simulated ping in each shipped style, beside real frames."""

import argparse
from pathlib import Path

import cv2
import numpy as np

from sonar_synth_ros.outputs.sheets import stacked, titled
from sonar_synth_ros.sim import SimConfig, Simulator
from sonar_synth_ros.sonar import scale_intensity
from sonar_synth_ros.sonar.pictures import list_pictures, read_picture
from sonar_synth_ros.style import Stylist

_BINS, _BEAMS = 512, 256


def _cut_outs(folder: Path) -> np.ndarray:
    """Returns a mosaic of the eight largest cut-outs in a folder, at their own scale."""
    pictures = sorted(
        map(read_picture, sorted(folder.glob("*/*.jpg"))), key=lambda p: -min(p.shape)
    )
    tiles = [scale_intensity(picture)[:128, :128] for picture in pictures[:8]]
    return np.block([tiles[index : index + 2] for index in range(0, 8, 2)])


def main() -> None:
    """Draws the sheet, and writes it into docs/images."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real sets")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    ping = Simulator(SimConfig(bins=_BINS, beams=_BEAMS, fov=60)).ping([8, args.seed]).ping
    seabed = scale_intensity(read_picture(list_pictures(args.data / "oculus_seabed")[0]))
    panels = {
        "simulated": ping.scaled,
        **{f"style {name}": Stylist(name)(ping).image for name in ("seabed", "oculus")},
        "real oculus_seabed": cv2.resize(seabed, (_BEAMS, _BINS)),
        "style sea": Stylist("sea")(ping).image,
        "real oculus_crops": _cut_outs(args.data / "oculus_crops"),
    }
    sheet = stacked([titled(title, image) for title, image in panels.items()], axis=1)
    path = Path(__file__).parents[1] / "docs/images/styles.jpg"
    cv2.imwrite(str(path), sheet, (cv2.IMWRITE_JPEG_QUALITY, 88))


if __name__ == "__main__":
    main()
