import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sonar_synth_ros.errors import SonarError
from sonar_synth_ros.messages.decode.images import decode_image
from sonar_synth_ros.messages.encode.pings import image_fields
from sonar_synth_ros.sonar.pictures import decode_picture

ENCODINGS = {
    "mono8": "u1", "8UC1": "u1", "8SC1": "i1", "mono16": "u2", "16UC1": "u2", "16SC1": "i2",
    "32SC1": "i4", "32FC1": "f4", "64FC1": "f8", "rgb8": "3u1", "bgr8": "3u1", "rgba8": "4u1",
    "bgra16": "4u2", "8UC2": "2u1", "32FC3": "3f4",
}  # fmt: skip
sides = st.integers(8, 40)


def fields(**values):
    return SimpleNamespace(**{"is_bigendian": 0, **values})


@given(st.sampled_from(list(ENCODINGS)), sides, sides, st.integers(0, 7), st.booleans())
def test_any_encoding_padding_and_byte_order(encoding, height, width, padding, big):
    scene = np.random.default_rng(0).integers(128, size=(height, width))
    kind = ENCODINGS[encoding]
    pixels = scene.repeat(int(kind[:-2] or 1), axis=1).astype("<>"[big] + kind[-2:])
    rows = np.pad(pixels.view(np.uint8), ((0, 0), (0, padding)), constant_values=99)
    size = {"height": height, "width": width, "step": rows.shape[1]}
    message = fields(**size, encoding=encoding, is_bigendian=big, data=rows.tobytes())
    assert np.allclose(decode_image(message), scene, atol=1e-3)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"step": 10}, "step is 10"),
        ({"data": b"short"}, "5 bytes"),
        ({"height": 0, "width": 0, "data": b""}, "too small"),
        ({"height": 2**31}, "too large"),
        ({"encoding": "sonar8"}, "'sonar8' is none of ROS's"),
    ],
)
def test_a_bad_message_names_its_fault(change, cause):
    with pytest.raises(SonarError, match=cause):
        decode_image(fields(**image_fields(np.zeros((16, 16), np.uint8)) | change))


@pytest.mark.parametrize(
    ("encoding", "pixel", "planes"),
    [
        ("yuv422", (128, 70), 1),
        ("yuv422_yuy2", (70, 128), 1),
        ("nv21", (70,), 1.5),
        ("bayer_rggb8", (70,), 1),
        ("bayer_gbrg16", (70, 0), 1),
    ],
)
def test_camera_encodings_give_their_luminance(encoding, pixel, planes):
    data = (bytes(pixel) * 256).ljust(int(256 * len(pixel) * planes), b"\x80")
    message = fields(height=16, width=16, step=16 * len(pixel), encoding=encoding, data=data)
    assert np.array_equal(decode_image(message), np.full((16, 16), 70))


def test_pixels_go_out_in_their_own_order():
    pixels = np.arange(400, dtype=np.uint16).reshape(20, 20).T
    sent = image_fields(pixels)
    assert np.array_equal(decode_image(fields(**sent)), pixels)


@given(st.sampled_from([".png", ".jpg"]), st.integers(0, 300))
def test_a_cut_picture_is_refused(suffix, length):
    image = np.random.default_rng(0).integers(256, size=(40, 40), dtype=np.uint8)
    whole = cv2.imencode(suffix, image)[1].tobytes()
    for cut in (whole[:length], whole[: -length - 20]):
        with pytest.raises(SonarError, match=r"cut short|not a picture"):
            decode_picture(cut)


def test_a_huge_size_in_a_header_is_refused_before_decoding():
    png = bytearray(cv2.imencode(".png", np.zeros((8, 8), np.uint8))[1].tobytes())
    png[16:24] = struct.pack(">II", 9000, 9000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    with pytest.raises(SonarError, match="too large"):
        decode_picture(bytes(png))
