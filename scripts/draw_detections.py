"""Draws docs/images/real_detections.jpg: real frames with the default model's detections."""

import argparse
from pathlib import Path

import cv2

from sonar_synth_ros import Pipeline
from sonar_synth_ros.outputs.overlay import draw_overlay
from sonar_synth_ros.outputs.sheets import stacked

# Frames of `oculus_seabed` that show its one object from far off, nearer, and close by.
_FRAMES = 280, 560, 460


def main() -> None:
    """Runs the default model on the real frames, and writes the sheet into docs/images."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of real sets")
    pictures = parser.parse_args().data / "oculus_seabed/images"
    pipeline, overlays = Pipeline(layout="polar", fov=60), []
    for number in _FRAMES:
        [result] = pipeline.run(pictures / f"Oculus_20250805_171720_frame_{number:05d}.png")
        overlays.append(draw_overlay(result))
    path = Path(__file__).parents[1] / "docs/images/real_detections.jpg"
    cv2.imwrite(str(path), stacked(overlays, axis=1), (cv2.IMWRITE_JPEG_QUALITY, 88))


if __name__ == "__main__":
    main()
