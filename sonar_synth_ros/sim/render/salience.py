"""Rates how plainly a simulated object stands out. A detector learns this as its objectness."""

import math
from dataclasses import replace

import numpy as np

from ...sonar import Annotation

MIN_VISIBILITY = 0.5
"""A target of which less than this share shows is marked as difficult."""
# An operator looks twice at anything that may be a person, however faint it is.
_PERSON = "person"
# The salience of an echo that is just as strong as what masks it.
_THRESHOLD_SALIENCE = 0.6
# An object keeps its full salience if it outshines its surroundings by this many grey levels.
_FULL_CONTRAST = 150
# The share of its salience that an object keeps if it does not outshine them at all.
_NO_CONTRAST_SHARE = 0.4


def acoustic_salience(label: str, snr: float, in_view: float) -> float:
    """Returns a target's salience, from 0 to 1.

    `snr` is its echo's power over that of what masks it, and about 3 gives full salience. `in_view`
    is the share of the target that shows.
    """
    strength = min(max(_THRESHOLD_SALIENCE + 0.25 * math.log2(snr + 1e-9), 0), 1)
    salience = strength * min(0.3 + 0.9 * in_view, 1)
    return min(salience / _THRESHOLD_SALIENCE, 1) if label == _PERSON else salience


def as_displayed(truth: Annotation, scaled: np.ndarray) -> Annotation:
    """Returns the annotation with a lower salience if the object is dim in the 8-bit ping."""
    if truth.label == _PERSON:
        return truth
    x0, y0, x1, y1 = map(round, truth.box)
    own = np.sort(scaled[y0:y1, x0:x1][truth.mask], axis=None)
    across, along = 4 + (x1 - x0) // 2, 4 + (y1 - y0) // 2
    around = scaled[max(y0 - along, 0) : y1 + along : 2, max(x0 - across, 0) : x1 + across : 2]
    contrast = float(own[int(0.9 * own.size)]) - float(np.sort(around, axis=None)[around.size // 3])
    share = float(np.interp(contrast, (0, _FULL_CONTRAST), (_NO_CONTRAST_SHARE, 1)))
    return replace(truth, salience=truth.salience * share)
