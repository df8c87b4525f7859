"""A scene as each driver and simulator puts it on the wire, written apart from our own encoders.

A scene is a function of range and bearing (radians, positive to starboard) to values of 0 to 1.
"""

import math
import struct
from dataclasses import dataclass, field
from types import SimpleNamespace as Message

import cv2
import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from sonar_synth_ros.messages.definitions import (
    ARIS_INFO,
    CAMERA_INFO,
    DEFINITIONS,
    IMAGE,
    PROJECTED,
)

RANGE, BEARING = 4.0, math.radians(20)
NEAR, FAR, BINS, BEAMS, HALF = 0.5, 6.5, 400, 256, math.radians(45)
GEOMETRY = {"fov": 90, "range_min": NEAR, "range_max": FAR}
BIN = (FAR - NEAR) / BINS
RANGES = NEAR + (np.arange(BINS) + 0.5) * BIN
FROM_ZERO = (np.arange(433) + 0.5) * BIN
EVEN = (np.arange(BEAMS) + 0.5) / BEAMS * 2 * HALF - HALF
SINES = np.arcsin(np.linspace(-1, 1, BEAMS) * math.sin(HALF))
HUNDREDTHS = np.degrees(SINES * 100).round().astype(np.int16)

_OLD = {
    "acoustic_msgs/msg/SonarImage": """std_msgs/Header header
float32 frequency\nfloat32 sound_speed\nfloat32 azimuth_beamwidth\nfloat32 elevation_beamwidth
float32[] azimuth_angles\nfloat32[] elevation_angles\nfloat32[] ranges
bool is_bigendian\nuint8 data_size\nuint8[] intensities""",
    **{
        name.removeprefix("marine_"): text.replace("marine_", "")
        for name, text in DEFINITIONS.items()
        if name.startswith("marine_")
    },
}


def _store(base):
    store = get_typestore(base)
    for name, text in (DEFINITIONS | _OLD).items():
        if name not in store.fielddefs:
            store.register(get_types_from_msg(text, name))
    return store


ROS1, ROS2 = _store(Stores.ROS1_NOETIC), _store(Stores.ROS2_HUMBLE)
ROS1.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf/msg/tfMessage"))


def filled(store, kind, given):
    """A message of the given fields, with zeros in the rest."""
    values = {}
    for name, (node, detail) in store.fielddefs[kind][1]:
        value = (given or {}).get(name.lower())
        if node == Nodetype.BASE:
            values[name] = value if value is not None else "" if detail[0] == "string" else 0
        elif node == Nodetype.NAME:
            values[name] = filled(store, detail, value)
        elif detail[0][0] == Nodetype.NAME:
            values[name] = [filled(store, detail[0][1], each) for each in value or ()]
        else:
            zeros = np.zeros(detail[1])
            values[name] = np.asarray(zeros if value is None else value, detail[0][1][0])
    return Message(**values)


def header(seconds, frame="head"):
    return {"stamp": {"sec": int(seconds), "nanosec": round(seconds % 1 * 1e9)}, "frame_id": frame}


def spot(at_range=RANGE, at_bearing=BEARING, size=0.06):
    def scene(ranges, bearings):
        along, across = ranges - at_range, at_range * (bearings - at_bearing)
        return 0.1 + 0.85 * np.exp(-(along**2 + across**2) / (2 * size**2))

    return scene


def sampled(image):
    """The scene of a picture with this module's geometry."""

    def scene(ranges, bearings):
        x, y = np.broadcast_arrays((bearings + HALF) / (2 * HALF) * BEAMS, (ranges - NEAR) / BIN)
        x, y = np.float32(x - 0.5), np.float32(y - 0.5)
        return cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE) / 255

    return scene


def grid(scene, ranges=RANGES, bearings=EVEN, dtype="u1", top=255):
    return (scene(ranges[:, None], bearings[None, :]) * top).astype(dtype)


def raw(array):
    return np.frombuffer(array.tobytes(), np.uint8)


def image(pixels, encoding):
    sides = {"height": pixels.shape[0], "width": pixels.shape[1], "step": pixels[0].nbytes}
    big = pixels.dtype.byteorder == ">"
    return sides | {"encoding": encoding, "is_bigendian": int(big), "data": raw(pixels)}


def jpeg(pixels):
    return {"format": "jpeg", "data": cv2.imencode(".jpg", pixels, (1, 80))[1].ravel()}


def fan(scene, palette=None, surround=0, radius=433):
    y, x = np.mgrid[radius - 0.5 : 0 : -1, 0.5 - 320 : 320]
    ranges, bearings = np.hypot(x, y) * FAR / radius, np.arctan2(x, y)
    grey = (scene(ranges, bearings) * 255).astype(np.uint8).clip(8, 240)
    pixels = grey if palette is None else cv2.applyColorMap(grey, palette)
    pixels[(ranges > FAR) | (np.abs(bearings) > HALF)] = surround
    return pixels


def projected(samples, code, ranges, vectors, count=None):
    data = {"dtype": code, "data": raw(samples), "is_bigendian": samples.dtype.byteorder == ">"}
    data["beam_count"] = samples.shape[1] if count is None else count
    directions = [dict(zip("xyz", each, strict=True)) for each in np.transpose(vectors).tolist()]
    return {"beam_directions": directions, "ranges": ranges, "image": data}


def apl(scene, ranges=FROM_ZERO, bearings=SINES, dtype="u1", code=0, top=255, count=None):
    vectors = 0 * bearings, -np.sin(bearings), np.cos(bearings)
    return projected(grid(scene, ranges, bearings, dtype, top), code, ranges, vectors, count)


def dave(scene, angles, in_decibels=False, repeats=1):
    """`angles` rise toward +Y, so starboard comes first."""
    ranges = np.arange(433) * BIN
    samples = grid(scene, ranges, -angles)
    if in_decibels:
        samples = np.float32(20 * np.log10(grid(scene, ranges, -angles, float, 1) + 0.05))
        samples[0] = -np.inf
    vectors = np.tile((np.cos(angles), np.sin(angles), 0 * angles), repeats)
    return projected(samples, 8 * in_decibels, ranges, vectors)


def gemini(scene, by_beam=True):
    samples = grid(scene, (np.arange(BINS) + 33) * BIN, SINES)
    return {
        "ping_info": {"sound_speed": 1500},
        "sample_rate": 1500 / (2 * BIN),
        "samples_per_beam": BINS,
        "sample0": 33,
        "rx_angles": -SINES,
        "image": {"beam_count": BEAMS, "data": raw(samples.T if by_beam else samples)},
    }


def oculus_rows(scene, size=1, gains=False):
    samples = grid(scene, FROM_ZERO, SINES, float, 256**size - 1)
    if not gains:
        return samples.astype(f"<u{size}").view(np.uint8)
    gain = np.linspace(400, 1600, len(samples)).astype("<u4")[:, None]
    amplified = (samples * np.sqrt(gain / 1600)).astype(f"<u{size}")
    return np.hstack([gain.view(np.uint8), amplified.view(np.uint8)])


def oculus_packet(scene, version=1, size=1, gains=False):
    """Version 0 stands for the full ping result."""
    rows, bins = oculus_rows(scene, size, gains), len(FROM_ZERO)
    sizes = struct.pack("<III", 2048, rows.size, 2048 + rows.size)
    head = struct.pack(
        "<HHHHHIH", 0x4F53, 0, 0, 0x23 if version else 0x22, version, 2032 + rows.size, 0
    )
    tail = struct.pack("<BdHH", size - 1, BIN, bins, BEAMS)
    if version == 1:
        body = bytes(5 + 32 + 8 + 32 + 4) + tail
    elif version == 2:
        body = bytes(5 + 32 + 36 + 8 + 64) + tail + bytes(16)
    else:
        settings = struct.pack("<B7dH", 0, 0, bins * BIN, 0, 0, 0, 0, 0, BEAMS).ljust(87, b"\0")
        body = settings + bytes(272 + 180) + struct.pack("<I", bins) + bytes(17)
    return (head + body + sizes + HUNDREDTHS.tobytes()).ljust(2048, b"\0") + rows.tobytes()


def ensta(scene, whole_packet=True, size=1, gains=True):
    rows = oculus_rows(scene, size, gains)
    packet = np.frombuffer(oculus_packet(scene, 1, size, gains), np.uint8)
    return {
        "range_resolution": BIN,
        "has_gains": gains,
        "sample_size": size,
        "n_ranges": len(rows),
        "n_beams": BEAMS,
        "step": rows.shape[1],
        "bearings": HUNDREDTHS,
        "ping_data": packet if whole_packet else rows.ravel(),
    }


def argonaut(scene, pack):
    pixels = grid(scene, np.arange(433) * BIN, SINES)
    sizes = {"num_ranges": 433, "num_beams": BEAMS}
    return sizes | {"bearings": HUNDREDTHS, "range_resolution": BIN, "ping": pack(pixels)}


def aris_info(near=NEAR, far=FAR):
    window = {"window_start": near, "window_length": far - near, "half_field_of_view": 45}
    return window | {"samples_per_beam": BINS, "beams": BEAMS}


def depth_frame():
    """A small plate at the target's place, among what UWSim gives for no distance."""
    depth = np.full((240, 320), np.inf, np.float32)
    depth[:4], depth[-4:] = np.nan, -np.inf
    column = round(159.5 + 258 * math.tan(BEARING))
    depth[116:124, column - 1 : column + 2] = RANGE * math.cos(BEARING)
    return depth


@dataclass
class Producer:
    kind: str
    fields: dict
    options: dict = field(default_factory=dict)
    """What the user has to give."""
    is_ros1: bool = False
    topic: str = "/sonar_image"
    others: dict = field(default_factory=dict)
    """Type and fields by topic, published just after the ping."""

    def messages(self, seconds):
        for topic, (kind, fields) in {self.topic: (self.kind, self.fields), **self.others}.items():
            yield topic, kind, fields | {"header": header(seconds)}


def producers(scene):
    raw_type, ensta_type = "marine_acoustic_msgs/msg/RawSonarImage", "oculus_interfaces/msg/Ping"
    pinhole = np.arctan(np.linspace(-1, 1, BEAMS) * math.tan(HALF))
    plain, drawn = grid(scene), {"range_min": 0, "range_max": FAR}
    stonefish, holoocean = ({"sonar": name, **GEOMETRY} for name in ("stonefish", "holoocean"))
    old = {"azimuth_angles": SINES, "ranges": FROM_ZERO, "data_size": 2}
    old["intensities"] = raw(grid(scene, FROM_ZERO, SINES, "<u2", 60000))
    info = {"/aris/sonar_info": (ARIS_INFO, aris_info())}
    compressed = "sensor_msgs/msg/CompressedImage"
    return {
        "apl": Producer(PROJECTED, apl(scene)),
        "apl 2022, no beam count": Producer(PROJECTED, apl(scene, count=0), is_ros1=True),
        "apl, big-endian": Producer(PROJECTED, apl(scene, dtype=">u2", code=2, top=60000)),
        "apl, 32 bits": Producer(PROJECTED, apl(scene, dtype="<u4", code=4, top=2**20 - 1)),
        "apl, old package": Producer(PROJECTED.removeprefix("marine_"), apl(scene), is_ros1=True),
        "apl, SonarImage": Producer("acoustic_msgs/msg/SonarImage", old, is_ros1=True),
        "apl viewer's fan": Producer(IMAGE, image(fan(scene, cv2.COLORMAP_INFERNO), "bgr8"), drawn),
        "ensta": Producer(ensta_type, ensta(scene)),
        "ensta, image alone": Producer(ensta_type, ensta(scene, False, 2, False)),
        "ensta's fan": Producer(IMAGE, image(fan(scene, surround=255), "mono8"), drawn),
        "argonaut": Producer("sonar_oculus/msg/OculusPing", argonaut(scene, jpeg), is_ros1=True),
        "argonaut, uncompressed": Producer(
            "sonar_oculus/msg/OculusPingUncompressed",
            argonaut(scene, lambda pixels: image(pixels, "mono8")),
            is_ros1=True,
        ),
        "gemini": Producer(raw_type, gemini(scene), {"sonar": "gemini"}),
        "gemini, as its driver sends it": Producer(raw_type, gemini(scene, False)),
        "aris": Producer(IMAGE, image(plain, "mono8"), topic="/aris/image/polar/raw", others=info),
        "aris, compressed": Producer(
            compressed, jpeg(plain), topic="/aris/image/polar/compressed", others=info
        ),
        "holoocean": Producer(
            IMAGE, image(grid(scene, RANGES, -EVEN, "f4", 1), "32FC1"), holoocean
        ),
        "stonefish": Producer(IMAGE, image(plain[::-1], "8UC1"), stonefish),
        "stonefish, float": Producer(
            IMAGE, image(grid(scene, RANGES[::-1], EVEN, "f4", 1), "32FC1"), stonefish
        ),
        "stonefish's fan": Producer(
            IMAGE, image(fan(scene, cv2.COLORMAP_JET)[..., ::-1], "rgb8"), drawn
        ),
        "dave in ROS 1": Producer(PROJECTED, dave(scene, pinhole), is_ros1=True),
        "dave in ROS 2": Producer(
            PROJECTED, dave(scene, np.linspace(-HALF, HALF, 257), True, 3), {"sonar": "dave"}
        ),
        "dave's fan": Producer(
            IMAGE, image(fan(scene, cv2.COLORMAP_HOT), "bgr8"), {"sonar": "dave", **drawn}
        ),
        "oceansim": Producer(
            IMAGE, image(cv2.cvtColor(plain, cv2.COLOR_GRAY2RGBA), "rgba8"), GEOMETRY
        ),
        "blueview": Producer(IMAGE, image(grid(scene, dtype="u2", top=6e4), "mono16"), GEOMETRY),
        "beams in rows": Producer(
            IMAGE, image(plain.T[::-1], "mono8"), {"transpose": True, "mirror": True, **GEOMETRY}
        ),
    }


UWSIM = Producer(
    IMAGE,
    image(depth_frame(), "32FC1"),
    {"sonar": "uwsim"},
    is_ros1=True,
    topic="/uwsim/rangecamera",
    others={
        "/uwsim/rangecamera_info": (CAMERA_INFO, {"k": [258, 0, 159.5, 0, 258, 119.5, 0, 0, 1]})
    },
)


def brightest(ping):
    """Range and bearing of the middle of the brightest patch."""
    smooth = cv2.blur(np.nan_to_num(ping.image.astype(np.float32), neginf=-20), (3, 3))
    low = np.median(smooth)
    rows, columns = np.nonzero(smooth - low > 0.8 * (smooth.max() - low))
    return ping.geometry.locate(columns.mean() + 0.5, rows.mean() + 0.5)
