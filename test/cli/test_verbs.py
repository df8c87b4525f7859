import json
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image
from pycocotools.coco import COCO
from support import tyre_ping

from sonar_synth_ros.sonar.pictures import write_png


@pytest.fixture
def pictures(tmp_path):
    folder = tmp_path / "sea trial é"
    folder.mkdir()
    write_png(folder / "ping2.png", tyre_ping().ping.image)
    write_png(folder / "ping10.PNG", np.zeros((64, 64), np.uint16))
    (folder / "notes.txt").write_text("stray")
    return folder


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_detect_writes_a_line_a_mask_and_an_overlay_for_each_frame(cli, pictures, tmp_path):
    out, log = tmp_path / "out", tmp_path / "found.jsonl"
    geometry = ("--fov", 90, "--range", 0.5, 6.5)
    status, printed, _ = cli("detect", pictures, "--jsonl", log, "--out", out, *geometry)
    assert (status, "ping2.png: tyre" in printed) == (0, True)
    first, second = lines(log)
    assert second == {"frame": "ping10.PNG", "stamp": None, "detections": []}
    assert list(first["detections"][0]) == [
        *("label", "score", "box", "range_m", "bearing_deg", "id", "objectness")
    ]
    assert first["detections"][0]["bearing_deg"] == pytest.approx(20, abs=1.5)
    assert lines(out / "detections.jsonl") == [first, second]
    assert cv2.imread(str(out / "masks/ping2.png"), -1).shape == (400, 256)
    assert cv2.imread(str(out / "overlays/ping2.png")).shape[1] > 600


def test_a_bad_picture_is_named_and_the_rest_are_served(cli, pictures, tmp_path):
    (pictures / "ping1.png").write_text("not a picture")
    status, _, errors = cli("detect", pictures, "--jsonl", tmp_path / "log")
    assert (status, errors.count("ping1.png")) == (1, 1)
    assert ["error" in line for line in lines(tmp_path / "log")] == [True, False, False]


@pytest.mark.parametrize(
    "verb", ["detect --jsonl", "detect --out", "evaluate --out", "simulate --out"]
)
def test_nothing_is_overwritten(cli, pictures, verb):
    name, flag = verb.split()
    target = pictures / "notes.txt" if flag == "--jsonl" else pictures
    status, _, errors = cli(name, *[pictures][: name != "simulate"], flag, target)
    assert (status, "already exists" in errors) == (1, True)
    assert (pictures / "notes.txt").read_text() == "stray"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("detect nowhere", "no file or folder nowhere"),
        ("simulate --out x --target unicorn", "person, tyre"),
        ("simulate --out x --fov 200", "fov lies between 10 and 170"),
        ("simulate --bag x#2 --storage sqlite3", "cannot hold"),
        ("detect . --sonar acme", "oculus, stonefish"),
        ("train detector --out x --recipe quick", "fast, paper"),
        ("train detector --out x --preset big", "resnet18"),
    ],
)
def test_a_mistake_is_one_line_and_leaves_nothing(cli, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    status, _, errors = cli(*words.split())
    assert (status, errors.count("\n"), cause in errors) == (1, 1, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("layout", ["polar", "fan"])
def test_simulate_writes_coco_that_evaluate_scores(cli, tmp_path, layout):
    made, report = tmp_path / "set", tmp_path / "report"
    assert cli("simulate", "--out", made, "--count", 40, "--layout", layout)[0] == 0
    coco = COCO(made / "annotations.json")
    assert len(coco.imgs) == 40 < len(coco.anns)
    for item in coco.anns.values():
        assert list(cv2.boundingRect(np.ascontiguousarray(coco.annToMask(item)))) == item["bbox"]
    shutil.move(made, made := tmp_path / "moved")
    assert cli("evaluate", made, "--out", report)[0] == 0
    assert json.loads((report / "scores.json").read_text())["classes"]["tyre"]["ap50"] > 0.8
    for name in ("precision_recall.png", "worst_errors.png"):
        assert cv2.imread(str(report / name)).std() > 1


def test_evaluate_asks_for_a_map_when_no_class_matches(cli, data):
    status, _, errors = cli("evaluate", data / "oculus_seabed", "--map", "*=stone")
    assert (status, "--map" in errors, "--any-class" in errors) == (1, True, True)


def test_any_class_scores_contacts_whatever_their_names_and_leaves_walls_out(cli, tmp_path):
    frame, folder = tyre_ping(), tmp_path / "set"
    folder.mkdir()
    write_png(folder / "a.png", frame.ping.image)
    x0, y0, x1, y1 = np.divide(frame.annotations[0].box, (256, 400) * 2)
    tyre = f"0 {(x0 + x1) / 2} {(y0 + y1) / 2} {x1 - x0} {y1 - y0}"
    (folder / "a.txt").write_text(f"{tyre}\n1 0.2 0.9 0.3 0.1")
    flags = "--any-class", "--map", "0=mine", "1=Wall", "--out", tmp_path / "scores"
    status, printed, _ = cli("evaluate", folder, *flags)
    scores = json.loads((tmp_path / "scores/scores.json").read_text())
    assert (status, "labels of wall are left out" in printed) == (0, True)
    assert [(name, each["objects"], each["ap25"]) for name, each in scores["classes"].items()] == [
        ("object", 1, 1)
    ]
    assert (scores["named"], scores["named_rightly"]) == (1, 0)


def test_the_demo_keeps_earlier_animations(cli, tmp_path):
    for _ in range(2):
        assert cli("demo", "--pings", 4, "--out", tmp_path)[0] == 0
    assert [Image.open(tmp_path / name).n_frames for name in ("demo.gif", "demo-2.gif")] == [4, 4]
