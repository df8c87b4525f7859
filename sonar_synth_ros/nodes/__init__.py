"""The ROS 2 nodes. Their entry points import late, so that a missing library is one clear line."""

import importlib

from ..errors import guarded


def _run(module: str) -> int:
    return guarded(f"{module}_node", lambda: importlib.import_module(f".{module}", __name__).main())


def detector_main() -> int:
    return _run("detector")


def style_main() -> int:
    return _run("style")


def simulator_main() -> int:
    return _run("simulator")


def holoocean_main() -> int:
    return _run("holoocean")
