"""Diffusing blobs that drift in 3D, and their exact sums along rays."""

import json

import numpy as np
import tifffile

from hfm_vtk.geometry.rays import rays_of

VELOCITY, DIFFUSIVITY, DT, COUNT, SIDE = np.array([0.3, -0.2, 0.5]), 0.004, 0.05, 12, 36
BOUNDS = (-1, 1, -1, 1, -1, 1)
_STARTS = np.array([[-0.35, 0.3, -0.35], [0.2, -0.15, -0.1], [-0.2, -0.2, 0.15], [0.1, 0.4, 0.1]])


def _blobs(time):
    width = 0.15**2 + 2 * DIFFUSIVITY * time
    return _STARTS + time * VELOCITY, width, (0.15**2 / width) ** 1.5


def dye(points, time):
    centres, width, height = _blobs(time)
    return height * sum(np.exp(-np.square(points - centre).sum(-1) / (2 * width)) for centre in centres)


def camera(angle, distance=None):
    """About the z axis, which is up. With no distance its rays are parallel."""
    right, ahead = np.array([np.cos(angle), np.sin(angle), 0, 0]), np.array([-np.sin(angle), np.cos(angle), 0, 0])
    depth = np.array([0, 0, 0, 1]) + (ahead / distance if distance else 0)
    return np.array([right, [0, 0, -1, 0], 0 * right]) * SIDE / 2.6 + np.outer([SIDE / 2 - 0.5] * 2 + [1], depth)


def frames(projection):
    points, directions = rays_of(projection, np.indices((SIDE, SIDE))[::-1].reshape(2, -1).T.astype(float))
    sums = []
    for centres, width, height in map(_blobs, DT * np.arange(COUNT)):
        misses = np.array([np.square(np.cross(centre - points, directions)).sum(1) for centre in centres])
        sums.append(height * np.sqrt(2 * np.pi * width) * np.exp(-misses / (2 * width)).sum(0))
    return np.reshape(sums, (COUNT, SIDE, SIDE)).astype(np.float32)


def write_views(folder, cameras, recorded=lambda number, sums: sums, **entry):
    for number, projection in enumerate(cameras):
        tifffile.imwrite(folder / f"{number}.tif", recorded(number, frames(projection)), photometric="minisblack")
    views = [{"frames": f"{k}.tif", "projection": own.tolist(), **entry} for k, own in enumerate(cameras)]
    (folder / "views.json").write_text(json.dumps({"views": views}))
    return folder / "views.json"
