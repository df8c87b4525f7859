"""Reads and writes COCO data sets. An image may carry geometry options under the key `sonar`."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..sonar import Annotation
from ..sonar.annotation import enclosing_box
from ..system.reading import MAX_DATA, read_bytes, read_json
from ..system.writing import write_atomic

Record = dict[str, Any]
ANNOTATIONS_FILE = "annotations.json"


def is_coco(path: Path) -> bool:
    """Returns whether a JSON file looks like COCO annotations."""
    return b'"images"' in read_bytes(path, MAX_DATA).replace(b"\0", b"")  # UTF-16 has zeros.


def _by_id(items: Sequence[Record], section: str) -> dict[str, Record]:
    """Returns the items by their ids. It raises `ValueError` if different items share one."""
    found: dict[str, Record] = {}
    for item in items:
        if found.setdefault(_id(item["id"]), item) != item:
            raise ValueError(f"two {section} have the id {item['id']}")
    return found


def _id(value: object) -> str:
    """Returns an id in one spelling, since tools write it as 7, 7.0 or "7"."""
    return str(value).strip().removesuffix(".0")


def read_coco(path: Path) -> Iterator[tuple[Record, list[Annotation]]]:
    """Returns an iterator over each image's record and annotations.

    A crowd is marked as difficult. A malformed file raises `ValueError`, `KeyError` or `TypeError`.
    """
    data = read_json(path, MAX_DATA)
    categories, images = (_by_id(data[section], section) for section in ("categories", "images"))
    by_image = defaultdict(list)
    for item in data["annotations"]:
        category, image = _id(item["category_id"]), _id(item["image_id"])
        if category not in categories or image not in images:
            lacking = f"category {category}" if image in images else f"image {image}"
            raise ValueError(f"an annotation names {lacking}, which is not listed")
        if (name := categories[category]["name"]) in (None, ""):
            raise ValueError(f"category {category} has no name")
        if len(item["bbox"]) != 4:
            raise ValueError(f"a bbox of image {image} is not [x, y, width, height]")
        x, y, width, height = map(float, item["bbox"])
        box, crowd = (x, y, x + width, y + height), bool(int(item.get("iscrowd") or 0))
        attributes = item.get("attributes")
        if isinstance(attributes, dict):  # CVAT gives the box as it was before its rotation.
            box = enclosing_box(box, float(attributes.get("rotation") or 0))
        by_image[image].append(Annotation(str(name), box, difficult=crowd))
    return ((record, by_image[image]) for image, record in images.items())


def annotation_record(annotation: Annotation, shape: tuple[int, ...]) -> Record:
    """Returns an annotation as a record for `write_coco`, with its mask run-length encoded.

    `shape` is the image's. The record has a `label`, which `write_coco` turns into a category id.
    """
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
    """Writes a COCO file, numbering the classes, images and annotations from 1.

    Each of `frames` is an image's record, with its objects as `annotation_record` gives them.
    """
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
    write_atomic(path, json.dumps(data).encode())
