"""Labels and meshes as other programs export them."""

import json

import numpy as np
import pytest
import trimesh

from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.sim.shapes.targets import MAX_FACES, load_mesh
from sonar_synth_ros.sonar.pictures import write_png

BOX = 40, 10, 60, 70
"""What every form below holds. The turned ones are 60 by 20 before their quarter turn."""


def coco(name="a.png", bbox=(40, 10, 20, 60), **more):
    item = {"id": 0, "image_id": 0, "category_id": 0, "bbox": bbox, **more}
    images, categories = [{"id": 0, "file_name": name}], [{"id": 0, "name": "Tyre"}]
    return json.dumps({"images": images, "categories": categories, "annotations": [item]})


def voc(inside):
    return f"<annotation><object><name>tyre</name>{inside}</object></annotation>"


def cvat(shape):
    image = f'<image name="job/a.png" width="100" height="80">{shape}</image>'
    return f'<?xml version="1.0"?>\n<annotations><version>1.1</version>{image}</annotations>'


def labelme(*shapes):
    return json.dumps({"shapes": [{"label": "tyre", **each} for each in shapes], "imageWidth": 100})


TURNED = "<bndbox><xmin>20</xmin><ymin>30</ymin><xmax>80</xmax><ymax>50</ymax></bndbox>"
ROTATION = "<attributes><attribute><name>rotation</name><value>270</value></attribute></attributes>"
FORMS = {
    "turned in VOC": ("Annotations/a.xml", voc(TURNED + ROTATION)),
    "roLabelImg": (
        "Annotations/a.xml",
        voc(
            "<robndbox><cx>50</cx><cy>40</cy><w>60</w><h>20</h><angle>1.5707963</angle></robndbox>"
        ),
    ),
    "turned in COCO": ("x.json", coco(bbox=(20, 30, 60, 20), attributes={"rotation": 90})),
    "Label Studio": ("result.json", coco("/data/upload/1/a.png")),
    "Label Studio, local": ("result.json", coco("/data/local-files/?d=dive%201%2Fa.png")),
    "CVAT": ("annotations.xml", cvat('<box label="tyre" xtl="40" ytl="10" xbr="60" ybr="70"/>')),
    "CVAT, turned": (
        "annotations.xml",
        cvat('<ellipse label="tyre" cx="50" cy="40" rx="30" ry="10" rotation="90"/>'),
    ),
    "CVAT, polygon": (
        "annotations.xml",
        cvat('<polygon label="tyre" points="40,10;60,30;45,70"/>'),
    ),
    "LabelMe": (
        "images/a.json",
        labelme({"shape_type": "rectangle", "points": [[60, 70], [40, 10]]}),
    ),
    "LabelMe, grouped": (
        "images/a.json",
        labelme(*({"group_id": 0, "points": [[40, y], [60, y + 5], [50, y]]} for y in (10, 65))),
    ),
}


def write(path, text=None):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text) if text else write_png(path, np.zeros((80, 100), np.uint8))


@pytest.mark.parametrize("form", FORMS)
def test_each_tool_gives_the_same_box(tmp_path, form):
    write(tmp_path / "images/a.png")
    write(tmp_path / FORMS[form][0], FORMS[form][1])
    [frame] = read_labelled(tmp_path)
    assert [(a.label, a.box) for a in frame.annotations] == [("tyre", pytest.approx(BOX, abs=1e-3))]


@pytest.mark.parametrize(
    ("layout", "entry", "above"),
    [
        ("{kind}/{split}", "images/{split}", ""),
        ("{kind}/{split}", "[images/{split}]", "path: /home/else/set\n"),
        ("{split}/{kind}", "../{split}/images", ""),
        ("{kind}/{split}", "{split}.txt", ""),
    ],
)
def test_a_data_yaml_gives_val_for_scoring_and_train_for_training(
    tmp_path, caplog, layout, entry, above
):
    for split in ("train", "val"):
        write(tmp_path / layout.format(kind="images", split=split) / f"{split}.png")
        write(
            tmp_path / layout.format(kind="labels", split=split) / f"{split}.txt", "1 .5 .5 .2 .75"
        )
        write(tmp_path / f"{split}.txt", f"./images/{split}/{split}.png\n")
    lines = (f"{split}: {entry.format(split=split)}\n" for split in ("train", "val"))
    write(tmp_path / "data.yaml", f"{above}{''.join(lines)}names: [person, tyre]")
    for source, split in ((tmp_path, "val"), (tmp_path / "data.yaml", "train")):
        [frame] = read_labelled(source, split=split)
        assert (frame.path.stem, f"reading `{split}`" in caplog.text) == (split, True)
        assert [(a.label, a.box) for a in frame.annotations] == [("tyre", pytest.approx(BOX))]


def test_meshes_with_accents_colours_and_units_of_their_own(tmp_path):
    crate = trimesh.creation.box((1, 0.5, 0.2))
    (tmp_path / "a.obj").write_bytes(
        "# Pièce créée à Brest\n".encode("latin-1") + crate.export(file_type="obj").encode()
    )
    coloured = crate.copy()
    coloured.visual.face_colors = np.random.default_rng(0).integers(255, size=(12, 4))
    coloured.export(tmp_path / "b.ply")
    text = trimesh.creation.box((100, 20, 50)).export(file_type="dae").decode()
    assert "<up_axis>Y_UP</up_axis>" in text
    (tmp_path / "c.dae").write_text(text.replace("<up_axis>", '<unit meter="0.01"/><up_axis>'))
    for path in tmp_path.iterdir():
        assert load_mesh(path).extent == pytest.approx((1, 0.5, 0.2)), path


@pytest.mark.parametrize("suffix", ["stl", "obj", "ply"])
def test_an_oversize_mesh_is_refused_before_it_is_parsed(tmp_path, suffix):
    """None of these could be parsed, so the count alone refuses them."""
    count = MAX_FACES + 1
    data = {
        "stl": b"endfacet" * count,
        "obj": b"\nf x" * count,
        "ply": f"ply\nelement face {count}\n".encode() + bytes(count),
    }
    (path := tmp_path / f"a.{suffix}").write_bytes(data[suffix])
    with pytest.raises(SonarError, match=f"has {count} triangles"):
        load_mesh(path)
