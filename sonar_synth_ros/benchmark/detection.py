"""Times detection, beside YOLO11n and torchvision's Faster R-CNN."""

from functools import partial

from ..pipeline import Pipeline
from . import live, peers, samples
from .bench import Bench
from .table import Size

# The stock network takes seconds a frame, so it runs at this size alone.
_STOCK_SIZE = Size(1024, 512)


def _time_size(bench: Bench, size: Size) -> dict[str, float]:
    """Times detection at one size, and returns the fastest peer's milliseconds by its name."""
    pipeline = Pipeline(model=bench.model, device="cpu", **samples.GEOMETRY)
    pings = samples.pings(size)
    image = next(pings).image
    others = peers.light_detector(bench.yolo, image) if bench.yolo or size != _STOCK_SIZE else {}
    if size == _STOCK_SIZE:
        others["stock ResNet-50 FPN"] = peers.stock_faster_rcnn(image)
    times = bench.compare(
        "detect and mask", size, lambda: pipeline.detector(next(pings).image).mask, others
    )
    fastest = dict([min(times.items(), key=lambda pair: pair[1])])
    bench.compare("the same, with tracks", size, lambda: pipeline(next(pings).image).mask, {})

    def arguments(count: int, flag: str) -> list[object]:
        if not (bag := bench.folder / f"{size}-{count}").exists():
            samples.write_bag(bag, size, count)
        return ["detect", bag, "--model", bench.model, "--device", "cpu", flag, f"{bag}{flag}"]

    bench.command("detect --jsonl", size, partial(arguments, flag="--jsonl"), fastest)
    bench.command("detect --out", size, partial(arguments, flag="--out"), fastest)
    return fastest


def run(bench: Bench) -> None:
    """Times detection from Python, as a command and as a node, at each size."""
    if not bench.yolo:
        print("  YOLO11n is not timed: give --yolo, or run `make bench`")
    baselines = {size: _time_size(bench, size) for size in bench.sizes}
    live.round_trips(bench, "detector_node", {"model": bench.model}, baselines)
