"""The one error that users see."""

import io
import logging
import sys
from collections.abc import Callable


class SonarError(Exception):
    """Bad input or set-up. The message names the cause and, where there is one, the fix."""


_ROS_MODULES = ("ament_index_python", "rclpy", "rcl_interfaces")
_EXTRAS = {
    "sim": ("numba", "trimesh", "pycocotools", "threadpoolctl"),
    "train": ("torch", "torchvision", "timm", "onnx", "onnxscript", "safetensors", "matplotlib"),
}


def _missing(module: str) -> str:
    if module == "holoocean":
        fix = "install HoloOcean's client and worlds, as its own manual says"
    elif module in _ROS_MODULES or module.endswith("_msgs"):
        fix = "source ROS 2 with its vision_msgs package, or run this through scripts/with-ros"
    else:
        extra = next((f"[{name}]" for name, modules in _EXTRAS.items() if module in modules), "")
        fix = (
            f"in the package's folder, run `{sys.executable} -m pip install '.{extra}'`. To use a "
            "virtual environment with colcon, build with `venv/bin/python -m colcon build`"
        )
    return f"{sys.executable} cannot import {module}: {fix}"


def guarded(program: str, job: Callable[[], int | None]) -> int:
    """The job's exit status. A user's mistake is one line, not a traceback."""
    logging.basicConfig(format=f"{program}: warning: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # A file's name need not be text in this locale.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return job() or 0
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except ModuleNotFoundError as error:
        message = _missing((error.name or "").partition(".")[0])
    except MemoryError:
        message = "there is not enough memory for this input"
    except (SonarError, OSError) as error:
        message = str(error)
    print(f"{program}: error: {message}", file=sys.stderr)
    return 1
