"""Declares the flags that several verbs share, and turns flags back into options."""

import argparse
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, get_args

from ..settings.base import Settings
from ..settings.lists import parse_words
from ..settings.options import LabelFormat

# These options of `simulate` apply only with `--bag`.
BAG_OPTIONS = "rate", "speed", "frame_id", "origin", "storage", "message"


def at_least(lowest: int) -> Callable[[str], int]:
    """Returns an argparse type for a whole number of at least `lowest`."""

    def whole_number(text: str) -> int:
        if int(text) < lowest:
            raise argparse.ArgumentTypeError(f"must be at least {lowest}")
        return int(text)

    return whole_number


def _rename(text: str) -> tuple[str, str]:
    """Parses one THEIRS=OURS value of `--map`."""
    old, _, new = text.rpartition("=")
    if not (old and new):
        raise argparse.ArgumentTypeError(f"{text!r} is not THEIRS=OURS")
    return old, new


class _Names(argparse.Action):
    """Collects names that are separated by spaces or commas, or given by repeating the flag."""

    def __call__(self, parser: Any, namespace: Any, values: Any, flag: Any = None) -> None:
        earlier = getattr(namespace, self.dest) or []
        setattr(namespace, self.dest, [*earlier, *parse_words(",".join(values))])


def add_options(
    parser: argparse._ActionsContainer, options: type[Settings], only: Collection[str] = ()
) -> None:
    """Adds a flag for each option of a settings class, or for those that `only` names.

    `range_min` and `range_max` share the flag `--range`. A flag that is not given parses as None,
    so that `given` leaves it out.
    """
    for option in options.declared():
        if (only and option.name not in only) or option.name == "range_max":
            continue
        flag = "--" + option.name.replace("_", "-")
        if option.name == "range_min":
            text = "range of the near and far edges in metres"
            parser.add_argument("--range", nargs=2, type=float, metavar=("MIN", "MAX"), help=text)
        elif option.kind is bool:
            parser.add_argument(flag, action=argparse.BooleanOptionalAction, help=option.help)
        else:
            text = option.help + ("" if option.default is None else f" (default: {option.default})")
            parser.add_argument(flag, type=option.kind, choices=option.choices or None, help=text)


def given(args: argparse.Namespace, options: type[Settings]) -> dict[str, Any]:
    """Returns the values, by name, of those of the class's options that a flag has set."""
    values = dict(vars(args))
    values["range_min"], values["range_max"] = values.get("range") or (None, None)
    names = (option.name for option in options.declared())
    return {name: values[name] for name in names if values.get(name) is not None}


def add_topic(parser: argparse.ArgumentParser) -> None:
    """Adds `--topic`, which chooses a bag's topic or a `.npz` file's array."""
    text = "a bag's topic, or an array's name in a .npz file (default: the one sonar topic)"
    parser.add_argument("--topic", help=text)


def add_label_flags(parser: argparse.ArgumentParser) -> None:
    """Adds `--format`, `--map` and `--classes`, which say how labels are read."""
    text = "the labels' format (default: auto)"
    parser.add_argument("--format", choices=get_args(LabelFormat), help=text)
    text = "rename classes in the labels; THEIRS may be a mask's value, or * for all others"
    parser.add_argument(
        "--map", type=_rename, nargs="+", action="extend", metavar="THEIRS=OURS", help=text
    )
    text = "use these classes alone, with spaces or commas between them"
    parser.add_argument("--classes", nargs="+", action=_Names, metavar="NAME", help=text)


def add_target_flag(parser: argparse.ArgumentParser) -> None:
    """Adds `--target`, which names the shapes or meshes to simulate."""
    text = (
        "a built-in shape, or a class name and its STL, OBJ, PLY, GLB or DAE file, in metres "
        "unless :mm, :cm or :in follows; repeat for more"
    )
    parser.add_argument("--target", action="append", metavar="NAME[=MESH]", help=text)


def add_style_flags(parser: argparse.ArgumentParser) -> None:
    """Adds `--style` and `--sensor`, which decide the look of simulated pings."""
    parser.add_argument("--style", help="give simulated pings this style, as in `stylize`")
    text = "what is simulated; a depth camera gives base images (default: sonar)"
    parser.add_argument("--sensor", choices=("sonar", "depth_camera"), help=text)


def add_out(parser: argparse.ArgumentParser, text: str, **settings: Any) -> None:
    """Adds `--out` for a folder, with the help `text`. `settings` go to `add_argument`."""
    parser.add_argument("--out", type=Path, metavar="DIR", help=text, **settings)
