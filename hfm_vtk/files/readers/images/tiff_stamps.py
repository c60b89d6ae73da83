"""The times that OME and Micro-Manager stamp on the frames of a TIFF."""

from __future__ import annotations

from typing import Any

import tifffile

_SECONDS = {"s": 1, "ms": 1e-3, "\u00b5s": 1e-6, "\u03bcs": 1e-6, "us": 1e-6, "ns": 1e-9, "min": 60, "h": 3600}


def stamps_of(tiff: Any, stack: Any, numbers: list[int]) -> list[float] | None:
    """The seconds of a stack's frames with these numbers; None unless each has its own."""
    found: dict[int, float] = {}
    if "DeltaT" in (tiff.ome_metadata or ""):
        images = _listed(tifffile.xml2dict(tiff.ome_metadata)["OME"]["Image"])
        images = [image for image in images if str(image.get("Name")) == stack.name] or images
        for plane in _listed(images[0]["Pixels"].get("Plane", [])):
            if "DeltaT" in plane and (unit := _SECONDS.get(plane.get("DeltaTUnit", "s"))):
                found.setdefault(plane.get("TheT", 0), plane["DeltaT"] * unit)
    elif len(tiff.pages) == 1:
        settings = stack.keyframe.tags.valueof("MicroManagerMetadata") or {}
        found = {0: float(settings["ElapsedTime-ms"]) / 1000} if "ElapsedTime-ms" in settings else {}
    stamps = [found[number] for number in numbers if number in found]
    return stamps if len(set(stamps)) == len(numbers) else None


def _listed(elements: Any) -> list[Any]:
    return elements if isinstance(elements, list) else [elements]
