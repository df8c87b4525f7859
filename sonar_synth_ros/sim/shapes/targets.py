"""Target classes: a built-in shape by name, or NAME=MESH_FILE."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from numpy.random import Generator

from ...errors import SonarError
from ...system.names import plain_name
from ...system.reading import MAX_DATA, check_file_size
from .catalogue import SHAPES, Shape
from .mesh import Mesh

MESH_SUFFIXES = (".stl", ".obj", ".ply", ".glb", ".dae")
MAX_FACES = 2_000_000
UNITS = {"m": 1.0, "mm": 0.001, "cm": 0.01, "in": 0.0254}
_SIZE_LIMITS = 0.02, 50.0


@dataclass(frozen=True)
class Target:
    label: str
    shape: Shape
    kind: str
    """The built-in shape's name; for a mesh, its class."""
    size: float | None = None
    """A mesh's length in metres."""


@dataclass(frozen=True)
class _MeshShape:
    mesh: Mesh

    def __call__(self, rng: Generator) -> Mesh:
        """As drawn or, at times, on its side; slightly tilted and resized."""
        roll, pitch = rng.normal(0, 0.08, 2)
        roll += rng.choice(4, p=(0.7, 0.1, 0.1, 0.1)) * math.pi / 2
        return self.mesh.scaled(rng.uniform(0.9, 1.1)).turned(roll, pitch)


def _least_faces(path: Path) -> int:
    """Counts triangles without parsing them, so that too many are refused at once."""
    suffix, size = path.suffix.lower(), path.stat().st_size
    if size < MAX_FACES:
        return 0
    data = path.read_bytes()
    if suffix == ".stl":
        stated = int.from_bytes(data[80:84], "little")
        return stated if size == 84 + 50 * stated else data.count(b"endfacet")
    if suffix == ".obj":
        return data.count(b"\nf ")
    if suffix == ".glb":  # It loads quickly.
        return 0
    counts = (
        rb"element face (\d+)"
        if suffix == ".ply"
        else rb'<(?:triangles|polylist)[^>]* count="(\d+)'
    )
    return sum(map(int, re.findall(counts, data[:4096] if suffix == ".ply" else data)))


def _unit_and_up(path: Path) -> tuple[float, str]:
    """The metres in one of the file's units, and its upward axis, as far as its format says."""
    if path.suffix.lower() != ".dae":
        return 1.0, "Y_UP" if path.suffix.lower() == ".glb" else "Z_UP"
    asset = ElementTree.parse(path).find("{*}asset")
    unit = None if asset is None else asset.find("{*}unit")
    up = "" if asset is None else asset.findtext("{*}up_axis", "").strip()
    return float(1 if unit is None else unit.get("meter", 1)), up or "Y_UP"


def _check_faces(path: Path, count: int) -> None:
    if count > MAX_FACES:
        raise SonarError(f"{path} has {count} triangles; 1 to {MAX_FACES} are needed")


def load_mesh(path: Path, unit: str | None = None) -> Mesh:
    """A mesh in metres, with z up. `unit` takes the place of the file's own."""
    import trimesh

    if path.suffix.lower() not in MESH_SUFFIXES:
        raise SonarError(f"{path}: a mesh file ends in {', '.join(MESH_SUFFIXES)}")
    if not path.is_file():
        raise SonarError(f"there is no mesh file {path}")
    check_file_size(path, MAX_DATA)
    _check_faces(path, _least_faces(path))
    try:
        loaded = trimesh.load_mesh(path, skip_materials=True)
        metres, up = _unit_and_up(path)
    except Exception as error:  # Each of trimesh's parsers fails in its own way.
        raise SonarError(f"{path} cannot be read as a mesh: {error}") from None
    _check_faces(path, len(loaded.faces))
    if not len(loaded.faces):
        raise SonarError(f"{path} has 0 triangles; 1 to {MAX_FACES} are needed")
    vertices = np.asarray(loaded.vertices, float) * (UNITS[unit] if unit else metres)
    mesh = Mesh.of(vertices, np.asarray(loaded.faces))
    size = mesh.extent.max()
    if not _SIZE_LIMITS[0] <= size <= _SIZE_LIMITS[1]:
        raise SonarError(
            f"{path} would be {size:g} m long, and targets are {_SIZE_LIMITS[0]:g} to "
            f"{_SIZE_LIMITS[1]:g} m. If it is not in metres, add :mm, :cm or :in to its name"
        )
    return mesh.turned(math.pi / 2 * (up == "Y_UP"), -math.pi / 2 * (up == "X_UP")).grounded()


def label_of(spec: str) -> str:
    return spec.partition("=")[0].strip() if "=" in spec else plain_name(spec)


def target(spec: str) -> Target:
    label, _, source = (part.strip() for part in spec.partition("="))
    source = source or label
    if label and (shape := plain_name(source)) in SHAPES:
        return Target(label_of(spec), SHAPES[shape], shape)
    if label and "=" in spec:
        name, _, unit = source.rpartition(":")
        has_unit = unit.lower() in UNITS
        path = Path(name if has_unit else source).expanduser()
        mesh = load_mesh(path, unit.lower() if has_unit else None)
        return Target(label, _MeshShape(mesh), label, float(mesh.extent.max()))
    raise SonarError(f"target {spec!r} is neither NAME=MESH_FILE nor one of {', '.join(SHAPES)}")
