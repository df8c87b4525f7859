"""How plainly a simulated object stands out. A detector learns this as its objectness."""

import math
from dataclasses import replace

import numpy as np

from ...sonar import Annotation

# An operator looks twice at anything that may be a person, however faint it is.
_PERSON = "person"
_AT_THE_LIMIT = 0.6
# Grey levels of 255 by which an object must outshine its surroundings to be wholly plain.
_FULL_CONTRAST = 150
_WITH_NO_CONTRAST = 0.4


def acoustic_salience(label: str, clarity: float, in_view: float) -> float:
    """`clarity` is the echo's power over what masks it. Three times that is wholly plain."""
    loudness = min(max(_AT_THE_LIMIT + 0.25 * math.log2(clarity + 1e-9), 0), 1)
    salience = loudness * min(0.3 + 0.9 * in_view, 1)
    return min(salience / _AT_THE_LIMIT, 1) if label == _PERSON else salience


def as_displayed(found: Annotation, scaled: np.ndarray) -> Annotation:
    """Lowers the salience of an object that is dim in the scaled picture."""
    if found.label == _PERSON:
        return found
    x0, y0, x1, y1 = map(round, found.box)
    own = np.sort(scaled[y0:y1, x0:x1][found.mask], axis=None)
    across, along = 4 + (x1 - x0) // 2, 4 + (y1 - y0) // 2
    around = scaled[max(y0 - along, 0) : y1 + along : 2, max(x0 - across, 0) : x1 + across : 2]
    contrast = float(own[int(0.9 * own.size)]) - float(np.sort(around, axis=None)[around.size // 3])
    share = float(np.interp(contrast, (0, _FULL_CONTRAST), (_WITH_NO_CONTRAST, 1)))
    return replace(found, salience=found.salience * share)
