"""A model folder: a card that describes it, the graph that runs, the weights that train on."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ..errors import SonarError
from ..resources import shipped

FORMAT = 1
CARD, GRAPH, WEIGHTS = "model.json", "network.onnx", "weights.safetensors"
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
        known = {card.parent.name: card.parent for card in shipped("models").glob(f"*/{CARD}")}
        folder = known.get(str(name_or_path), Path(name_or_path).expanduser())
        if folder.name in (CARD, GRAPH, WEIGHTS):
            folder = folder.parent
        if not (folder / CARD).is_file():
            raise SonarError(
                f"there is no model {str(name_or_path)!r}: give a shipped name "
                f"({', '.join(sorted(known))}), or a folder with {CARD} from `sonar-synth train`"
            )
        try:
            card = json.loads((folder / CARD).read_bytes())
            if card["format"] > FORMAT:
                raise SonarError(f"{folder} has model format {card['format']}: upgrade the package")
            height, width = map(int, card["canvas"])
            classes = tuple(map(str, card["classes"]))
            return Model(
                folder, card["preset"], classes, (height, width), card["recipe"], card["scores"]
            )
        except (ValueError, KeyError, TypeError) as error:
            raise SonarError(f"{folder / CARD} is damaged: {error!r}") from None

    def card(self) -> str:
        described = {name: value for name, value in asdict(self).items() if name != "folder"}
        return json.dumps({"format": FORMAT, "input": INPUT, **described}, indent=2) + "\n"
