"""The size of a TIFF's voxels and the time between its volumes, where ImageJ or OME states them."""

from __future__ import annotations

from typing import Any

from lxml import etree

_NO_UNITS = (None, "pixel", "pixels", "inch")  # ImageJ makes inches of a printer's resolution.
_SECONDS = {"sec": 1, "s": 1, "ms": 1e-3, "msec": 1e-3, "\u00b5s": 1e-6, "us": 1e-6, "min": 60, "h": 3600, "hr": 3600}
_METRES = {"m": 1, "cm": 1e-2, "mm": 1e-3, "nm": 1e-9, **dict.fromkeys(("\u00b5m", "um", "micron", r"\u00B5m"), 1e-6)}


def stated_steps(tiff: Any) -> dict[str, float]:
    """Along X, Y and Z in the unit of X, and along T in seconds."""
    steps, units = {}, {}
    if tiff.is_ome:
        pixels = etree.fromstring(tiff.ome_metadata.encode()).find(".//{*}Pixels")
        for letter, name in zip("XYZT", ("PhysicalSizeX", "PhysicalSizeY", "PhysicalSizeZ", "TimeIncrement")):
            steps[letter] = float(pixels.get(name, 0))
            units[letter] = pixels.get(f"{name}Unit", "s" if letter == "T" else "\u00b5m")
    elif imagej := tiff.imagej_metadata:
        steps["T"], units["T"] = imagej.get("finterval", 0), imagej.get("tunit", "s")
        # Micro-Manager names micrometres, but counts its pixels by the centimetre.
        if imagej.get("unit") not in _NO_UNITS and (tiff.pages.first.resolutionunit != 3 or imagej["unit"] == "cm"):
            for letter in "XY":
                pixels, length = tiff.pages.first.tags.valueof(f"{letter}Resolution", (1, 1))
                steps[letter] = pixels and length / pixels
            steps["Z"] = imagej.get("spacing", 1)
            units |= {letter: imagej.get(f"{letter.lower()}unit", imagej["unit"]) for letter in "XYZ"}
    for letter in steps.keys() & {"Y", "Z"}:
        if units[letter] != units["X"]:
            steps[letter] *= _METRES.get(units[letter], 0) / _METRES.get(units["X"], float("inf"))
    steps["T"] = steps.get("T", 0) * _SECONDS.get(units.get("T", "s"), 0)
    return {letter: step for letter, step in steps.items() if step}
