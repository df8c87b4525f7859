"""Settings, labels and tables as people save them: the same result, or the cause."""

import json
import os
import resource
import subprocess
import sys
import unicodedata
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from support import tyre_ping

from sonar_synth_ros import Detector, SimConfig, Simulator, SonarError, read_frames
from sonar_synth_ros.datasets.labelled import read_labelled
from sonar_synth_ros.evaluation.scenes import read_scenes
from sonar_synth_ros.settings.options import DetectorNodeOptions
from sonar_synth_ros.sonar.pictures import write_png
from sonar_synth_ros.system.reading import MAX_DATA, MAX_SETTINGS, MAX_TEXT
from sonar_synth_ros.training.detector.recipe import DetectorRecipe

CLEAN = "targets: [person, tyre]\nsensor: sonar\nbeams: 100\nany_size: true\nempty_share: 0.001\n"
BOX = "<bndbox><xmin>20</xmin><ymin>10</ymin><xmax>60</xmax><ymax>30</ymax></bndbox>"
NFD = unicodedata.normalize("NFD", "é")


def saved(folder, files):
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            write_png(path, np.zeros((50, 100), np.uint8))
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("[person, tyre]", "person, tyre"),
        CLEAN.replace("sonar", "Sonar").replace("true", "yes"),
        CLEAN.replace("100", "0100").replace("0.001", "1e-3"),
        CLEAN.replace("100", "'100'") + "clutter:\nwall_share:\n",
    ],
)
def test_settings_read_as_the_clean_ones_do(tmp_path, content):
    saved(tmp_path, {"a.YAML": content, "clean": CLEAN})
    assert SimConfig.read(tmp_path / "a.YAML") == SimConfig.read(tmp_path / "clean")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("lerning_rate: 1", "no key 'lerning_rate': did you mean learning_rate"),
        ("simulation:\n  Beam: 64", "simulation: .*did you mean beams"),
        ("simulation: {clutter: {rocks: 1}}", "did you mean rock"),
        ("labelled: {folders: a, geometry: {fow: 3}}", "did you mean fov"),
        ("steps: 1\nsteps: 2", 'line 2: found duplicate key "steps"'),
        ("learning_rate: 0,002", "learning_rate is a number, not '0,002'"),
        ("steps: 1:30", "steps is a whole number, not '1:30'"),
        ("simulation:\n\tfov: 3", "line 2: .*a tab"),
        ("steps:\xa01\nbatch: 2", "no-break space"),
        ("# 30°\nsteps: 1".encode("cp1252"), "not UTF-8"),
        ("steps:1", "lines such as"),
        ("sizes: {tyre: [4, 1]}", "tyre must rise"),
        ("\n", "is empty"),
        ("steps: !!python/object/apply:os.getpid []", "not valid YAML"),
    ],
)
def test_a_fault_in_settings_is_named_in_one_line(tmp_path, content, cause):
    with pytest.raises(SonarError, match=f"a.yaml.*{cause}") as raised:
        DetectorRecipe.read(saved(tmp_path, {"a.yaml": content}) / "a.yaml")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("thresholds: {persn: 0.7}", "person"),
        ("frozen: backbone.fin3", "backbone.fine"),
        ("simulation: {spans: {tire: [0.1, 0.2]}}", "tyre"),
    ],
)
def test_a_recipes_name_that_would_do_nothing_is_refused(cli, tmp_path, line, meant):
    recipe, out = saved(tmp_path, {"a.yaml": line}) / "a.yaml", tmp_path / "out"
    status, _, errors = cli("train", "detector", "--recipe", recipe, "--out", out)
    assert (status, f"did you mean {meant}?" in errors, out.exists()) == (1, True, False)


def test_a_mistyped_option_is_named_through_every_interface(cli, capsys, tmp_path):
    preset = saved(tmp_path, {"a.yaml": "min-score: 0.3"}) / "a.yaml"
    for make in (lambda: Detector(minscore=0.3), lambda: Detector(sonar=preset)):
        with pytest.raises(SonarError, match="did you mean min_score"):
            make()
    with pytest.raises(SystemExit):
        cli("detect", ".", "--min_score", 0.3)
    assert "did you mean --min-score?" in capsys.readouterr().err


def test_a_preset_takes_the_words_that_ros_does(tmp_path):
    preset = saved(tmp_path, {"a.yaml": "mirror: on\nlayout: Polar\nthreads: 2.0"}) / "a.yaml"
    options = DetectorNodeOptions(sonar=preset)
    assert (options.mirror, options.layout, options.threads) == (True, "polar", 2)
    assert Simulator(SimConfig(targets="Tyre")).classes == ["tyre"]


def coco(image=None, name="tyre", **changes):
    item = {"image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 20]} | changes
    images = [{"id": 7, "file_name": "é.png"} | (image or {})]
    return json.dumps(
        {"images": images, "categories": [{"id": 3, "name": name}], "annotations": [item]}
    )


def voc(size=""):
    return f"<annotation>{size}<object><name>tyre</name>{BOX}</object></annotation>"


YOLO = {"images/é.png": None, "labels/é.txt": "1 .4 .4 .4 .4"}
SAME = {
    "ids as text": {"é.png": None, "a.json": coco(image_id="7", category_id=3.0, iscrowd=None)},
    "spaces round a name": {"é.png": None, "a.json": coco(name=" Tyre\xa0")},
    "UTF-16": {"é.png": None, "a.JSON": coco().encode("utf-16")},
    "COCO's own layout": {"val/é.png": None, "annotations/instances_val.json": coco()},
    "a Mac's accents": {f"Images/{NFD}.PNG": None, "a.json": coco({"width": 100, "height": 50})},
    "capital tags": {"É.png": None, "é.xml": "\n" + voc().replace("object", "Object")},
    "no size": {"é.png": None, "é.xml": voc("<size><width>0</width><height> </height></size>")},
    "a stray": dict.fromkeys(("a.png", "images/é.png", "images/z.png")) | {"Labels/é.xml": voc()},
    "Darknet's names": YOLO | {"obj.names": "can\ntyre\n\n"},
    "a class named no": YOLO | {"Data.yml": "names: [no, tyre]"},
}  # fmt: skip


@pytest.mark.parametrize("form", SAME)
def test_labels_read_as_the_clean_ones_do(tmp_path, form):
    [truth] = (a for frame in read_labelled(saved(tmp_path, SAME[form])) for a in frame.annotations)
    assert (truth.label, truth.box) == ("tyre", pytest.approx((20, 10, 60, 30)))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (
            {"é.png": None, "a.json": coco({"width": 200, "height": 100})},
            "for a picture of 200x100",
        ),
        ({"é.png": None, "é.xml": voc("<size><width>9</width><height>9</height></size>")}, "9x9"),
        ({"é.png": None, "a.json": coco(name=None)}, "category 3 has no name"),
        ({"é.png": None, "a.json": coco(category_id=0)}, "category 0, which is not listed"),
        (YOLO | {"classes.txt": "can"}, "line 1 has class 1"),
        (YOLO | {"classes.txt": "\n"}, "no names"),
        (YOLO | {"classes.txt": "can\nbouée".encode("cp1252")}, "classes.txt is not UTF-8"),
    ],
)
def test_labels_that_would_be_misread_are_refused(tmp_path, files, cause):
    with pytest.raises(SonarError, match=cause):
        read_labelled(saved(tmp_path, files))


def test_a_mistyped_rename_is_told(tmp_path, caplog):
    read_labelled(saved(tmp_path, SAME["no size"]), renames={"Tyres": "ring"})
    assert "did you mean tyre?" in caplog.text


@pytest.mark.parametrize(
    "table",
    [
        "\ufeffFile; Scene\r\né.png; 1\r\n\r\nb.png; 2\r\n",
        f'Dive 3\n\nscene\tfile\n1\t"{NFD}.png"\n2\timages\\b.png',
    ],
)
def test_scenes_from_a_spreadsheet(tmp_path, table):
    path = saved(tmp_path, {"a.csv": table}) / "a.csv"
    assert read_scenes(path, [Path("b.png"), Path("é.png")]) == ["2", "1"]
    with pytest.raises(SonarError, match=r"no scene for c\.png"):
        read_scenes(path, [Path("c.png")])


@pytest.mark.parametrize(
    "name", ["A.PNG", "a é.Tiff", "100%d.MP4", "a.NPY", os.fsdecode(b"\xe9.png")]
)
def test_odd_names_give_the_same_tyre(cli, tmp_path, name):
    image, plain = tyre_ping().ping.image, tmp_path / f"plain{Path(name).suffix.lower()}"
    if plain.suffix == ".mp4":
        video = cv2.VideoWriter(str(plain), cv2.VideoWriter.fourcc(*"mp4v"), 10, image.shape[::-1])
        video.write(cv2.cvtColor(image, cv2.COLOR_GRAY2BGR))
        video.release()
    else:
        np.save(plain, image) if plain.suffix == ".npy" else cv2.imwrite(str(plain), image)
    folder = saved(tmp_path / "sea trial #2 é", {"Thumbs.db": "x", "._a.png": "x", "a.txt": "x"})
    plain.rename(folder / name)
    status, printed, _ = cli("detect", folder, "--out", tmp_path / "résultats 100%d", "--fov", 90)
    assert (status, "1 detections in 1 frames" in printed) == (0, True)
    [found] = json.loads((tmp_path / "résultats 100%d/detections.jsonl").read_text())["detections"]
    assert found["label"] == "tyre"
    assert len(list(read_frames(tmp_path / "résultats 100%d/video.mp4"))) == 1


def sparse(path, size):
    with path.open("wb") as file:
        file.truncate(size)


def past_a_limit(folder):
    saved(folder, {f"{each}/a.png": None for each in ("coco", "voc", "masks", "good")})
    saved(folder, {"good/a.xml": voc(), "deep.yaml": "fov: " + "[" * 5000})
    laughs = "".join(f"l{n + 1}: &l{n + 1} [{f'*l{n},' * 9}]\n" for n in range(12))
    saved(folder, {"laughs.yaml": f"classes: [{{l0: &l0 x, {laughs.replace(chr(10), ', ')}}}]"})
    for name, size in {"a.yaml": MAX_SETTINGS, "a.csv": MAX_TEXT, "voc/a.xml": MAX_TEXT}.items():
        sparse(folder / name, size + 1)
    for name in ("a.stl", "coco/a.json", "big.png"):
        sparse(folder / name, 8 * MAX_DATA)
    Image.new("1", (16_000, 16_000)).save(folder / "wide.png")
    write_png(folder / "masks/b.png", dots := np.zeros((2000, 2000), np.uint8))
    dots[::2, ::2] = 1
    (folder / "masks/masks").mkdir()
    write_png(folder / "masks/masks/b.png", dots)
    return {
        "detect good --sonar a.yaml": "256 KiB",
        "detect good --sonar deep.yaml": "not valid YAML",
        "detect good --sonar laughs.yaml": "nested",
        "detect big.png": "512 MiB",
        "detect wide.png": "too large",
        "evaluate coco": "512 MiB",
        "evaluate voc": "4 MiB",
        "evaluate masks": "10000 patches",
        "evaluate good --scenes a.csv": "32 MiB",
        "simulate --out set --target a=a.stl": "512 MiB",
    }


def capped(folder, command):
    """With 2 GiB of data and 30 s of processor time, at the most."""

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    words = [Path(sys.executable).with_name("sonar-synth"), *command.split()]
    return subprocess.run(words, cwd=folder, preexec_fn=cap, capture_output=True, text=True)


def test_input_past_a_limit_is_refused_under_caps(tmp_path):
    for command, cause in past_a_limit(tmp_path).items():
        done = capped(tmp_path, command)
        assert (done.returncode, cause in done.stderr) == (1, True), (command, done.stderr)
        assert "Traceback" not in done.stderr


def test_the_largest_frame_is_served_under_caps(tmp_path):
    write_png(tmp_path / "a.png", cv2.resize(tyre_ping().ping.image, (4096, 8192)))
    done = capped(tmp_path, "detect a.png --fov 90 --range 0.5 6.5 --out out")
    assert (done.returncode, "tyre" in done.stdout) == (0, True), done.stderr
