"""Reads and writes picture files, and decodes compressed frames."""

import io
import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from ..errors import SonarError
from ..system.paths import files_in, find_entry
from ..system.reading import MAX_DATA, read_bytes
from .colour import to_grey
from .ping import check_size

_COMMON_SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff")
PICTURE_SUFFIXES = (*_COMMON_SUFFIXES, ".webp", ".pgm", ".ppm", ".gif")
PICTURE_FOLDERS = ("images", "jpegimages")


def picture_shape(source: Path | io.BytesIO) -> tuple[int, int]:
    """Returns a picture's height and width, read from its header alone.

    The size limits are thus checked before any memory is taken for pixels. Raises `SonarError` if
    the format is unknown or the size is out of bounds.
    """
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            with Image.open(source) as picture:
                shape = picture.height, picture.width
    except Image.DecompressionBombError:
        raise SonarError("the picture is too large") from None
    except (OSError, ValueError):
        raise SonarError("not a picture in a known format") from None
    check_size(*shape)
    return shape


def decode_picture(data: bytes) -> np.ndarray:
    """Returns a compressed picture's pixels at its own bit depth, with colour as BGR or BGRA.

    Raises `SonarError` if the picture is unreadable, damaged or of an unusable size.
    """
    picture_shape(io.BytesIO(data))
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    # OpenCV 4 fills in a truncated JPEG, so its end marker is checked here.
    if pixels is None or (data.startswith(b"\xff\xd8") and b"\xff\xd9" not in data):
        raise SonarError("the picture is damaged or cut short")
    return pixels


def read_pixels(path: Path) -> np.ndarray:
    """Reads a picture file as `decode_picture` does. An error names the file."""
    data = read_bytes(path, MAX_DATA)
    try:
        return decode_picture(data)
    except SonarError as error:
        raise SonarError(f"{path}: {error}") from None


def read_picture(path: Path) -> np.ndarray:
    """Reads a picture file as one channel of echo strength."""
    return to_grey(read_pixels(path))


def write_png(path: Path, pixels: np.ndarray, *, overwrite: bool = False) -> None:
    """Writes a PNG file, which must be new unless `overwrite` is set."""
    with path.open("wb" if overwrite else "xb") as file:
        file.write(cv2.imencode(".png", pixels)[1].tobytes())


def list_pictures(source: Path) -> list[Path]:
    """Returns the picture files at `source`, or raises `SonarError` if there are none.

    `source` is one picture or a folder. Of a folder and its `PICTURE_FOLDERS` subfolders, the one
    that holds most pictures is listed.
    """
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise SonarError(f"there is no file or folder {source}")
    folders = source, *(find_entry(source, name) for name in PICTURE_FOLDERS)
    if found := max((files_in(folder, PICTURE_SUFFIXES) for folder in folders), key=len):
        return found
    raise SonarError(f"{source} holds no pictures ({', '.join(PICTURE_SUFFIXES)})")
