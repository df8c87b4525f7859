"""The imaging sonar of a HoloOcean scenario."""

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
_DEFAULTS = {"Azimuth": 120, "Elevation": 20, "RangeMin": 0.1, "RangeMax": 10}
_DEFAULT_TICK_RATE = 30


@dataclass(frozen=True)
class ScenarioSonar:
    agent: str
    name: str
    geometry: GeometryOptions
    aperture: float
    """Vertical, in radians."""
    rate: float
    tick_rate: float

    @staticmethod
    def find(scenario: Any, wanted: str | None, *, mirror: bool) -> ScenarioSonar:
        """`wanted` is SENSOR or AGENT/SENSOR."""
        try:
            sonars = {
                (agent["agent_name"], each.get("sensor_name", each["sensor_type"])): each
                for agent in scenario["agents"]
                for each in agent.get("sensors", ())
                if each["sensor_type"] in _SENSOR_TYPES
            }
            chosen = [key for key in sonars if wanted in (None, key[1], "/".join(key))]
            if len(chosen) != 1:
                listed = ", ".join(map("/".join, sonars))
                raise SonarError(
                    f"set sensor to one of {listed}"
                    if sonars
                    else "the scenario has no ImagingSonar"
                )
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
        """From one tick's state, which is nested by agent where there are several."""
        image = state.get(self.agent, state).get(self.name)
        if image is None:
            return None
        if image.dtype.kind == "f":  # Viewers draw only unsigned samples.
            image = (np.nan_to_num(image).clip(0, 1) * 65535).round().astype(np.uint16)
        return PingBuilder(self.geometry)(image)
