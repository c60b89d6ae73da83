"""A model's description in words."""

from __future__ import annotations

from typing import Any


def flow_numbers(speed: float, size: float, viscosity: float, diffusivity: float) -> str:
    peclet = f"{speed * size / diffusivity:.3g}" if diffusivity else "infinite"
    return (
        f"Reynolds number {speed * size / viscosity:.3g} and Péclet number {peclet}, "
        f"from the speed {speed:.3g} and the region's size {size:.3g}"
    )


def summarise(facts: dict[str, Any]) -> str:
    first, last = facts["time_range"]
    residuals = ", ".join(f"{name} {share:.1%}" for name, share in facts["residuals"].items())
    rows = {
        "Flow": f"{facts['dimension']}D, {facts['snapshots']} snapshots from time {first:g} to {last:g}",
        "Fluid": f"viscosity {facts['viscosity']:.4g}, diffusivity {facts['diffusivity']:.4g}",
        "Regime": flow_numbers(facts["speed"], facts["size"], facts["viscosity"], facts["diffusivity"]),
        "Fit": f"{facts['steps']:,} steps in {facts['seconds']:.0f} s on {facts['device']}",
        "Misfit": f"{facts['misfit']:.1%} of the concentration's spread",
        "Residuals": f"{residuals} of the size of their terms",
    }
    return "\n".join(f"{label:<11}{text}" for label, text in rows.items())
