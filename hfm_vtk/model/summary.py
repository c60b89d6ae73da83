"""A model's description in words."""

from __future__ import annotations

from typing import Any

from ..physics.effects import PARAMETERS


def over_diffusion(speed: float, size: float, coefficient: float) -> float | None:
    """The Reynolds or the Péclet number; None if it is infinite."""
    return speed * size / coefficient if coefficient else None


def flow_numbers(speed: float, size: float, viscosity: float | None, diffusivity: float | None) -> str:
    """The Reynolds and Péclet numbers, as far as the fluid is known."""
    numbers = [
        f"{name} number {f'{over_diffusion(speed, size, value):.3g}' if value else 'infinite'}"
        for name, value in (("Reynolds", viscosity), ("Péclet", diffusivity))
        if value is not None
    ]
    return ", ".join([*numbers, f"speed {speed:.3g}", f"region's size {size:.3g}"])


def parameter_in_words(name: str, facts: dict[str, Any]) -> str:
    kind = facts["inferred"].get(name)
    if kind == "upper bound":
        return f"{name} below {facts[name]:.2g} (the data gives only this bound)"
    if kind == "undetermined":
        return f"{name} not determined by the data"
    value, words = facts[name], name.replace("_", " ")
    if value is True:
        return words
    text = f"({', '.join(f'{part:.4g}' for part in value)})" if isinstance(value, list) else f"{value:.4g}"
    interval = facts.get("intervals", {}).get(name)
    likely = " ({:.3g} to {:.3g})".format(*interval) if interval else ""
    return f"{words} {text}{likely}{' (inferred)' if kind else ''}"


def verdict_in_words(facts: dict[str, Any]) -> str:
    share = f"{facts['valid_share']:.0%} of the region and time is valid"
    return f"failed; {share}. {facts['failure']}" if facts["failure"] else f"passed; {share}"


def warnings_in(facts: dict[str, Any]) -> list[str]:
    """Those that the verdict does not give as its cause."""
    return [sentence for sentence in facts["warnings"] if sentence not in (facts["failure"] or "")]


def summarise(facts: dict[str, Any]) -> str:
    first, last = facts["time_range"]
    residuals = ", ".join(f"{name} {share:.1%}" for name, share in facts["residuals"].items())
    error = facts["expected_error"]
    where = "along the flow's paths" if "tiles" in facts else "on held-out samples"
    data = "concentration's spread" if "diffusivity" in facts else "speed"
    rows = [
        ("Flow", f"{facts['dimension']}D, {facts['snapshots']} snapshots from time {first:.10g} to {last:.10g}"),
        ("Fluid", ", ".join(parameter_in_words(name, facts) for name in PARAMETERS if name in facts)),
        *([("Recording", "; ".join(facts["recording"]))] if facts.get("recording") else []),
        ("Regime", flow_numbers(facts["speed"], facts["size"], facts["viscosity"], facts.get("diffusivity"))),
        ("Fit", f"{facts['steps']:,} steps in {facts['seconds']:.0f} s on {facts['device']}"),
        ("Misfit", f"{facts['misfit']:.1%} of the {data}, {where}"),
        ("Residuals", f"{residuals} of the size of their terms"),
        ("Expected error", f"{error:.1%} of the velocity" if facts["finished"] else "unknown"),
        ("Verdict", verdict_in_words(facts)),
        *(("Warning", sentence) for sentence in warnings_in(facts)),
    ]
    return "\n".join(f"{label:<16}{text}" for label, text in rows)
