"""COCO data sets. An image may carry its geometry, as options, under the key `sonar`."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..sonar import Annotation

Record = dict[str, Any]
ANNOTATIONS_FILE = "annotations.json"


def read_coco(path: Path) -> Iterator[tuple[str, list[Annotation], Record]]:
    """Each image's file name, annotations and geometry."""
    data = json.loads(path.read_bytes())
    names = {category["id"]: str(category["name"]) for category in data["categories"]}
    by_image = defaultdict(list)
    for item in data["annotations"]:
        x, y, width, height = map(float, item["bbox"])
        box, crowd = (x, y, x + width, y + height), bool(int(item.get("iscrowd", 0)))
        by_image[item["image_id"]].append(
            Annotation(names[item["category_id"]], box, difficult=crowd)
        )
    if strays := by_image.keys() - {image["id"] for image in data["images"]}:
        raise ValueError(f"annotations name image id {strays.pop()!r}, which is not listed")
    for image in data["images"]:
        yield image["file_name"].replace("\\", "/"), by_image[image["id"]], image.get("sonar", {})


def annotation_record(annotation: Annotation, shape: tuple[int, ...]) -> Record:
    """With its mask as run lengths, and its label still to be turned into a category id."""
    from pycocotools.mask import encode

    x0, y0, x1, y1 = annotation.box
    mask = annotation.full_mask(shape)
    runs = encode(np.asfortranarray(mask).view(np.uint8))
    return {
        "label": annotation.label,
        "bbox": [x0, y0, x1 - x0, y1 - y0],
        "area": int(np.count_nonzero(mask)),
        "segmentation": {"size": runs["size"], "counts": runs["counts"].decode()},
        "iscrowd": int(annotation.difficult),
    }


def write_coco(
    path: Path, classes: Sequence[str], frames: Sequence[tuple[Record, list[Record]]], info: Record
) -> None:
    images, annotations = [], []
    for image_id, (image, records) in enumerate(frames, 1):
        images.append({"id": image_id, **image})
        for record in map(dict, records):
            category = classes.index(record.pop("label")) + 1
            annotations.append({"image_id": image_id, "category_id": category, **record})
    data = {
        "info": info,
        "categories": [{"id": index, "name": name} for index, name in enumerate(classes, 1)],
        "images": images,
        "annotations": [{"id": index, **each} for index, each in enumerate(annotations, 1)],
    }
    partial = path.with_suffix(".partial")
    partial.write_text(json.dumps(data))
    partial.rename(path)
