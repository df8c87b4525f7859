"""Times detection and the papers' full-size style networks on CUDA."""

from functools import partial

from ..detect import Detector
from ..networks.weights import save_weights
from ..style import StyleModel
from ..style.runtime import cuda_runtime
from ..style.weights import build_network
from . import peers, samples
from .bench import USUAL_SIZE, Bench
from .table import Size


def run(bench: Bench) -> None:
    """Times each network beside plain torch, from an array on the host to a result on the host."""
    size = Size(1024, 512)
    detector = Detector(model=bench.model, device="cuda", **samples.GEOMETRY)
    pings = samples.pings(size)
    detector.warm_up()
    stock = {"stock ResNet-50 FPN": peers.stock_faster_rcnn(next(pings).image, "cuda")}
    bench.compare("detect on the GPU", size, lambda: detector(next(pings).image).detections, stock)
    image = next(samples.pings(USUAL_SIZE)).scaled
    for kind in ("stylebank", "refiner"):
        model = StyleModel(bench.folder / kind, kind, "paper", ("any",), ())
        model.folder.mkdir()
        save_weights(build_network(model), model.folder)
        ours = partial(cuda_runtime(model), image, ((0, 1.0),))
        plain = {"plain torch": peers.style_in_torch(model, image, "cuda")}
        bench.compare(f"the paper's {kind} on the GPU", USUAL_SIZE, ours, plain)
