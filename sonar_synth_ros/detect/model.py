"""A model folder: a card that describes it, the graph that runs, the weights that train on."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import SonarError
from ..networks.cards import WEIGHTS, reading_card, shipped_folders, write_card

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

    @staticmethod
    def load(name_or_path: str | Path) -> Model:
        """A shipped name wins over a folder of that name; write ./NAME for the folder."""
        known = shipped_folders(CARD)
        folder = known.get(str(name_or_path), Path(name_or_path).expanduser())
        if folder.name in (CARD, GRAPH, WEIGHTS):
            folder = folder.parent
        if not (folder / CARD).is_file():
            raise SonarError(
                f"there is no model {str(name_or_path)!r}: give a shipped name "
                f"({', '.join(known)}), or a folder with {CARD} from `sonar-synth train`"
            )
        with reading_card(folder / CARD) as card:
            height, width = map(int, card["canvas"])
            classes = tuple(map(str, card["classes"]))
            return Model(
                folder, card["preset"], classes, (height, width), card["recipe"], card["scores"]
            )

    def write_card(self) -> None:
        write_card(self.folder / CARD, self, INPUT)
