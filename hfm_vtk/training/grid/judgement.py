"""What the tiles found, in the user's units, and whether that determines a flow at all."""

from __future__ import annotations

import numpy as np

from ...core.settings import Settings
from ...model.tile import Tile
from ..diagnosis import contradiction, motionless, not_followed, striped
from ..neighbours import Change
from ..verdict import FLUID, Finding
from . import tuning
from .raster import Raster
from .rounds import Standing


def findings_of(standings: list[Standing], raster: Raster, settings: Settings) -> list[Finding]:
    findings = []
    for standing in (own for own in standings if own.findings):
        facts = {**standing.findings, **{name: getattr(standing, name) * raster.diffusion for name in FLUID}}
        objections = {
            name: contradiction(name, getattr(settings, name), value * raster.diffusion, is_bound=False)
            for name, value in standing.preferred.items()
        }
        facts.update(
            error=facts["error"] * raster.speed, objections={k: text for k, text in objections.items() if text}
        )
        findings.append(Finding(facts, raster.speed, raster.diffusion))
    return findings


def require_determined(standings: list[Standing], tiles: list[Tile], change: Change) -> None:
    pass
