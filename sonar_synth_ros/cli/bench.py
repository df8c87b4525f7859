"""`sonar-synth bench`."""

from __future__ import annotations

import itertools
import os
import statistics
import time
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from ..detect import Detector
from ..evaluation import peers
from ..networks.cards import shipped_folders
from ..networks.devices import cuda_present
from ..parallel import cores
from ..sim import SimConfig, SimulatedPing, Simulator
from ..sim.batch import Stream, simulated_pings
from ..sonar import Cfar, Ping
from ..style import StyleModel, Stylist
from ..style.model import CARD

Job = Callable[[], object]
_TURN_SECONDS = 0.5


def _milliseconds(jobs: dict[str, Job], rounds: int) -> dict[str, float]:
    """Medians. The jobs take turns, so that a busy spell slows them alike."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for turn in range(rounds + 1):
        for name, job in jobs.items():
            time.sleep(0.1)  # Lets the last job's threads stop spinning.
            began = now = time.perf_counter()
            while now - began < _TURN_SECONDS:
                job()
                last, now = now, time.perf_counter()
                if turn:  # The first round warms up.
                    times[name].append(now - last)
    return {name: 1000 * statistics.median(values) for name, values in times.items()}


def _compare(title: str, jobs: dict[str, Job], rounds: int) -> None:
    """The first job is ours."""
    print(title)
    (name, ours), *others = _milliseconds(jobs, rounds).items()
    print(f"  {name:<48}{ours:9.2f} ms")
    for name, theirs in others:
        print(f"  {name:<48}{theirs:9.2f} ms   ours is {theirs / ours:.1f}x as fast")


def _count(_index: int, frame: SimulatedPing) -> int:
    return len(frame.annotations)


def _simulation(count: int) -> None:
    simulator, warm_up = Simulator(SimConfig(bins=512, beams=512)), 32 * cores()
    pings = simulated_pings(simulator, (Stream.DATA_SET, 0), warm_up + count, cores(), _count)
    times = [time.perf_counter() for _ in pings]
    rate = count / (times[-1] - times[warm_up - 1])
    print(f"Simulation, 512x512, a new scene each ping\n  {'ours':<48}{rate:9.1f} pings/s")


def _styles(ping: Ping, rounds: int) -> None:
    names = [name for folder in shipped_folders(CARD) for name in StyleModel.load(folder).styles]
    jobs: dict[str, Job] = {
        name: partial(lambda style: style(replace(ping)), Stylist(name, "cpu")) for name in names
    }
    print("Style, a 512x256 ping, the shipped light networks")
    for name, milliseconds in _milliseconds(jobs, rounds).items():
        print(f"  {name:<48}{1000 / milliseconds:9.1f} pings/s")


def _styles_on_gpu(image: np.ndarray, rounds: int) -> None:
    for kind in ("stylebank", "refiner"):
        ours, plain = peers.paper_size_on_gpu(kind, image)
        jobs = {"ours, half precision": ours, "plain float32 torch": plain}
        _compare(f"The paper-size {kind} on the GPU, 512x256, host to host", jobs, rounds)


def _detection_on_gpu(detector: Detector, images: list[np.ndarray], rounds: int) -> None:
    stream = itertools.cycle(images)
    jobs: dict[str, Job] = {
        "ours, half precision": lambda: detector(next(stream)).detections,
        "stock Faster R-CNN ResNet-50 FPN, torch": peers.stock_faster_rcnn_on_gpu(images[0]),
    }
    _compare("Detection on the GPU, a 1024x512 ping, host array to boxes", jobs, rounds)


def _on_cpu(detector: Detector, images: list[np.ndarray], small: Ping, args: Namespace) -> None:
    stream = itertools.cycle(images)
    jobs: dict[str, Job] = {"ours, to boxes and mask": lambda: detector(next(stream)).mask}
    if args.yolo:
        jobs["YOLO11n, 640x320, ONNX Runtime, network alone"] = peers.onnx_network(args.yolo)
    jobs["stock Faster R-CNN ResNet-50 FPN, torch"] = peers.stock_faster_rcnn(images[0])
    _compare("Detection, a 1024x512 ping", jobs, args.rounds)
    if not args.yolo:
        print("  YOLO11n was not timed: give --yolo, or run `make bench`")

    power, cfar = images[0].astype(np.float32) ** 2, Cfar("soca")
    jobs = {
        "ours": lambda: cfar.detect(power),
        "compiled per-window loop": peers.window_loop(power),
    }
    _compare("SOCA-CFAR, 1024x512", jobs, args.rounds)
    _simulation(100 * args.rounds)
    _styles(small, args.rounds)


def run(args: Namespace) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: args.cores])
    print(f"{cores()} cores")
    simulator = Simulator(SimConfig(bins=1024, beams=512, fov=130, range=(0, 10)))
    images = [simulator.ping(seed).ping.image for seed in range(8)]
    small = Simulator(SimConfig(bins=512, beams=256)).ping(0).ping
    make = partial(Detector, model=args.model, fov=130, range_min=0, range_max=10)
    if not args.gpu:
        _on_cpu(make(device="cpu"), images, small, args)
    if args.gpu or cuda_present():
        _detection_on_gpu(make(device="cuda"), images, args.rounds)
        _styles_on_gpu(small.scaled, args.rounds)
