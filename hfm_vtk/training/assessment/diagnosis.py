"""Whether the data determines the flow, and whether the equations explain the data."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core.errors import InputError
from ...model.causes import CONTRADICTED
from ..setup.neighbours import Change
from ..tuning import checks
from .measures import Measures


def _undetermined(cause: str, remedy: str) -> str:
    return f"The data does not determine the flow: {cause}. Record {remedy}."


def has_dye(values: np.ndarray, snapshots: int) -> bool:
    away = np.abs(values - np.median(values[:: len(values) // 100_000 + 1]))
    dyed = np.count_nonzero(away > checks.FAINTEST_DYE * away.max())
    return bool(dyed >= min(checks.FEW_SAMPLES * snapshots, checks.FEW_SHARE * len(values)))


def too_little_dye() -> InputError:
    remedy = "dye that is spread over the region, or zoom in on it"
    return InputError(_undetermined("there is dye in a few cells only", remedy))


def require_pattern(change: Change) -> None:
    if change.nearby > checks.PATTERNLESS * change.across > 0:
        cause = "neighbouring samples have nothing in common, so there is noise but no pattern"
        raise InputError(_undetermined(cause, "more dye spread over the region, or finer samples"))


def why_not_followed(change: Change, sizes: Measures) -> str | None:
    """The equations can bridge snapshots that look unrelated, up to a point. Past it, they leave a residual.

    With four snapshots or fewer, even a wrong flow can bridge them.
    """
    # Two snapshots cannot show how different any two are, so there the pattern's own contrast is the measure.
    least = checks.CHANGED_PAIR if len(change.by_lag) == 1 else checks.CHANGED
    changed = change.by_lag[1] - change.nearby > least * change.across
    bridged = len(change.by_lag) > 2 and sizes.residuals()["transport"] < checks.LOST_RESIDUAL
    return not_followed() if changed and change.renewal(1) > checks.RENEWED and not bridged else None


def not_followed() -> str:
    return _undetermined(
        "the snapshots are so far apart in time that patterns cannot be followed from one to the next",
        "more often, so that the dye moves by less than the size of its features between snapshots",
    )


def motionless(noisy: bool = False) -> str:
    longer = ", or fit for longer, since noise may still hide its motion" * noisy
    return _undetermined(
        "the dye's pattern stays in place or only fades, which fits any flow along its contours",
        f"pulses or blobs of dye that the flow carries across the region{longer}",
    )


def striped() -> str:
    return _undetermined(
        "the dye forms stripes or layers, which fit any flow along them",
        "dye that varies in every direction, such as pulses or blobs",
    )


def why_uninformative(facts: dict[str, Any], diffusivity_is_given: bool) -> str | None:
    """Judges the fitted dye, which is free of the noise."""
    if "dye_isotropy" not in facts or facts["steps"] < checks.LEAST_JUDGED_STEPS:
        return None
    sizes = Measures(**facts["measures"])
    # An invented flow can do diffusion's work, with a diffusivity that is far too low.
    if not diffusivity_is_given and facts.get("beyond_diffusion", 1) < checks.ONLY_DIFFUSES:
        return motionless()
    # Contours that hardly move still tell, as in a short burst of fine frames, unless diffusion explains the change.
    fades = sizes.dye_change < min(
        checks.LEAST_CHANGE**2 * sizes.dye_gradient, checks.MOSTLY_FADING**2 * sizes.transport_terms
    )
    if fades or sizes.dye_change < checks.LEAST_CHANGE**2:
        return motionless(sizes.misfit > checks.MOSTLY_NOISE)
    return striped() if facts["dye_isotropy"] < checks.STRIPED else None


def hidden_range(name: str, sizes: Measures, unit: float) -> float:
    """By how much a viscosity or diffusivity can change before its term shows above the residual."""
    residual, laplacian = {
        "viscosity": (sizes.momentum, sizes.velocity_laplacian),
        "diffusivity": (getattr(sizes, "transport", 0), sizes.dye_laplacian),
    }.get(name, (0, 0))
    return unit * (residual / (laplacian + 1e-30)) ** 0.5


def upper_bound(name: str, value: float, sizes: Measures, unit: float) -> float | None:
    """For a learnt viscosity or diffusivity whose term is lost in the residual, how large it could be."""
    hidden = hidden_range(name, sizes, unit)
    return value + hidden if hidden and value < checks.HIDDEN_TERM * hidden else None


def hides_viscosity(facts: dict[str, Any]) -> bool:
    """Only inertia or a known force gives the viscosity a scale. Without them the pressure takes up any value."""
    if "acceleration" not in facts:
        return False
    sizes = Measures(**facts["measures"])
    usual = sizes.velocity * (sizes.continuity_terms + checks.LEAST_GRADIENT**2 * sizes.velocity)
    least = max(checks.STRAIGHT**2 * usual, checks.CLEAR_INERTIA**2 * sizes.momentum)
    return facts["acceleration"] + sizes.further_forces < least


def contradiction(name: str, given: float, preferred: float, is_bound: bool) -> str | None:
    if not (given > checks.CONTRADICTION * preferred or (given < preferred / checks.CONTRADICTION and not is_bound)):
        return None
    cause = {
        "viscosity": "Most likely it is in Pa s, and must be divided by the density, or in another unit of length",
        "diffusivity": "Check its units and those of the file's lengths and times; unresolved mixing raises it",
    }[name]
    return (
        f"{CONTRADICTED} the {name} {given:.3g}: it prefers {'less than' if is_bound else 'about'} "
        f"{preferred:.2g}. {cause}. Leave out --{name} to have it inferred."
    )


def poorly_explained(residuals: dict[str, float]) -> bool:
    return max(residuals.get("transport", 0), residuals["continuity"]) > checks.POOR_RESIDUAL
