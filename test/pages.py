"""The manual, as commands, code and tables."""

import re
from typing import NamedTuple

from support import ROOT

PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
_BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)


class Step(NamedTuple):
    language: str
    text: str


def section(page, heading=None):
    text = PAGES[page].read_text("utf-8")
    if heading is None:
        return text
    [found] = re.findall(rf"^##+ {heading}\n(.*?)(?=^##+ |\Z)", text, re.MULTILINE | re.DOTALL)
    return found


def steps(text):
    """Each shell command without its comment, and each block of another language, in order."""
    for language, block in _BLOCK.findall(text):
        if language == "bash":
            lines = block.replace("\\\n", " ").splitlines()
            yield from (Step(language, re.sub(r"\s+# .*", "", line)) for line in lines if line)
        else:
            yield Step(language, block)


def rows(text, first_column):
    """The cells of the tables that have this heading on their first column."""
    tables = re.findall(rf"^\| {first_column} \|.*\n\|[-| ]+\n((?:\|.*\n)+)", text, re.MULTILINE)
    assert tables
    return [[cell.strip() for cell in row[1:-1].split("|")] for row in "".join(tables).splitlines()]
