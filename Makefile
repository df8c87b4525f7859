.PHONY: setup demo test test-distros lint bench

DISTRO_TESTS = -m distros test/nodes/test_detector_node.py test/nodes/test_operation.py \
  test/nodes/test_contacts.py

setup:
	@scripts/setup

demo: setup
	scripts/with-ros python -m sonar_synth_ros.nodes.demo

test: setup
	scripts/with-ros python -m pytest --numprocesses 2 --dist loadfile

test-distros:
	RMW_IMPLEMENTATION=rmw_fastrtps_cpp scripts/with-distro humble python -m pytest $(DISTRO_TESTS)
	RMW_IMPLEMENTATION=rmw_cyclonedds_cpp scripts/with-distro jazzy python -m pytest $(DISTRO_TESTS)

lint: setup
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/lint-imports --no-cache
	.venv/bin/mypy

bench: setup .venv/peers/yolo11n.onnx
	.venv/bin/pip install --quiet embreex
	scripts/with-ros sonar-synth bench --yolo .venv/peers/yolo11n.onnx

# Ultralytics is AGPL, so it stays in a folder of its own that only this rule imports from.
.venv/peers/yolo11n.onnx: | setup
	.venv/bin/pip install --quiet --upgrade --no-deps --target $(@D) ultralytics
	.venv/bin/pip install --quiet --upgrade --target $(@D) requests
	cd $(@D) && YOLO_OFFLINE=true YOLO_AUTOINSTALL=false YOLO_CONFIG_DIR=. ../bin/python -c \
	  "from ultralytics import YOLO; YOLO('yolo11n.yaml').export(format='onnx', imgsz=(320, 640), simplify=False)"
