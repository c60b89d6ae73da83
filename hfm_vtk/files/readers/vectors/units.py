"""PIV programs give places in millimetres beside speeds in metres a second. The equations need one length."""

from __future__ import annotations

_METRES = {"m": 1.0, "cm": 1e-2, "mm": 1e-3, **dict.fromkeys(("um", "\u00b5m", "\u03bcm", "\ufffdm"), 1e-6)}


def speed_factor(length: str, speed: str) -> float:
    """Takes a speed to the unit of the places."""
    travelled = speed.partition("/")[0].strip()
    return _METRES[travelled] / _METRES[length] if {length, travelled} <= _METRES.keys() else 1.0
