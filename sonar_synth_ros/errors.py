"""Defines the error that users see, and reports it without a traceback."""

import io
import logging
import sys
from collections.abc import Callable


class SonarError(Exception):
    """An error in the input or set-up. Its message names the cause and any known fix."""


_ROS_MODULES = ("ament_index_python", "rclpy", "rcl_interfaces")
_EXTRAS = {
    "sim": ("numba", "trimesh", "pycocotools", "threadpoolctl"),
    "train": ("torch", "torchvision", "timm", "onnx", "onnxscript", "safetensors", "matplotlib"),
}


def _missing_module_message(module: str) -> str:
    """Returns an error message that says how to install a missing module."""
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


def run_main(program: str, job: Callable[[], int | None]) -> int:
    """Runs a program's main function, and returns its exit status.

    A user's mistake, a missing module or a lack of memory is printed as one line that starts with
    `program`, in place of a traceback, and gives status 1.
    """
    logging.basicConfig(format=f"{program}: warning: %(message)s")
    if isinstance(sys.stdout, io.TextIOWrapper):  # The locale may not encode every file name.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return job() or 0
    except KeyboardInterrupt:  # As in a shell, the status is 128 plus the signal's number.
        return 130
    except BrokenPipeError:
        return 141
    except ModuleNotFoundError as error:
        message = _missing_module_message((error.name or "").partition(".")[0])
    except MemoryError:
        message = "there is not enough memory for this input"
    except (SonarError, OSError) as error:
        message = str(error)
    print(f"{program}: error: {message}", file=sys.stderr)
    return 1
