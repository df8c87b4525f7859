"""Draws text on pictures, and joins titled pictures into one BGR contact sheet."""

from collections.abc import Sequence

import cv2
import numpy as np

from ..sonar.palette import Colour

WHITE = 255, 255, 255
_TITLE_HEIGHT = 24


def write_text(picture: np.ndarray, text: str, x: int, y: int, colour: Colour = WHITE) -> None:
    """Draws a line of text in place, with its lower left corner at the pixel (x, y)."""
    cv2.putText(picture, text, (x, y), cv2.FONT_HERSHEY_SIMPLEX, 0.45, colour, 1, cv2.LINE_AA)


def write_label(picture: np.ndarray, text: str, x: int, y: int, colour: Colour) -> None:
    """Draws text on a black strip, as near the pixel (x, y) as keeps it within the picture."""
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.45, 1)
    x, y = max(0, min(x, picture.shape[1] - width)), max(height + 2, y)
    cv2.rectangle(picture, (x, y - height - 1), (x + width, y + 3), (0, 0, 0), cv2.FILLED)
    write_text(picture, text, x, y, colour)


def titled(title: str, picture: np.ndarray, colour: Colour = WHITE) -> np.ndarray:
    """Returns a grey or BGR picture as BGR, with a title above it."""
    picture = cv2.cvtColor(picture, cv2.COLOR_GRAY2BGR) if picture.ndim == 2 else picture
    picture = np.pad(picture, ((_TITLE_HEIGHT, 0), (0, 0), (0, 0)))
    write_text(picture, title, 4, _TITLE_HEIGHT - 7, colour)
    return picture


def stacked(pictures: Sequence[np.ndarray], axis: int = 0) -> np.ndarray:
    """Joins BGR pictures downward, or to the right along axis 1. Smaller ones get black margins."""
    largest = np.max([picture.shape for picture in pictures], axis=0)
    padded = []
    for picture in pictures:
        margins = largest - picture.shape
        margins[axis] = 0
        padded.append(np.pad(picture, [(0, margin) for margin in margins]))
    return np.concatenate(padded, axis)
