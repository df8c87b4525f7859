"""Describes a detector's folder: its card, the ONNX graph that runs, and the trainable weights."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SonarError
from ..networks.cards import WEIGHTS, reading_card, write_card
from ..settings.lists import parse_scores, parse_words
from ..system.names import nearest
from ..system.shipped import find_named, shipped_folders

CARD, GRAPH = "model.json", "network.onnx"
INPUT = {"geometry": "cartesian, near edge at the bottom", "scaling": "quantile stretch, 0 to 255"}
"""The description of the network's input that every card records."""


@dataclass(frozen=True)
class Model:
    """A detector's folder, and what its model card says."""

    folder: Path
    preset: str
    classes: tuple[str, ...]
    canvas: tuple[int, int]
    """The height and width of the network's input, in pixels."""
    recipe: dict[str, Any] = field(default_factory=dict)
    """The settings that it was trained with."""
    scores: dict[str, Any] = field(default_factory=dict)
    """The accuracy that was measured after training."""
    thresholds: dict[str, float] = field(default_factory=dict)
    """By class, the network's score that is reported as 0.5, so that one `min_score` suits all."""
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By class, the shortest and longest that its box can be, in metres."""
    averaged_close_ups: bool = True
    """Whether large close-ups are averaged before they are sampled. Release 0.1.0's are not."""
    sure_scores: dict[str, float] = field(default_factory=dict)
    """By class, the reported score from which a contact gets that name, where it is not 0.5."""
    has_objectness: bool = True
    """Whether the last class is `object`, which is scored by objectness. Format 1 has none."""

    @staticmethod
    def load(name_or_path: str | Path) -> Model:
        """Reads a model's card, given a shipped model's name, a folder, or a model's file.

        A shipped name wins over a folder of that name, for which write ./NAME. It raises
        `SonarError` if the model is missing, or if its card is damaged or too new.
        """
        if Path(name_or_path).name in (CARD, GRAPH, WEIGHTS):
            name_or_path = Path(name_or_path).expanduser().absolute().parent
        folder = find_named("model", name_or_path, shipped_folders(CARD), CARD)
        with reading_card(folder / CARD) as card:
            height, width = map(int, card["canvas"])
            sizes = dict(card["sizes"]).items()
            return Model(
                folder,
                card["preset"],
                tuple(map(str, card["classes"])),
                (height, width),
                card["recipe"],
                card["scores"],
                {name: float(value) for name, value in dict(card["thresholds"]).items()},
                {name: (float(low), float(high)) for name, (low, high) in sizes},
                bool(card["averaged_close_ups"]),
                {name: float(value) for name, value in dict(card["sure_scores"]).items()},
                bool(card["has_objectness"]),
            )

    def _class_named(self, name: str) -> str:
        """Returns the class of this name, whatever its case, or raises `SonarError`."""
        known = {each.casefold(): each for each in self.classes}
        if name.casefold() not in known:
            meant = nearest(name, self.classes)
            advice = f"did you mean {meant}?" if meant else f"it has {', '.join(self.classes)}"
            raise SonarError(f"the model has no class {name}: {advice}")
        return known[name.casefold()]

    def chosen(self, names: str | None) -> tuple[str, ...]:
        """Returns the classes in a comma-separated list, or all classes if it is empty.

        It raises `SonarError` for a class that the model does not have.
        """
        return tuple(map(self._class_named, parse_words(names))) or self.classes

    def scores_by_class(self, pairs: str | None) -> dict[str, float]:
        """Parses a comma-separated list of CLASS=SCORE, or raises `SonarError`."""
        return {self._class_named(name): score for name, score in parse_scores(pairs).items()}

    def could_be(self, lengths: np.ndarray) -> np.ndarray:
        """Returns whether each length in metres (rows) is possible for each class (columns)."""
        low, high = np.array([self.sizes.get(name, (0, np.inf)) for name in self.classes]).T
        return (lengths[:, None] >= low) & (lengths[:, None] <= high)

    def calibrated(self, scores: np.ndarray) -> np.ndarray:
        """Rescales raw scores (count, classes) so that each class's threshold becomes 0.5.

        The mapping is linear on each side of the threshold, and keeps 0 and 1.
        """
        middle = np.array([self.thresholds.get(name, 0.5) for name in self.classes])
        return np.where(scores < middle, scores / middle, 2 - (1 - scores) / (1 - middle)) / 2

    def write_card(self) -> None:
        """Writes the model's card into its folder."""
        write_card(self.folder / CARD, self, INPUT)
