"""`detector_node` as an operator meets it: lifecycle, parameters, diagnostics and namespaces."""

import json
import shutil
import signal

import numpy as np
import psutil
import pytest
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters
from rclpy.serialization import serialize_message
from ros_support import LATCHED, header
from sensor_msgs.msg import Image
from support import GEOMETRY, tyre_ping
from vision_msgs.msg import Detection2DArray, LabelInfo

from sonar_synth_ros.detect import Model
from sonar_synth_ros.messages.decode.detections import read_detections
from sonar_synth_ros.nodes.messages import native_image
from sonar_synth_ros.settings.options import DetectorNodeOptions

OK, WARN, ERROR = range(3)


def ping(seconds=1):
    return native_image(header(seconds), tyre_ping().ping.image)


def labels(answer):
    return [each.label for each in read_detections(answer)]


def change(rig, label):
    transition = Transition(id=getattr(Transition, f"TRANSITION_{label.upper()}"))
    return rig.call(ChangeState, "detector_node/change_state", transition=transition).success


def state(rig):
    return rig.call(GetState, "detector_node/get_state").current_state.label


def copy_of_model(folder, **card):
    shutil.copytree(Model.load("fast").folder, folder)
    path = folder / "model.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | card))
    return str(folder)


@pytest.mark.distros
def test_it_starts_active_lets_go_when_inactive_and_survives_a_wrong_transition(rig):
    process = rig.start("detector_node", topic="image")
    heard, health = rig.detections(), rig.health()
    publisher = rig.publisher(heard, ping())
    assert (state(rig), change(rig, "activate"), state(rig)) == ("active", False, "active")

    assert change(rig, "deactivate")
    rig.wait(lambda: not publisher.get_subscription_count())
    publisher.publish(ping(2))
    rig.wait(lambda: health and "inactive" in health[-1]["message"])
    assert health[-1]["level"] == WARN
    assert header(2) not in [each.header for each in heard]

    for label in ("cleanup", "configure", "activate"):
        assert change(rig, label)
    rig.wait(lambda: (publisher.publish(ping(3)), rig.spin(0.2), heard)[-1])
    assert (heard[-1].header, labels(heard[-1])) == (header(3), ["tyre"])
    assert (change(rig, "active_shutdown"), state(rig)) == (True, "finalized")
    assert rig.stop(process) == 0
    assert "Traceback" not in rig.log


def test_a_manager_can_bring_it_up_and_mend_a_failed_configuration(rig):
    rig.start("detector_node", autostart=False, model="nope", min_scor=0.2)
    assert (state(rig), change(rig, "configure")) == ("unconfigured", False)
    assert "there is no model 'nope'" in rig.log
    assert "did you mean min_score" in rig.log
    assert rig.set(model="fast") is None
    assert change(rig, "configure") and change(rig, "activate")
    heard = rig.detections()
    assert labels(rig.ask(rig.publisher(heard, ping()), ping(), heard)) == ["tyre"]


@pytest.mark.distros
def test_parameters_change_while_it_runs_and_bad_ones_change_nothing(rig, tmp_path):
    rig.start("detector_node", topic="image", **GEOMETRY)
    heard = rig.detections()
    publisher = rig.publisher(heard, ping())
    infos = rig.listen("label_info", LabelInfo, qos=LATCHED)
    model = Model.load("fast")

    def found():
        return read_detections(rig.ask(publisher, ping(), heard))

    def listed():
        return infos and ([each.class_name for each in infos[-1].class_map], infos[-1].threshold)

    rig.wait(lambda: listed() == (list(model.classes), 0.5))
    names = [each.name for each in DetectorNodeOptions.declared()]
    described = rig.call(DescribeParameters, "detector_node/describe_parameters", names=names)
    assert [each.name for each in described.descriptors if each.description] == names

    assert (rig.set(min_score=1), found()) == (None, [])
    assert (rig.set(min_score=0.75, classes=["person"]), found()) == (None, [])
    rig.wait(lambda: listed() == (["person"], 0.75))
    assert rig.set(classes="", range_max=7.5) is None
    assert found()[0].range_m == pytest.approx(0.5 + 3.5 * 7 / 6, abs=0.2)

    cut = copy_of_model(tmp_path / "cut")
    (tmp_path / "cut/network.onnx").write_text("cut")
    refusals = {
        "between 0 and 1": {"min_score": 2.0},
        "no class mine": {"classes": "mine"},
        "not below": {"range_max": 0.1},
        "read-only": {"device": "cpu"},
        "cannot be loaded": {"model": cut, "min_score": 1.0},
        "its card": {"model": copy_of_model(tmp_path / "odd", canvas=[64, 64])},
    }
    for cause, values in refusals.items():
        assert cause in rig.set(**values)
    assert [each.label for each in found()] == ["tyre"]

    renamed = [name.upper() for name in model.classes]
    thresholds = {name.upper(): value for name, value in model.thresholds.items()}
    other = copy_of_model(tmp_path / "new", classes=renamed, thresholds=thresholds)
    assert rig.set(model=other) is None
    assert found()[0].label == "TYRE"
    rig.wait(lambda: listed() == (renamed, 0.75))


@pytest.mark.distros
def test_diagnostics_tell_of_silence_damage_and_blank_pings(rig):
    rig.start("detector_node", topic="image", silence=1.0, **GEOMETRY)
    heard, health = rig.detections(), rig.health()

    def send_until(message, level, words):
        def is_reported():
            if message:
                publisher.publish(message)
            rig.spin(0.25)
            return health and health[-1]["level"] == level and words in health[-1]["message"]

        rig.wait(is_reported)
        return health[-1]

    send_until(None, ERROR, "nothing publishes")
    publisher = rig.publisher(heard, ping())
    report = send_until(ping(), OK, "detecting")
    assert 0 < float(report["input_rate_hz"]) < 6
    assert 0 < float(report["latency_ms"]) <= float(report["latency_95_ms"])
    assert float(report["age_ms"]) > 1e9
    send_until(None, ERROR, "the sonar is silent")
    blank = native_image(header(1), np.zeros((64, 64), np.uint8))
    send_until(blank, ERROR, "blank")
    cut = ping()
    cut.step = 9
    assert int(send_until(cut, ERROR, "no ping was answered")["bad"]) > 0
    assert "step is" in health[-1]["last_error"]
    assert rig.ask(publisher, ping(9), heard).header == header(9)


def test_bytes_that_are_no_message_are_counted_and_survived(rig):
    rig.start("detector_node", topic="image")
    heard, health = rig.detections(), rig.health()
    publisher = rig.publisher(heard, ping())
    whole = serialize_message(ping())
    for count, data in enumerate((whole[:1000], whole[:12] + b"\xff" * 40), 1):
        publisher.publish(data)
        rig.wait(lambda count=count: health and health[-1]["bad"] == str(count))
    assert "damaged" in health[-1]["last_error"]
    assert rig.ask(publisher, ping(9), heard).header == header(9)


def test_a_node_that_falls_behind_answers_the_newest_and_counts_the_rest(rig):
    rig.start("detector_node", topic="image", cfar="os", threads=1)
    heard, health = rig.detections(), rig.health()
    publisher = rig.publisher(heard, ping())
    slow = np.random.default_rng(0).integers(256, size=(4096, 2048), dtype=np.uint8)
    publisher.publish(native_image(header(100), slow))
    rig.wait(lambda: heard)
    for seconds in range(101, 105):  # While it works on that one's mask.
        publisher.publish(native_image(header(seconds), slow[:32, :32]))
    rig.wait(lambda: heard[-1].header == header(104))
    rig.wait(lambda: health and "dropped" in health[-1]["message"])
    assert int(health[-1]["dropped"]) >= 5 - len(heard) > 0


def test_two_sonars_run_side_by_side_and_each_ends_on_ctrl_c(rig):
    processes, publishers, heard = {}, {}, {}
    for side, mirror in (("bow", False), ("stern", True)):
        # These mark `image` as a sonar's, as the simulator's does.
        rig.node.create_publisher(Image, f"{side}/ground_truth_mask", 1)
        publishers[side] = rig.node.create_publisher(Image, f"{side}/image", 10)
        heard[side] = rig.listen(f"{side}/detections", Detection2DArray)
        settings = {"mirror": mirror, "threads": 1, **GEOMETRY}
        processes[side] = rig.start("detector_node", f"/{side}", **settings)
    health = [rig.health(f"{side}/detector_node") for side in heard]

    def both_answer():
        for side, publisher in publishers.items():
            publisher.publish(native_image(header(1, side), tyre_ping().ping.image))
        rig.spin(0.2)
        return all(heard.values()) and all(health)

    rig.wait(both_answer)
    for side, bearing in (("bow", 20), ("stern", -20)):
        assert {each.header.frame_id for each in heard[side]} == {side}
        assert read_detections(heard[side][-1])[0].bearing_deg == pytest.approx(bearing, abs=2)
    for process in processes.values():
        process.send_signal(signal.SIGINT)
    assert [rig.stop(process) for process in processes.values()] == [0, 0]
    assert "Traceback" not in rig.log


def test_with_one_thread_allowed_one_thread_does_the_work(rig):
    process = psutil.Process(rig.start("detector_node", topic="image", threads=1).pid)
    heard = rig.detections()
    message = native_image(header(1), np.tile(tyre_ping().ping.image, (2, 2)))
    publisher = rig.publisher(heard, message)
    before = {each.id: each.user_time for each in process.threads()}
    for _ in range(60):
        rig.ask(publisher, message, heard)
    spent = {each.id: each.user_time - before.get(each.id, 0) for each in process.threads()}
    del spent[process.pid]  # The executor's.
    assert max(spent.values()) > 0.85 * sum(spent.values())
