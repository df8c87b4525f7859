"""The benchmark runs, and names its slow rows. No time is asserted."""

import os

import pytest

from sonar_synth_ros.benchmark.table import Row, Size, Table

SIZE = Size(64, 32)


@pytest.fixture(autouse=True)
def every_core_again():
    cores = os.sched_getaffinity(0)
    yield
    os.sched_setaffinity(0, cores)


@pytest.mark.parametrize(
    ("part", "last_row"),
    [
        ("decoding", "decode video, Python"),
        ("bags", "read a bag, ros1, Python"),
        ("imaging", "draw a fan, Python"),
        ("report", "report, for each contact, Python"),
        ("detection", "detector_node, node"),
        ("simulation", "simulator_node, node"),
        ("scoring", "evaluate, command"),
    ],
)
def test_a_part_prints_its_rows(cli, part, last_row):
    status, printed, errors = cli(
        "bench", "--only", part, "--sizes", SIZE, "--frames", 2, "--rounds", 1
    )
    assert (status, last_row in printed, "Slower than a baseline" in printed) == (0, True, True), (
        errors
    )


def test_a_slow_row_and_a_steep_one_are_named():
    table = Table()
    table.add(Row("even", "Python", Size(10, 10), 1, {"peer": 2}))
    table.add(Row("even", "Python", Size(10, 40), 4, {"peer": 2}))
    table.add(Row("steep", "Python", Size(10, 10), 1, {}))
    table.add(Row("steep", "Python", Size(10, 40), 16, {}))
    table.add(Row("long", "command", None, 1, {}, runs={10: (1, 100), 100: (20, 100)}))
    assert list(table.slower()) == ["even, Python, 10x40: 0.50x peer"]
    assert [line.partition(",")[0] for line in table.superlinear()] == ["long", "steep"]
