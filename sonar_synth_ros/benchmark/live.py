"""The nodes, timed through DDS by a probe in a process of its own. They need ROS 2."""

import json
import os
import statistics
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..system.shipped import shipped
from . import samples
from .bench import Bench, run_python
from .table import Row, Size

Baselines = Mapping[Size, dict[str, float]]
_FULL_SIZE, _FULL_RATE = Size(1024, 512), 40


def has_ros() -> bool:
    return bool(os.environ.get("AMENT_PREFIX_PATH"))


def _probe(program: str, parameters: Mapping[str, object], **request: Any) -> dict[str, Any]:
    request |= {"program": program, "parameters": parameters}
    _, printed = run_python("-m", "sonar_synth_ros.nodes.probe", json.dumps(request, default=str))
    return json.loads(printed.splitlines()[-1])


def _fed(bench: Bench, program: str, size: Size, given: Mapping[str, str], **request: Any) -> Any:
    pings: Path = samples.write_array(bench.folder / "pings.npy", size)
    parameters = {"topic": "image", "device": "cpu", **samples.GEOMETRY, **given}
    return _probe(program, parameters, pings=pings, **request)


def round_trips(
    bench: Bench, program: str, given: Mapping[str, str], baselines: Baselines, kind: str = ""
) -> None:
    """From publishing a ping to hearing its last answer, one ping at a time."""
    for size in baselines if has_ros() else ():
        found = _fed(bench, program, size, given, count=max(5, bench.usual_length(size)))
        took, note = statistics.median(found["delays"]), f"{found['megabytes']:.0f} MB"
        name = ", ".join(filter(None, (program, kind)))
        echo = statistics.median(_fed(bench, "echo", size, {}, count=20)["delays"])
        bench.table.add(Row(name, "node", size, took, baselines[size], echo, note=note))


def periods(bench: Bench, baselines: Baselines) -> None:
    """Between the simulator's pings, at its highest rate."""
    for size in baselines if has_ros() else ():
        given = {"rate": 200, **size._asdict()}
        found = _probe("simulator_node", given, count=max(5, bench.usual_length(size)))
        took = statistics.mean(found["delays"])
        bench.table.add(Row("simulator_node", "node", size, took, baselines[size]))


def first_detections(bench: Bench) -> None:
    if has_ros():
        start = (
            _fed(bench, "detector_node", _FULL_SIZE, {"model": bench.model}, count=1)
            for _ in range(bench.rounds)
        )
        took = max(each["first"] for each in start)
        bench.table.add(
            Row("first detection", "node", None, took, {"the limit": 3000}, note="the slowest")
        )


def run(bench: Bench) -> None:
    """The detector at the fastest that these sonars ping. The time is the 95th percentile."""
    profile = shipped("config") / "fastdds_large_messages.xml"
    offers: dict[str, dict[str, Any]] = {
        "reliable": {},
        "best effort": {"reliable": False, "profile": profile},
        "best effort, no profile": {"reliable": False},
    }
    for name, offer in offers.items() if has_ros() else ():
        count, given = 8 * bench.frames, {"model": bench.model}
        found = _fed(
            bench, "detector_node", _FULL_SIZE, given, count=count, rate=_FULL_RATE, **offer
        )
        median, high = np.quantile(found["delays"], (0.5, 0.95)).tolist()
        note = (
            f"{len(found['delays']) / count:.1%} answered; median {median:.1f} ms; "
            f"{found['megabytes']:.0f} MB; {found['cores']:.1f} cores"
        )
        bench.table.add(
            Row(f"40 Hz, {name}", "node", _FULL_SIZE, high, {"the limit": 35}, note=note)
        )
