import json

import cv2
import numpy as np
from support import tyre_ping

from sonar_synth_ros.sonar.pictures import read_picture, write_png


def test_each_picture_comes_out_under_its_stem_at_its_size(cli, tmp_path):
    (folder := tmp_path / "in").mkdir()
    shapes = {"a.jpg": (399, 513), "b.PNG": (1000, 48), "c.tiff": (9, 8)}
    for name, shape in shapes.items():
        cv2.imwrite(str(folder / name), cv2.resize(tyre_ping().ping.image, shape[::-1]))
    (folder / "bad.png").write_text("no picture")
    status, _, errors = cli("stylize", folder, "--out", tmp_path / "out", "--style", "sea")
    assert (status, "bad.png" in errors) == (1, True)
    made = {path.name: read_picture(path).shape for path in (tmp_path / "out").iterdir()}
    assert made == {f"{name[0]}.png": shape for name, shape in shapes.items()}
    assert "already exists" in cli("stylize", folder, "--out", tmp_path / "out")[2]


def test_an_unknown_style_leaves_nothing(cli, tmp_path):
    write_png(tmp_path / "a.png", tyre_ping().ping.image)
    status, _, errors = cli("stylize", tmp_path, "--out", tmp_path / "out", "--style", "x")
    assert (status, "seabed" in errors, (tmp_path / "out").exists()) == (1, True, False)


def test_simulated_depth_frames_are_labelled_and_can_be_styled(cli, tmp_path):
    made = tmp_path / "set"
    sensor = ("--sensor", "depth_camera", "--bins", 240, "--beams", 320)
    assert cli("simulate", "--out", made, "--count", 6, *sensor)[0] == 0
    coco = json.loads((made / "annotations.json").read_text())
    assert len(coco["annotations"]) > 3
    record = coco["images"][0]
    depth, base = (read_picture(made / each["file_name"]) for each in (record["depth"], record))
    assert cli("stylize", made / "depth", "--layout", "depth", "--out", tmp_path / "out")[0] == 0
    finite = np.isfinite(depth)
    for picture in (base, read_picture(tmp_path / "out/000000.png")):
        assert np.corrcoef(depth[finite], picture[finite])[0, 1] < -0.5


def test_a_style_leaves_a_data_sets_labels_as_they_are(cli, tmp_path):
    for name, flags in (("plain", ()), ("styled", ("--style", "oculus"))):
        sonar = ("--bins", 200, "--beams", 128, "--layout", "fan")
        assert cli("simulate", "--out", tmp_path / name, "--count", 3, *sonar, *flags)[0] == 0
    plain, styled = (
        json.loads((tmp_path / name / "annotations.json").read_text())
        for name in ("plain", "styled")
    )
    assert plain["annotations"]
    assert (plain["images"], plain["annotations"]) == (styled["images"], styled["annotations"])
    assert len({path.read_bytes() for path in tmp_path.glob("*/images/000000.png")}) == 2
