"""Renders the echoes of a scene, in code that numba compiles.

A beam is a half plane through the sonar. Triangles that cross it become segments, which fill a
depth buffer over elevation. What is nearest at each elevation echoes into the range bins that it
spans. The floor is walked bin by bin instead, which keeps its texture and the shadows on it sharp
at grazing angles. In a beam's plane, s is outward, t is up, and elevation is given as the tangent t
/ s.
"""

import math

import numba
import numpy as np

from ..floor import TILE

_compiled = numba.njit(cache=True, fastmath=True, nogil=True, error_model="numpy")
_inlined = numba.njit(cache=True, fastmath=True, inline="always", error_model="numpy")
_WRAP = TILE - 1
# The depth of a ray that hits nothing.
_FAR = 1e9
# A ray adds to its body's mask only where the vertical beam's gain is above this.
_MIN_MASK_GAIN = 0.03
# Ringing falls by a factor of e this many times over the range window.
_RINGING_DECAYS = 12
# A surface has an edge where the cosine of incidence changes by this much between two rays.
_FOLD_STEP = 0.4

# The columns of each body's tally: the rays that cross it, the rays that it echoes, and its energy.
COVERED, SEEN, ENERGY = 0, 1, 2
# The last columns of a row of `materials`.
_RIM, _FAR_WALL, _LEAK, _CREST, _IS_TARGET = range(9, 14)


@_inlined
def _texel(tiles: np.ndarray, layer: int, u: float, v: float) -> float:
    """Samples a tile bilinearly at (u, v) in cells, wrapping round at its edges."""
    column, row = math.floor(u), math.floor(v)
    du, dv = u - column, v - row
    left, right = column & _WRAP, (column + 1) & _WRAP
    top, bottom = row & _WRAP, (row + 1) & _WRAP
    upper = tiles[layer, top, left] * (1 - du) + tiles[layer, top, right] * du
    lower = tiles[layer, bottom, left] * (1 - du) + tiles[layer, bottom, right] * du
    return upper * (1 - dv) + lower * dv


@_inlined
def layer_at(tiles: np.ndarray, placement: np.ndarray, layer: int, x: float, y: float) -> float:
    """Returns the value of one of a `Floor`'s layers at a world position in metres.

    Layer 0 is the relief, whose value is the floor's height in metres.
    """
    cos, sin = placement[layer, 0], placement[layer, 1]
    u, v = x * cos + y * sin + placement[layer, 2], y * cos - x * sin + placement[layer, 3]
    return _texel(tiles, layer, u, v) * placement[layer, 4]


@_compiled
def _faces_by_beam(
    vertices: np.ndarray, faces: np.ndarray, fov: float, beams: int
) -> tuple[np.ndarray, np.ndarray]:
    """Lists the faces that may cross each beam, in the mesh's order.

    Returns `starts` and `listed`. A beam's faces are `listed[starts[beam] : starts[beam + 1]]`.
    """
    beam_of = (np.arctan2(-vertices[:, 1], vertices[:, 0]) / fov + 0.5) * beams - 0.5
    spans = np.zeros((len(faces), 2), np.int64)
    starts = np.zeros(beams + 1, np.int64)
    for face in range(len(faces)):
        a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
        if min(vertices[a, 0], vertices[b, 0], vertices[c, 0]) > 0:
            spans[face, 0] = max(0, math.ceil(min(beam_of[a], beam_of[b], beam_of[c])))
            spans[face, 1] = min(beams, math.floor(max(beam_of[a], beam_of[b], beam_of[c])) + 1)
        elif max(vertices[a, 0], vertices[b, 0], vertices[c, 0]) > 0:
            spans[face, 1] = beams
        for beam in range(spans[face, 0], spans[face, 1]):
            starts[beam + 1] += 1
    starts = np.cumsum(starts)
    listed, filled = np.empty(starts[-1], np.int32), starts.copy()
    for face in range(len(faces)):
        for beam in range(spans[face, 0], spans[face, 1]):
            listed[filled[beam]] = face
            filled[beam] += 1
    return starts, listed


@_inlined
def _segment(
    vertices: np.ndarray, faces: np.ndarray, face: int, cos: float, sin: float
) -> tuple[bool, float, float, float, float]:
    """Returns whether a face crosses a beam ahead of the sonar, and where, as two (s, t) points."""
    found, s0, t0, s1, t1 = 0, 0.0, 0.0, 0.0, 0.0
    for corner in range(3):
        a, b = faces[face, corner], faces[face, (corner + 1) % 3]
        side_a = vertices[a, 0] * sin + vertices[a, 1] * cos
        side_b = vertices[b, 0] * sin + vertices[b, 1] * cos
        if (side_a > 0) != (side_b > 0):
            share = side_a / (side_a - side_b)
            out_a = vertices[a, 0] * cos - vertices[a, 1] * sin
            out_b = vertices[b, 0] * cos - vertices[b, 1] * sin
            s0, t0 = s1, t1
            s1 = out_a + share * (out_b - out_a)
            t1 = vertices[a, 2] + share * (vertices[b, 2] - vertices[a, 2])
            found += 1
    if s0 > s1:
        s0, t0, s1, t1 = s1, t1, s0, t0
    nearest = 1e-3
    if found < 2 or s1 <= nearest:
        return False, 0.0, 0.0, 0.0, 0.0
    if s0 < nearest:
        s0, t0 = nearest, t0 + (t1 - t0) * (nearest - s0) / (s1 - s0)
    return True, s0, t0, s1, t1


@_inlined
def _deposit(line: np.ndarray, first: float, last: float, energy: float) -> None:
    """Spreads energy evenly between two fractional range bins of one beam's `line`."""
    if last - first < 1:
        first, last = (first + last - 1) / 2, (first + last + 1) / 2
    density = energy / (last - first)
    for index in range(max(0, math.floor(first)), min(len(line), math.ceil(last))):
        line[index] += density * (min(last, index + 1) - max(first, index))


@_compiled
def render(
    vertices: np.ndarray,
    faces: np.ndarray,
    face_gain: np.ndarray,
    face_body: np.ndarray,
    materials: np.ndarray,
    tiles: np.ndarray,
    placement: np.ndarray,
    floor_gain: float,
    floor_mirror: float,
    position: np.ndarray,
    axes: np.ndarray,
    fov: float,
    window: tuple[float, float],
    reach: float,
    pattern: np.ndarray,
    beams: int,
    bins: int,
) -> tuple[np.ndarray, ...]:
    """Renders the echoes of the bodies and the floor, without noise.

    Returns four arrays of (beams, bins): the power of the bodies, the power of the floor, the
    number of the body that owns each cell (from 1, or 0 for none), and the share of the floor's
    echo that shadows leave. A fifth array (bodies, 3) holds each body's tally.

    Args:
        vertices: The vertices of all bodies, in the sonar's frame.
        faces: The three vertex indices of each face.
        face_gain: Each face's reflectivity, relative to its body's.
        face_body: The index of each face's body.
        materials: For each body, its `Material` and then whether it is a target. A target owns the
            cells that it shares with clutter.
        tiles, placement: The floor's layers, as in `Floor`.
        floor_gain: The power of the floor's echo at normal incidence.
        floor_mirror: The share of a body's echo that returns by way of the floor.
        position, axes, fov, window: The sonar's pose and view, as in `Sensor`.
        reach, pattern: The vertical beam, as `Sensor.vertical_pattern` returns it.
    """
    echo = np.zeros((beams, bins), np.float32)
    floor = np.zeros((beams, bins), np.float32)
    owner = np.zeros((beams, bins), np.uint8)
    shade = np.ones((beams, bins), np.float32)
    tally = np.zeros((len(materials), 3))
    starts, listed = _faces_by_beam(vertices, faces, fov, beams)
    rays = len(pattern)
    ray_step = 2 * reach / (rays - 1)
    tangents = np.arange(rays) * ray_step - reach
    secants = np.sqrt(1 + tangents * tangents)
    bin_size = (window[1] - window[0]) / bins
    depth, back, spread = np.empty(rays), np.empty(rays), np.empty(rays)
    squareness = np.empty(rays)
    nearest_face, last_body = np.empty(rays, np.int64), np.empty(rays, np.int64)
    horizon, ringing = np.empty(bins), np.empty(bins, np.float32)
    ringing_decay = math.exp(-_RINGING_DECAYS / bins)

    for beam in range(beams):
        bearing = ((beam + 0.5) / beams - 0.5) * fov
        cos, sin = math.cos(bearing), math.sin(bearing)
        out, up = axes[:, 0] * cos - axes[:, 1] * sin, axes[:, 2]
        line = echo[beam]

        # Find the nearest face on each ray, and the far side of that face's body.
        depth[:], last_body[:] = _FAR, -1
        for face in listed[starts[beam] : starts[beam + 1]]:
            crosses, s0, t0, s1, t1 = _segment(vertices, faces, face, cos, sin)
            if not crosses:
                continue
            low, high = min(t0 / s0, t1 / s1), max(t0 / s0, t1 / s1)
            first = max(0, math.ceil((low + reach) / ray_step))
            for ray in range(first, min(rays, math.floor((high + reach) / ray_step) + 1)):
                slant = (t1 - t0) - tangents[ray] * (s1 - s0)
                if abs(slant) < 1e-12:
                    continue
                distance = (s0 * t1 - s1 * t0) / slant * secants[ray]
                if last_body[ray] != face_body[face]:
                    last_body[ray] = face_body[face]
                    tally[face_body[face], COVERED] += 1
                if depth[ray] < _FAR and face_body[nearest_face[ray]] == face_body[face]:
                    back[ray] = max(back[ray], distance)
                elif distance < depth[ray]:
                    back[ray] = distance
                if distance < depth[ray]:
                    depth[ray], nearest_face[ray] = distance, face
                    along = (s1 - s0) + tangents[ray] * (t1 - t0)
                    squareness[ray] = slant * slant / (slant * slant + along * along)
                    spread[ray] = min(abs(distance * ray_step * along / slant), s1 - s0 + bin_size)

        # Walk along the floor bin by bin, keeping the horizon that its relief makes.
        # The floor cuts the beam's plane in a line: `drop` is the way down to it, `run` along it.
        steepness = math.hypot(out[2], up[2])
        down_s, down_t = -out[2] / steepness, -up[2] / steepness
        flat_drop = position[2] / steepness
        highest = -_FAR
        for index in range(bins):
            horizon[index] = highest
            distance = window[0] + (index + 0.5) * bin_size
            if distance <= flat_drop * 1.02:
                continue
            run = math.sqrt(distance * distance - flat_drop * flat_drop)
            s, t = flat_drop * down_s - run * down_t, flat_drop * down_t + run * down_s
            x, y = position[0] + s * out[0] + t * up[0], position[1] + s * out[1] + t * up[1]
            drop = flat_drop - layer_at(tiles, placement, 0, x, y) / steepness
            run = math.sqrt(max(distance * distance - drop * drop, 0.0))
            tangent = (drop * down_t + run * down_s) / max(drop * down_s - run * down_t, 1e-6)
            rise, hidden = tangent - highest, tangent <= highest or highest == -_FAR
            highest = max(highest, tangent)
            if hidden or abs(tangent) >= reach:
                continue
            ray = int((tangent + reach) / ray_step + 0.5)
            lit = materials[face_body[nearest_face[ray]], _LEAK] if depth[ray] < distance else 1.0
            shade[beam, index] = lit
            if lit * floor_gain == 0:
                continue
            grazing = min(distance * rise / (1 + tangent * tangent) / bin_size, 1.0)
            patch = layer_at(tiles, placement, 1, x, y) + layer_at(tiles, placement, 2, x, y)
            lit *= pattern[ray] * grazing * grazing
            floor[beam, index] = floor_gain * lit * math.exp(min(patch, 4.0))

        # Add each ray's echo to its range bins, with edge echoes and delayed repeats.
        ringing[:], last_facing = 0, 0.0
        for ray in range(rays):
            distance = depth[ray]
            if distance >= window[1]:
                continue
            middle = (distance - window[0]) / bin_size
            if middle >= bins or middle < 0 or tangents[ray] < horizon[int(middle)]:
                continue
            face = nearest_face[ray]
            body = face_body[face]
            s, t = distance / secants[ray], distance / secants[ray] * tangents[ray]
            facing = _incidence(vertices, faces, face, s * cos, -s * sin, t) / distance
            x, y = position[0] + s * out[0] + t * up[0], position[1] + s * out[1] + t * up[1]
            z = position[2] + s * out[2] + t * up[2]
            diffuse, falloff, glint, sharpness, mottle, cells, rings, inner, delay = materials[
                body, :9
            ]
            blotch = _texel(tiles, 2, (x + 0.6 * z) * cells, (y + 0.8 * z) * cells)
            strength = diffuse * facing**falloff + glint * math.exp(sharpness * (facing - 1))
            strength += materials[body, _CREST] * squareness[ray] ** 2 * facing**3
            gain = pattern[ray] * math.exp(mottle * min(blotch, 2.5))
            strength *= face_gain[face] * gain
            energy = strength * distance * ray_step / (secants[ray] ** 2 * bin_size)
            half = spread[ray] / bin_size / 2
            _deposit(line, middle - half, middle + half, energy)
            if materials[body, _RIM] > 0 and 0 < ray < rays - 1:
                # An edge is where the surface ends or folds.
                step = max(depth[ray - 1], depth[ray + 1]) - distance
                if step > 3 * (spread[ray] + bin_size) or abs(facing - last_facing) > _FOLD_STEP:
                    rim = materials[body, _RIM] * math.sqrt(face_gain[face]) * gain
                    _deposit(line, middle, middle, rim)
                    tally[body, ENERGY] += rim
            last_facing = facing
            if materials[body, _FAR_WALL] > 0:
                late = (back[ray] - window[0]) / bin_size
                _deposit(line, late - half, late + half, energy * materials[body, _FAR_WALL])
            ringing[int(middle)] += energy * rings
            if inner > 0:
                late = middle + delay / bin_size
                _deposit(line, late - half, late + half, energy * inner)
            if floor_mirror > 0:
                by_floor = math.sqrt(distance * distance + 4 * position[2] * max(z, 0.0))
                late = middle + (by_floor - distance) / 2 / bin_size
                _deposit(line, late - half - 1, late + half + 1, energy * floor_mirror)
            tally[body, SEEN] += 1
            tally[body, ENERGY] += energy
            if pattern[ray] > _MIN_MASK_GAIN:
                end = (back[ray] - window[0]) / bin_size if materials[body, _FAR_WALL] else middle
                for index in range(max(0, int(middle - half)), min(bins, int(end + half) + 1)):
                    if materials[body, _IS_TARGET] or owner[beam, index] == 0:
                        owner[beam, index] = body + 1

        # Add the ringing, which decays exponentially along range.
        tail = 0.0
        for index in range(bins if ringing.any() else 0):
            tail = tail * ringing_decay + ringing[index] * (1 - ringing_decay)
            line[index] += tail
    return echo, floor, owner, shade, tally


@_inlined
def _incidence(
    vertices: np.ndarray, faces: np.ndarray, face: int, x: float, y: float, z: float
) -> float:
    """Returns the length of (x, y, z) along a face's normal. Either side of a face reflects."""
    a, b, c = faces[face, 0], faces[face, 1], faces[face, 2]
    ux, vx = vertices[b, 0] - vertices[a, 0], vertices[c, 0] - vertices[a, 0]
    uy, vy = vertices[b, 1] - vertices[a, 1], vertices[c, 1] - vertices[a, 1]
    uz, vz = vertices[b, 2] - vertices[a, 2], vertices[c, 2] - vertices[a, 2]
    nx, ny, nz = uy * vz - uz * vy, uz * vx - ux * vz, ux * vy - uy * vx
    return abs(nx * x + ny * y + nz * z) / (math.sqrt(nx * nx + ny * ny + nz * nz) + 1e-30)
