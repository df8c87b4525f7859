"""Describes a style model's folder, and resolves the `style` option to styles in one."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..errors import SonarError
from ..networks.cards import reading_card, write_card
from ..system.shipped import find_named, shipped_folders

CARD = "style.json"
INPUT = {"geometry": "polar, near edge at the top", "scaling": "quantile stretch, 0 to 1"}
"""The description of the network's input that every card records."""
STYLE_NAME = r"\w[\w.-]*"
Blend = tuple[tuple[int, float], ...]
"""Pairs of a style's index in its model and its weight. The weights add up to 1."""


@dataclass(frozen=True)
class StyleModel:
    """A style model's folder, and what its card says.

    A StyleBank network has an encoder, one part for each style, and a decoder. A refiner is a
    single part.
    """

    folder: Path
    kind: str
    preset: str
    styles: tuple[str, ...]
    shapes: tuple[tuple[int, int], ...]
    """For each style, the range bins and beams of the pings that it was trained to take."""
    recipes: list[dict[str, Any]] = field(default_factory=list)
    """The settings of the training run that made it, and then of each run that added styles."""
    strength: float = 1.0
    """The network's share of the output; the rest is the input."""

    @staticmethod
    def load(name_or_path: str | Path) -> StyleModel:
        """Reads the card of a shipped style model or of a folder, or raises `SonarError`."""
        folder = find_named("style model", name_or_path, shipped_folders(CARD), CARD)
        with reading_card(folder / CARD) as card:
            styles = tuple(map(str, card["styles"]))
            shapes = tuple((int(bins), int(beams)) for bins, beams in card["shapes"])
            rest = card["recipes"], float(card["strength"])
            return StyleModel(folder, card["kind"], card["preset"], styles, shapes, *rest)

    def write_card(self) -> None:
        """Writes the model's card into its folder."""
        write_card(self.folder / CARD, self, INPUT)

    @property
    def graphs(self) -> dict[str, Path]:
        """Each part's ONNX file, by its name in the torch module."""
        shared = ("encoder", "decoder") if self.kind == "stylebank" else ()
        parts = (*shared, *(f"styles.{index}" for index in range(len(self.styles))))
        return {part: self.folder / f"{part}.onnx" for part in parts}


def _weights(text: str) -> dict[str, float]:
    """Parses NAME, or NAME=0.7,OTHER=0.3, into each style's weight."""
    weights: dict[str, float] = {}
    for term in text.split(","):
        found = re.fullmatch(rf"\s*({STYLE_NAME})\s*(?:=\s*(\d+\.?\d*|\.\d+)\s*)?", term)
        if not found:
            raise SonarError(f"style {text!r} is no model folder, NAME or NAME=0.7,OTHER=0.3")
        weights[found[1]] = weights.get(found[1], 0) + float(found[2] or 1)
    if not 0 < sum(weights.values()) < math.inf:
        raise SonarError(f"style {text!r} needs a weight above 0")
    return weights


def find_style(style: str) -> tuple[StyleModel, Blend]:
    """Returns the model and the blend that a `style` option names, or raises `SonarError`.

    The option is NAME, a blend such as NAME=0.7,OTHER=0.3, or a FOLDER that holds one style.
    `FOLDER:` before a name or a blend takes it from that folder.
    """
    shipped = {name: StyleModel.load(name) for name in shipped_folders(CARD)}
    owners = {name: model for model in shipped.values() for name in model.styles}
    if style not in owners and (style in shipped or Path(style).expanduser().is_dir()):
        model = StyleModel.load(style)
        if len(model.styles) > 1:
            advice = f"give {style}:NAME, one of {model.styles}"
            raise SonarError(f"{style} has several styles: {advice}")
        return model, ((0, 1.0),)
    folder, _, names = style.rpartition(":")
    if "/" in names:
        StyleModel.load(style)  # This raises the error that names the missing folder.
    weights = _weights(names)
    if folder:
        model = StyleModel.load(folder)
        owners = dict.fromkeys(model.styles, model)
    if unknown := [name for name in weights if name not in owners]:
        raise SonarError(f"there is no style {unknown[0]!r}: choose from {', '.join(owners)}")
    model = owners[next(iter(weights))]
    if not weights.keys() <= set(model.styles):
        raise SonarError(f"only styles of one model blend, such as {', '.join(model.styles)}")
    total = sum(weights.values())
    return model, tuple((model.styles.index(n), w / total) for n, w in weights.items() if w)


def style_shape(style: str | None) -> tuple[int, int] | None:
    """Returns the range bins and beams at which a style's texture has its true size.

    For a blend they are those of its heaviest style. With no style it returns None.
    """
    if not style:
        return None
    model, blend = find_style(style)
    return model.shapes[max(blend, key=lambda pair: pair[1])[0]]
