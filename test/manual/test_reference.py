"""The manual's tables, flags and links, against the code."""

import argparse
import re

import pytest
from pages import PAGES, rows, section
from ruamel.yaml import YAML
from support import ROOT

import sonar_synth_ros
from sonar_synth_ros.cli.parser import build_parser
from sonar_synth_ros.detect import Model
from sonar_synth_ros.settings import options
from sonar_synth_ros.sim import SimConfig
from sonar_synth_ros.training.adapt.recipe import AdaptRecipe
from sonar_synth_ros.training.detector.recipe import DetectorRecipe
from sonar_synth_ros.training.style.recipes import RefinerRecipe, StyleBankRecipe


def names_in(cell):
    return re.findall(r"`([^`]+)`", cell)


def stated(table, column=1):
    """Defaults by name. A row lists them in its names' order; an empty cell is no default."""
    found = {}
    for row in table:
        names, text = names_in(row[0]), row[column].replace("`", '"')
        values = YAML(typ="safe").load("[" + re.sub(r'"(\[.*?\])"', r"\1", text) + "]")
        found.update(zip(names, values or [None] * len(names), strict=True))
    return found


def defaults(kind):
    values = kind().as_json()
    # A section has a table of its own.
    return {k: None if isinstance(v, dict) or v == [] else v for k, v in values.items()}


@pytest.mark.parametrize(
    ("heading", "kind"),
    [
        ("detector_node", options.DetectorNodeOptions),
        ("style_node", options.StyleNodeOptions),
        ("simulator_node", options.SimulatorNodeOptions),
        ("holoocean_node", options.HoloOceanNodeOptions),
    ],
)
def test_every_parameter_is_listed_with_its_default_and_choices(heading, kind):
    table = rows(section("nodes.md", heading), "Parameter")
    if issubclass(kind, options.GeometryOptions):
        table += rows(section("nodes.md", "Input"), "Parameter")
    assert stated(table) == defaults(kind)
    for option in kind.declared():
        [row] = (row for row in table if option.name in names_in(row[0]))
        assert set(option.choices) <= set(names_in(" ".join(row[1:])))


def test_the_parameters_marked_as_live_are_those_that_the_node_lets_change():
    text = section("nodes.md", "Input") + section("nodes.md", "detector_node")
    assert set(re.findall(r"`(\w+)` †", text)) == options.DetectorNodeOptions.CHANGEABLE


def test_the_simulators_keys():
    assert stated(rows(section("simulator.md"), "Key")) == defaults(SimConfig)


def test_the_recipes_keys():
    detector = stated(rows(section("training.md"), "Key"))
    assert detector == defaults(DetectorRecipe)
    added = {key: value for key, value in defaults(AdaptRecipe).items() if key not in detector}
    assert stated(rows(section("own-object.md"), "Key")) == added
    for heading, kind in (
        ("Keys of a StyleBank", StyleBankRecipe),
        ("Keys of a refiner", RefinerRecipe),
    ):
        table = rows(section("style.md", "Keys of both") + section("style.md", heading), "Key")
        assert stated(table) == defaults(kind)


def test_the_model_card_is_that_of_the_shipped_models():
    table = rows(section("models.md"), "Class")
    for model in map(Model.load, ("fast", "accurate")):
        sizes = {names_in(row[0])[0]: tuple(map(float, row[1].split(" to "))) for row in table}
        assert sizes == model.sizes
        assert (*sizes, "object") == model.classes


def test_the_python_api_is_what_the_page_lists():
    listed = {
        name.partition("(")[0]
        for row in rows(section("python.md"), "Name")
        for name in names_in(row[0])
    }
    assert listed == set(sonar_synth_ros.__all__)
    for name in listed:  # A dataclass with no docstring gets its signature as one.
        assert not getattr(sonar_synth_ros, name).__doc__.startswith(f"{name}(")


def flags_of(parser):
    for action in parser._actions:
        yield from action.option_strings
        if isinstance(action, argparse._SubParsersAction):
            yield from (flag for each in action.choices.values() for flag in flags_of(each))


@pytest.mark.parametrize("page", PAGES)
def test_flags_and_links_exist(page):
    text = section(page)
    others = {"--show-args", "--symlink-install", "--params-file"}
    assert set(re.findall(r"`(--[a-z-]+)", text)) <= {*flags_of(build_parser()), *others}
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        path = PAGES[page].parent / target if target else PAGES[page]
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in {
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings
            }


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"docs/([\w-]+\.md)", section("README.md", "Manual")))
    assert linked == {path.name for path in ROOT.glob("docs/*.md")}
