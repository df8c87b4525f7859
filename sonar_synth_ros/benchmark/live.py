"""Times the nodes through DDS, with a probe in another process. Without ROS 2 it times nothing."""

import json
import os
import statistics
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from ..system.shipped import shipped
from . import samples
from .bench import Bench, run_python
from .table import Row, Size

Baselines = Mapping[Size, dict[str, float]]
"""The baselines' milliseconds for one frame, by the frame's size and then by their names."""
# The size, and the rate in Hz, of the fastest pings that these sonars send.
_FULL_SIZE, _FULL_RATE = Size(1024, 512), 40
# The limits on the time to the first detection and on the latency, in milliseconds.
_START_LIMIT, _LATENCY_LIMIT = {"the limit": 3000.0}, {"the limit": 35.0}


def has_ros() -> bool:
    """Returns whether ROS 2 has been sourced."""
    return bool(os.environ.get("AMENT_PREFIX_PATH"))


def _probe(program: str, parameters: Mapping[str, object], **request: Any) -> dict[str, Any]:
    """Runs `nodes.probe` on a program with these ROS parameters, and returns its measurements."""
    request |= {"program": program, "parameters": parameters}
    _, printed = run_python("-m", "sonar_synth_ros.nodes.probe", json.dumps(request, default=str))
    return json.loads(printed.splitlines()[-1])


def _feed(bench: Bench, program: str, size: Size, given: Mapping[str, str], **request: Any) -> Any:
    """Probes a program with pings of this size. `given` holds further ROS parameters for it."""
    pings = samples.write_array(bench.folder / "pings.npy", size)
    parameters = {"topic": "image", "device": "cpu", **samples.GEOMETRY, **given}
    return _probe(program, parameters, pings=pings, **request)


def round_trips(
    bench: Bench, program: str, given: Mapping[str, str], baselines: Baselines, kind: str = ""
) -> None:
    """Times a node from the publishing of a ping to its last output, one ping at a time.

    It adds a row for each size in `baselines`. `given` holds the node's parameters, and `kind` is
    added to the rows' names.
    """
    for size in baselines if has_ros() else ():
        found = _feed(bench, program, size, given, count=max(5, bench.usual_length(size)))
        took, note = statistics.median(found["delays"]), f"{found['megabytes']:.0f} MB"
        name = ", ".join(filter(None, (program, kind)))
        echo = statistics.median(_feed(bench, "echo", size, {}, count=20)["delays"])
        bench.table.add(Row(name, "node", size, took, baselines[size], echo, note=note))


def periods(bench: Bench, baselines: Baselines) -> None:
    """Times the period of `simulator_node`'s pings at its highest rate, at each baseline's size."""
    for size in baselines if has_ros() else ():
        given = {"rate": 200, **size._asdict()}
        found = _probe("simulator_node", given, count=max(5, bench.usual_length(size)))
        took = statistics.mean(found["delays"])
        bench.table.add(Row("simulator_node", "node", size, took, baselines[size]))


def first_detections(bench: Bench) -> None:
    """Times `detector_node` from its start to its first detections, and reports the slowest run."""
    if not has_ros():
        return
    probe = partial(_feed, bench, "detector_node", _FULL_SIZE, {"model": bench.model}, count=1)
    took = max(probe()["first"] for _ in range(bench.rounds))
    bench.table.add(Row("first detection", "node", None, took, _START_LIMIT, note="the slowest"))


def run(bench: Bench) -> None:
    """Times the detector's latency at the highest ping rate, with each QoS of the publisher.

    The time that is reported is the 95th percentile.
    """
    profile = shipped("config") / "fastdds_large_messages.xml"
    offers: dict[str, dict[str, Any]] = {
        "reliable": {},
        "best effort": {"reliable": False, "profile": profile},
        "best effort, no profile": {"reliable": False},
    }
    count = 8 * bench.frames
    probe = partial(_feed, bench, "detector_node", _FULL_SIZE, {"model": bench.model})
    for name, offer in offers.items() if has_ros() else ():
        found = probe(count=count, rate=_FULL_RATE, **offer)
        median, high = np.quantile(found["delays"], (0.5, 0.95)).tolist()
        note = (
            f"{len(found['delays']) / count:.1%} answered; median {median:.1f} ms; "
            f"{found['megabytes']:.0f} MB; {found['cores']:.1f} cores"
        )
        bench.table.add(Row(f"40 Hz, {name}", "node", _FULL_SIZE, high, _LATENCY_LIMIT, note=note))
