"""Picture files and compressed frames."""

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

PICTURE_SUFFIXES = (
    ".png",
    ".jpg",
    ".jpeg",
    ".bmp",
    ".tif",
    ".tiff",
    ".webp",
    ".pgm",
    ".ppm",
    ".gif",
)
PICTURE_FOLDERS = ("images", "jpegimages")


def picture_shape(source: Path | io.BytesIO) -> tuple[int, int]:
    """Height and width from the header alone, so that limits hold before memory is taken."""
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
    """At its own depth, with any colour as BGR(A)."""
    picture_shape(io.BytesIO(data))
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    # OpenCV 4 fills in a JPEG that lacks its end.
    if pixels is None or (data.startswith(b"\xff\xd8") and b"\xff\xd9" not in data):
        raise SonarError("the picture is damaged or cut short")
    return pixels


def read_pixels(path: Path) -> np.ndarray:
    data = read_bytes(path, MAX_DATA)
    try:
        return decode_picture(data)
    except SonarError as error:
        raise SonarError(f"{path}: {error}") from None


def read_picture(path: Path) -> np.ndarray:
    """One channel."""
    return to_grey(read_pixels(path))


def write_png(path: Path, pixels: np.ndarray, *, overwrite: bool = False) -> None:
    """Writes a PNG file, which must be new unless `overwrite` is set."""
    with path.open("wb" if overwrite else "xb") as file:
        file.write(cv2.imencode(".png", pixels)[1].tobytes())


def list_pictures(source: Path) -> list[Path]:
    """One picture, or those in a folder or in its `images` folder, whichever has more."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise SonarError(f"there is no file or folder {source}")
    folders = source, *(find_entry(source, name) for name in PICTURE_FOLDERS)
    if found := max((files_in(folder, PICTURE_SUFFIXES) for folder in folders), key=len):
        return found
    raise SonarError(f"{source} holds no pictures ({', '.join(PICTURE_SUFFIXES)})")
