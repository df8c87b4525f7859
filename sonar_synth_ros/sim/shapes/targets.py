"""Resolves a target's specification, which is a built-in shape's name or NAME=MESH_FILE."""

import math
import re
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.random import Generator

from ...errors import SonarError
from ...system.names import normalised_name, unknown_name
from ...system.reading import MAX_DATA, check_file_size
from .catalogue import SHAPES, Shape
from .mesh import Mesh

MESH_SUFFIXES = (".stl", ".obj", ".ply", ".glb", ".dae")
MAX_FACES = 2_000_000
UNITS = {"m": 1.0, "mm": 0.001, "cm": 0.01, "in": 0.0254}
"""The length in metres of each unit that may follow a mesh's file name."""
# The shortest and longest that a mesh may be, in metres.
_MIN_SIZE, _MAX_SIZE = 0.02, 50.0


@dataclass(frozen=True)
class Target:
    """A class of object that the simulator places and labels."""

    label: str
    shape: Shape
    """The function that draws a mesh of this target."""
    kind: str
    """The name of the built-in shape or, for a user's mesh, its label."""
    size: float | None = None
    """The length of a user's mesh in metres, or None for a built-in shape."""


def _varied(mesh: Mesh, rng: Generator) -> Mesh:
    """Returns a user's mesh slightly tilted and resized, and at times on its side or back."""
    roll, pitch = rng.normal(0, 0.08, 2)
    roll += rng.choice(4, p=(0.7, 0.1, 0.1, 0.1)) * math.pi / 2
    return mesh.scaled(rng.uniform(0.9, 1.1)).turned(roll, pitch)


def _quick_face_count(path: Path) -> int:
    """Counts triangles without parsing them, so that a file with too many is refused at once.

    The count may be too low. It is 0 for a file that loads quickly anyway.
    """
    suffix, size = path.suffix.lower(), path.stat().st_size
    if size < MAX_FACES or suffix == ".glb":  # These load quickly.
        return 0
    data = path.read_bytes()
    if suffix == ".stl":
        stated = int.from_bytes(data[80:84], "little")
        return stated if size == 84 + 50 * stated else data.count(b"endfacet")
    if suffix == ".obj":
        return data.count(b"\nf ")
    if suffix == ".ply":
        return sum(map(int, re.findall(rb"element face (\d+)", data[:4096])))
    return sum(map(int, re.findall(rb'<(?:triangles|polylist)[^>]* count="(\d+)', data)))


def _unit_and_up(path: Path) -> tuple[float, str]:
    """Returns the file's unit in metres and its upward axis, as far as its format states them."""
    if path.suffix.lower() != ".dae":
        return 1.0, "Y_UP" if path.suffix.lower() == ".glb" else "Z_UP"
    asset = ElementTree.parse(path).find("{*}asset")
    unit = None if asset is None else asset.find("{*}unit")
    up = "" if asset is None else asset.findtext("{*}up_axis", "").strip()
    return float(1 if unit is None else unit.get("meter", 1)), up or "Y_UP"


def _check_faces(path: Path, count: int, minimum: int = 0) -> None:
    if not minimum <= count <= MAX_FACES:
        raise SonarError(f"{path} has {count} triangles; 1 to {MAX_FACES} are needed")


def load_mesh(path: Path, unit: str | None = None) -> Mesh:
    """Reads a mesh file, and returns it in metres with z up, resting on z = 0.

    `unit` is a key of `UNITS`, and replaces the file's own unit. It raises `SonarError` if the file
    cannot be read, has no triangles or too many, or is of an implausible size.
    """
    import trimesh

    if path.suffix.lower() not in MESH_SUFFIXES:
        raise SonarError(f"{path}: a mesh file ends in {', '.join(MESH_SUFFIXES)}")
    if not path.is_file():
        raise SonarError(f"there is no mesh file {path}")
    check_file_size(path, MAX_DATA)
    _check_faces(path, _quick_face_count(path))
    try:
        loaded = trimesh.load_mesh(path, skip_materials=True)
        metres, up = _unit_and_up(path)
    except Exception as error:  # Each of trimesh's parsers fails in its own way.
        raise SonarError(f"{path} cannot be read as a mesh: {error}") from None
    _check_faces(path, len(loaded.faces), minimum=1)
    vertices = np.asarray(loaded.vertices, float) * (UNITS[unit] if unit else metres)
    mesh = Mesh.of(vertices, np.asarray(loaded.faces))
    size = mesh.extent.max()
    if not _MIN_SIZE <= size <= _MAX_SIZE:
        raise SonarError(
            f"{path} would be {size:g} m long, and targets are {_MIN_SIZE:g} to {_MAX_SIZE:g} m. "
            "If it is not in metres, add :mm, :cm or :in to its name"
        )
    return mesh.turned(math.pi / 2 * (up == "Y_UP"), -math.pi / 2 * (up == "X_UP")).grounded()


def label_of(spec: str) -> str:
    """Returns the label that a target's specification gives, without reading its mesh."""
    return spec.partition("=")[0].strip() if "=" in spec else normalised_name(spec)


def target(spec: str) -> Target:
    """Returns the target for SHAPE, NAME=SHAPE or NAME=MESH_FILE, or raises `SonarError`.

    The file's name may end in a unit, as in `mine=mine.stl:mm`.
    """
    label, _, source = (part.strip() for part in spec.partition("="))
    source = source or label
    if label and (shape := normalised_name(source)) in SHAPES:
        return Target(label_of(spec), SHAPES[shape], shape)
    if label and "=" in spec:
        name, _, unit = source.rpartition(":")
        has_unit = unit.lower() in UNITS
        path = Path(name if has_unit else source).expanduser()
        mesh = load_mesh(path, unit.lower() if has_unit else None)
        return Target(label, partial(_varied, mesh), label, float(mesh.extent.max()))
    raise SonarError(f"for a mesh, give NAME=MESH_FILE; {unknown_name('shape', spec, SHAPES)}")
