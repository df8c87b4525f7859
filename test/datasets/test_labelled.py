import json

import numpy as np
import pytest

from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.sonar.pictures import write_png


def voc(sides, name="Tire"):
    box = "".join(f"<{tag}>{value}</{tag}>" for tag, value in sides.items())
    return f"<annotation><object><name>{name}</name><bndbox>{box}</bndbox></object></annotation>"


def mask(value):
    pixels = np.zeros((50, 100, np.size(value)), np.uint8)
    pixels[10:30, 20:60] = value
    return pixels


def folder(root, files, picture="images/a b é.PNG"):
    for name, content in {picture: mask(9), **files}.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            (root / name).write_bytes(content.encode())
        else:
            write_png(root / name, content)
    return root


COCO = {
    "images": [{"id": 7, "file_name": "a b é.PNG"}],
    "categories": [{"id": 3, "name": "TYRE"}],
    "annotations": [{"image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 20]}],
}
FORMS = {
    "coco": {"labels.json": json.dumps(COCO), "notes.json": "{}"},
    "voc": {"Annotations/a b é.xml": voc({"xmin": 20, "ymin": 10, "xmax": 60.0, "ymax": 30})},
    "voc x y w h": {"boxes/a b é.XML": voc({"x": 20, "y": 10, "w": 40, "h": 20})},
    "yolo": {"labels/a b é.txt": "\ufeff1 .4 .4 .4 .4\r\n\r\n", "classes.txt": "can\r\ntyre\r\n"},
    "yolo polygon": {"images/a b é.txt": "0 .2 .2 .6 .2 .6 .6", "data.yaml": "names: {0: tire}"},
    "index mask": {"masks/a b é.png": mask(9)},
    "colour mask": {"masks/a b é.png": mask((0, 0, 128))},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_format_gives_the_same_box(tmp_path, form):
    strays = {"images/Thumbs.db": "x", "images/._a.png": "x"}
    root = folder(tmp_path, FORMS[form] | strays)
    [frame] = read_labelled(root, renames={"9": "tyre", "#800000": "tyre"})
    [truth] = frame.annotations
    assert (truth.label, truth.box) == ("tyre", pytest.approx((20, 10, 60, 30)))


def test_yolo_splits_under_images_and_labels(tmp_path):
    files = {"labels/val/a.txt": "0 .4 .4 .4 .4", "data.yaml": "names: [person]"}
    [frame] = read_labelled(folder(tmp_path, files, "images/val/a.png") / "images/val")
    assert frame.annotations[0].label == "person"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("labels/a.txt", "0 20 10 40 20", "line 1"),
        ("labels/a.txt", "0 .4 .4 .4 .4\n0 0,4 0,4 0,4 0,4", "line 2"),
        ("boxes/a.xml", "<annotation>", "no element"),
        ("boxes/a.xml", voc({"x": 1}), "bndbox"),
        ("masks/a.png", np.zeros((9, 9), np.uint8), "size"),
        ("coco.json", json.dumps(COCO), "picture a b é.PNG is missing"),
    ],
)
def test_a_bad_label_file_is_named(tmp_path, name, content, cause):
    with pytest.raises(SonarError, match=f"{name}: .*{cause}"):
        read_labelled(folder(tmp_path, {name: content}, "images/a.png"))


def test_no_labels_is_an_error_and_not_an_empty_set(tmp_path):
    with pytest.raises(SonarError, match="no labels"):
        read_labelled(folder(tmp_path, {}))


def test_real_boxes_and_masks_agree(data):
    def tyres(**settings):
        frames = read_labelled(data / "aris_tank/train", **settings)
        return {f.path.name for f in frames for each in f.annotations if each.label == "tyre"}

    boxed, masked = tyres(), tyres(label_format="masks", renames={"9": "tyre"})
    assert len(boxed & masked) > 0.95 * len(boxed | masked) > 100
