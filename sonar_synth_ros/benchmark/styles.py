"""Times each shipped style model, beside its own network in plain torch."""

from ..style import StyleModel, Stylist
from ..style.model import CARD
from ..system.shipped import shipped_folders
from . import live, peers, samples
from .bench import Bench
from .table import Size


def _time_size(bench: Bench, size: Size, model: StyleModel) -> dict[str, float]:
    """Times a model's first style at one size, and returns plain torch's milliseconds by name."""
    style, pings = model.styles[0], samples.pings(size)
    stylist, name = Stylist(style, "cpu"), f"style, {model.kind}"
    plain = {"plain torch": peers.style_in_torch(model, next(pings).image, "cpu")}
    times = bench.compare(name, size, lambda: stylist(next(pings)), plain)

    def arguments(count: int) -> list[object]:
        bag = samples.write_bag(bench.folder / f"{style}{size}-{count}", size, count)
        return ["stylize", bag, "--style", style, "--device", "cpu", "--out", f"{bag}out"]

    bench.command(name, size, arguments, times, length=max(1, bench.usual_length(size) // 4))
    return times


def run(bench: Bench) -> None:
    """Times each shipped style model from Python, as a command and as a node, at each size."""
    for model in map(StyleModel.load, shipped_folders(CARD)):
        baselines = {size: _time_size(bench, size, model) for size in bench.sizes}
        live.round_trips(bench, "style_node", {"style": model.styles[0]}, baselines, model.kind)
