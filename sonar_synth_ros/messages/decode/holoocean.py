"""Reads the imaging sonar of a HoloOcean scenario: its settings and its pings."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import SonarError
from ...settings.options import GeometryOptions
from ...sonar import Ping, PingBuilder

_SENSOR_TYPES = ("ImagingSonar", "RaycastImagingSonar", "GPUImagingSonar")
# These are HoloOcean's own defaults, in degrees, metres and hertz.
_DEFAULTS = {"Azimuth": 120, "Elevation": 20, "RangeMin": 0.1, "RangeMax": 10}
_DEFAULT_TICK_RATE = 30


@dataclass(frozen=True)
class ScenarioSonar:
    """One imaging sonar of a scenario, known by its agent's name and its own."""

    agent: str
    name: str
    geometry: GeometryOptions
    aperture: float
    """The vertical aperture in radians."""
    rate: float
    """The number of pings per second."""
    tick_rate: float
    """The number of simulation ticks per second."""

    @staticmethod
    def find(scenario: Any, wanted: str | None, *, mirror: bool) -> ScenarioSonar:
        """Returns the sonar that `wanted` names in a parsed scenario, or else its only one.

        `wanted` is SENSOR or AGENT/SENSOR, and `mirror` swaps port and starboard. It raises
        `SonarError` unless the scenario is valid and exactly one sonar matches.
        """
        try:
            sonars = {
                (agent["agent_name"], each.get("sensor_name", each["sensor_type"])): each
                for agent in scenario["agents"]
                for each in agent.get("sensors", ())
                if each["sensor_type"] in _SENSOR_TYPES
            }
            chosen = [key for key in sonars if wanted in (None, key[1], "/".join(key))]
            if not sonars:
                raise SonarError("the scenario has no ImagingSonar")
            if len(chosen) != 1:
                raise SonarError(f"set sensor to one of {', '.join(map('/'.join, sonars))}")
            settings = _DEFAULTS | sonars[chosen[0]].get("configuration", {})
            geometry = GeometryOptions(
                layout="polar",
                first_beam="starboard",
                mirror=mirror,
                fov=settings["Azimuth"],
                range_min=settings["RangeMin"],
                range_max=settings["RangeMax"],
            )
            tick_rate = float(scenario.get("ticks_per_sec", _DEFAULT_TICK_RATE))
            rate = float(sonars[chosen[0]].get("Hz", tick_rate))
            if not 0 < rate <= tick_rate:
                raise ValueError("Hz must lie between 0 and ticks_per_sec")
            aperture = math.radians(float(settings["Elevation"]))
            return ScenarioSonar(*chosen[0], geometry, aperture, rate, tick_rate)
        except (KeyError, TypeError, ValueError, AttributeError) as error:
            raise SonarError(f"the scenario is not as HoloOcean has them: {error!r}") from None

    def ping(self, state: Mapping[str, Any]) -> Ping | None:
        """Returns the ping in one tick's state, or None if the sonar did not ping on that tick.

        The state is nested by agent if there are several.
        """
        image = state.get(self.agent, state).get(self.name)
        if image is None:
            return None
        if image.dtype.kind == "f":  # Viewers draw only unsigned samples.
            image = (np.nan_to_num(image).clip(0, 1) * 65535).round().astype(np.uint16)
        return PingBuilder(self.geometry)(image)
