"""Target classes: a built-in shape by name, or NAME=MESH_FILE."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.random import Generator

from ..documents import MAX_DATA, check_file_size
from ..errors import SonarError
from ..names import plain_name
from .mesh import Mesh
from .shapes import SHAPES, Shape

MESH_SUFFIXES = (".stl", ".obj", ".ply", ".glb")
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


def load_mesh(path: Path, unit: str = "m") -> Mesh:
    """A mesh in metres, with z up (GLB is y up by its standard, and is turned)."""
    import trimesh

    if path.suffix.lower() not in MESH_SUFFIXES:
        raise SonarError(f"{path}: a mesh file ends in {', '.join(MESH_SUFFIXES)}")
    if not path.is_file():
        raise SonarError(f"there is no mesh file {path}")
    check_file_size(path, MAX_DATA)
    try:
        loaded = trimesh.load_mesh(path, skip_materials=True)
    except Exception as error:  # Each of trimesh's parsers fails in its own way.
        raise SonarError(f"{path} cannot be read as a mesh: {error}") from None
    if not 0 < len(loaded.faces) <= MAX_FACES:
        raise SonarError(f"{path} has {len(loaded.faces)} triangles; 1 to {MAX_FACES} are needed")
    mesh = Mesh.of(np.asarray(loaded.vertices, float) * UNITS[unit], np.asarray(loaded.faces))
    size = mesh.extent.max()
    if not _SIZE_LIMITS[0] <= size <= _SIZE_LIMITS[1]:
        raise SonarError(
            f"{path} would be {size:g} m long, and targets are {_SIZE_LIMITS[0]:g} to "
            f"{_SIZE_LIMITS[1]:g} m. If it is not in metres, add :mm, :cm or :in to its name"
        )
    return mesh.turned(roll=math.pi / 2 * (path.suffix.lower() == ".glb")).grounded()


def target(spec: str) -> Target:
    label, _, source = (part.strip() for part in spec.partition("="))
    source = source or label
    if label and (shape := plain_name(source)) in SHAPES:
        return Target(label if "=" in spec else shape, SHAPES[shape], shape)
    if label and "=" in spec:
        name, _, unit = source.rpartition(":")
        name, unit = (name, unit.lower()) if unit.lower() in UNITS else (source, "m")
        mesh = load_mesh(Path(name).expanduser(), unit)
        return Target(label, _MeshShape(mesh), label, float(mesh.extent.max()))
    raise SonarError(f"target {spec!r} is neither NAME=MESH_FILE nor one of {', '.join(SHAPES)}")
