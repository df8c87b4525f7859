"""A model folder: a card that describes it, the graph that runs, the weights that train on."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import SonarError
from ..networks.cards import WEIGHTS, reading_card, write_card
from ..settings.lists import scores_in, words_in
from ..system.names import nearest
from ..system.shipped import find_named, shipped_folders

CARD, GRAPH = "model.json", "network.onnx"
INPUT = {"geometry": "cartesian, near edge at the bottom", "scaling": "quantile stretch, 0 to 255"}


@dataclass(frozen=True)
class Model:
    folder: Path
    preset: str
    classes: tuple[str, ...]
    canvas: tuple[int, int]
    """Height and width of the network's input."""
    recipe: dict[str, Any] = field(default_factory=dict)
    scores: dict[str, Any] = field(default_factory=dict)
    thresholds: dict[str, float] = field(default_factory=dict)
    """By class, the network's score that is reported as 0.5, so that one `min_score` suits all."""
    sizes: dict[str, tuple[float, float]] = field(default_factory=dict)
    """By class, the shortest and longest that its box can be, in metres."""
    averaged_close_ups: bool = True
    """It is false for a network of 0.1.0, which samples large close-ups without averaging."""
    sure_scores: dict[str, float] = field(default_factory=dict)
    """By class, the reported score from which a contact gets that name, where it is not 0.5."""
    has_objectness: bool = True
    """Whether the last class is `object`, scored by objectness. It is not in format 1."""

    @staticmethod
    def load(name_or_path: str | Path) -> Model:
        """A shipped name wins over a folder of that name; write ./NAME for the folder."""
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

    def _named(self, name: str) -> str:
        known = {each.casefold(): each for each in self.classes}
        if name.casefold() not in known:
            meant = nearest(name, self.classes)
            advice = f"did you mean {meant}?" if meant else f"it has {', '.join(self.classes)}"
            raise SonarError(f"the model has no class {name}: {advice}")
        return known[name.casefold()]

    def chosen(self, names: str | None) -> tuple[str, ...]:
        """The classes in a comma-separated list, or all of them."""
        return tuple(map(self._named, words_in(names))) or self.classes

    def scores_by_class(self, pairs: str | None) -> dict[str, float]:
        """The scores in a comma-separated list of CLASS=SCORE."""
        return {self._named(name): score for name, score in scores_in(pairs).items()}

    def could_be(self, lengths: np.ndarray) -> np.ndarray:
        """Whether an object of each length in metres (rows) can be of each class (columns)."""
        low, high = np.array([self.sizes.get(name, (0, np.inf)) for name in self.classes]).T
        return (lengths[:, None] >= low) & (lengths[:, None] <= high)

    def calibrated(self, scores: np.ndarray) -> np.ndarray:
        """Scales each class's column: straight from 0 to 0.5 at its threshold, and on to 1."""
        middle = np.array([self.thresholds.get(name, 0.5) for name in self.classes])
        return np.where(scores < middle, scores / middle, 2 - (1 - scores) / (1 - middle)) / 2

    def write_card(self) -> None:
        write_card(self.folder / CARD, self, INPUT)
