import json

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

from sonar_synth_ros.detect import Model
from sonar_synth_ros.detect.export import check_static, differences
from sonar_synth_ros.errors import SonarError


def test_export_writes_a_checked_graph_with_its_card_and_overwrites_nothing(cli, tmp_path):
    status, output, _ = cli("export", "--out", path := tmp_path / "net.onnx")
    full, empty, odd, _ = output.splitlines()
    assert (status, list(tmp_path.iterdir())) == (0, [path])
    assert [": 0 boxes" in line for line in (full, empty, odd)] == [False, True, False]
    proto = onnx.load(path)
    onnx.checker.check_model(proto)
    assert {node.domain for node in proto.graph.node} == {""}
    assert not any("Quant" in node.op_type for node in proto.graph.node)
    [card] = proto.metadata_props
    assert tuple(json.loads(card.value)["classes"]) == Model.load("fast").classes
    status, _, errors = cli("export", "--out", path)
    assert (status, "already exists" in errors) == (1, True)


def test_the_checks_catch_a_moved_box_a_lost_box_and_a_dynamic_graph(tmp_path):
    outlines, scores, classes = np.eye(2, 8) * 50, np.array([0.9, 0.5]), np.array([0, 1])
    ours = outlines, scores, classes
    assert differences(ours, [each[::-1] for each in ours], 0.1) == (2, 0, 0)
    assert differences(ours, (outlines + 1, scores, classes), 0.1)[1] == 1
    assert differences((outlines, scores * (1, 0), classes), ours, 0.1)[1] == np.inf

    given = helper.make_tensor_value_info("x", TensorProto.FLOAT, [4])
    found = helper.make_tensor_value_info("y", TensorProto.INT64, None)
    graph = helper.make_graph([helper.make_node("NonZero", ["x"], ["y"])], "", [given], [found])
    onnx.save(helper.make_model(graph), tmp_path / "graph.onnx")
    with pytest.raises(SonarError, match="NonZero"):
        check_static(tmp_path / "graph.onnx")
