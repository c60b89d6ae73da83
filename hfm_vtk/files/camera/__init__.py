"""From a camera's counts to samples of the concentration on a grid."""

from .options import Camera

__all__ = ["Camera"]
