"""Whether the data determines the flow, and whether the equations explain the data."""

from __future__ import annotations

import numpy as np

from ...core.errors import InputError
from ..setup.neighbours import Change
from ..tuning import checks
from .measures import Measures


class Undetermined(InputError):
    """Data that fits many flows equally well."""


def _undetermined(cause: str, remedy: str) -> Undetermined:
    return Undetermined(f"The data does not determine the flow: {cause}. Record {remedy}.")


def require_dye(values: np.ndarray, snapshots: int) -> None:
    away = np.abs(values - np.median(values[:: len(values) // 100_000 + 1]))
    dyed = np.count_nonzero(away > checks.FAINTEST_DYE * away.max())
    if dyed < min(checks.FEW_SAMPLES * snapshots, checks.FEW_SHARE * len(values)):
        raise _undetermined("there is dye in a few cells only", "dye that is spread over the region, or zoom in on it")


def require_pattern(change: Change) -> None:
    if change.nearby > checks.PATTERNLESS * change.across > 0:
        raise _undetermined(
            "neighbouring samples have nothing in common, so there is noise but no pattern",
            "more dye spread over the region, or finer samples",
        )


def require_followed(change: Change, sizes: Measures) -> None:
    """The equations can bridge snapshots that look unrelated, up to a point. Past it, they leave a residual.

    With four snapshots or fewer, even a wrong flow can bridge them.
    """
    # Two snapshots cannot show how different any two are, so there the pattern's own contrast is the measure.
    least = checks.CHANGED_PAIR if len(change.by_lag) == 1 else checks.CHANGED
    changed = change.by_lag[1] - change.nearby > least * change.across
    bridged = len(change.by_lag) > 2 and sizes.residuals()["transport"] < checks.LOST_RESIDUAL
    if changed and change.renewal(1) > checks.RENEWED and not bridged:
        raise not_followed()


def not_followed() -> Undetermined:
    return _undetermined(
        "the snapshots are so far apart in time that patterns cannot be followed from one to the next",
        "more often, so that the dye moves by less than the size of its features between snapshots",
    )


def motionless(noisy: bool = False) -> Undetermined:
    longer = ", or fit for longer, since noise may still hide its motion" * noisy
    return _undetermined(
        "the dye's pattern stays in place or only fades, which fits any flow along its contours",
        f"pulses or blobs of dye that the flow carries across the region{longer}",
    )


def striped() -> Undetermined:
    return _undetermined(
        "the dye forms stripes or layers, which fit any flow along them",
        "dye that varies in every direction, such as pulses or blobs",
    )


def require_informative(sizes: Measures, dye_isotropy: float, steps: int) -> None:
    """Judges the fitted dye, which is free of the noise."""
    if steps < checks.LEAST_JUDGED_STEPS:
        return
    # Contours that hardly move still tell, as in a short burst of fine frames, unless diffusion explains the change.
    fades = sizes.dye_change < min(
        checks.LEAST_CHANGE**2 * sizes.dye_gradient, checks.MOSTLY_FADING**2 * sizes.transport_terms
    )
    if fades or sizes.dye_change < checks.LEAST_CHANGE**2:
        raise motionless(sizes.misfit > checks.MOSTLY_NOISE)
    if dye_isotropy < checks.STRIPED:
        raise striped()


def upper_bound(name: str, value: float, sizes: Measures, unit: float) -> float | None:
    """For a learnt viscosity or diffusivity whose term is lost in the residual, how large it could be."""
    residual, laplacian = {
        "viscosity": (sizes.momentum, sizes.velocity_laplacian),
        "diffusivity": (sizes.transport, sizes.dye_laplacian),
    }.get(name, (0, 0))
    hidden = unit * (residual / (laplacian + 1e-30)) ** 0.5
    return value + hidden if hidden and value < checks.HIDDEN_TERM * hidden else None


def contradiction(name: str, given: float, preferred: float, is_bound: bool) -> str | None:
    if not (given > checks.CONTRADICTION * preferred or (given < preferred / checks.CONTRADICTION and not is_bound)):
        return None
    cause = {
        "viscosity": "Most likely it is in Pa s, and must be divided by the density, or in another unit of length",
        "diffusivity": "Check its units and those of the file's lengths and times; unresolved mixing raises it",
    }[name]
    return (
        f"The data contradicts the {name} {given:.3g}: it prefers {'less than' if is_bound else 'about'} "
        f"{preferred:.2g}. {cause}. Leave out --{name} to have it inferred."
    )


def poorly_explained(residuals: dict[str, float]) -> bool:
    return max(residuals.get("transport", 0), residuals["continuity"]) > checks.POOR_RESIDUAL


def doubts(residuals: dict[str, float], expected_error: float, dimension: int) -> list[str]:
    sentences = []
    if poorly_explained(residuals):
        plane = "a slice through a 3D flow, " if dimension == 2 else ""
        data, wrong = ("dye", "a wrong diffusivity") if "transport" in residuals else ("velocities", "wrong units")
        plane = "a source of dye inside the region (try --sources), " * ("transport" in residuals) + plane
        sentences.append(f"The equations explain the {data} poorly. Likely causes: {plane}{wrong}, or too short a fit.")
    if expected_error > checks.POOR_ERROR:
        sentences.append(
            "The velocity is very uncertain; velocity_uncertainty shows where. A longer fit, a --wall, or dye "
            "that changes more in those places would help."
        )
    return sentences
