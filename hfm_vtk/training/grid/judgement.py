"""What the tiles found, in the user's units, and whether that determines a flow at all."""

from __future__ import annotations

from typing import Any

from ...model.tile import Tile
from ..assessment.diagnosis import contradiction, motionless, not_followed, striped
from ..assessment.findings import FLUID, Finding
from ..settings import Settings
from ..setup.neighbours import Change
from ..tuning import grid as tuning
from .raster import Raster
from .rounds import Standing


def findings_of(standings: list[Standing], raster: Raster, settings: Settings) -> list[Finding]:
    findings = []
    for standing in (own for own in standings if own.findings):
        facts = {**standing.findings, **{name: getattr(standing, name) * raster.diffusion for name in FLUID}}
        preferred = {"diffusivity": standing.other_diffusivity}
        if standing.rival and standing.rival[1] < tuning.BETTER_VISCOSITY * standing.transport:
            preferred["viscosity"] = standing.rival[0]
        objections = {
            name: contradiction(name, settings.value(name), value * raster.diffusion, is_bound=False)
            for name, value in preferred.items()
            if value is not None
        }
        facts.update(
            error=facts["error"] * raster.speed, objections={k: text for k, text in objections.items() if text}
        )
        findings.append(Finding(facts, raster.speed, raster.diffusion))
    return findings


def why_undetermined(standings: list[Standing], tiles: list[Tile], change: Change) -> str | None:
    """Only sharp frames can tell, so a fit that was too short to reach them is left to its uncertainty."""
    judged = [(own.findings, tile) for own, tile in zip(standings, tiles) if own.sharp]
    if not judged:
        return None
    patterned = [facts for facts, _ in judged if facts["coherence"] > tuning.PATTERNED and not facts["lost"]]
    if not patterned and (change.jumps or all(facts["lost"] for facts, _ in judged)):
        return not_followed()
    if not change.jumps and all(_stands_still(facts, tile) for facts, tile in judged):
        return motionless()
    if patterned and all(facts["isotropy"] < tuning.STRIPED for facts in patterned):
        return striped()
    return None


def _stands_still(facts: dict[str, Any], tile: Tile) -> bool:
    travel = facts["measures"]["velocity"] ** 0.5 * tile.modes.duration
    return travel < tuning.LEAST_TRAVEL or (travel < tuning.TRAVEL and facts["unexplained"] > tuning.MOSTLY_UNEXPLAINED)
