"""Write a simulated phone video and a simulated angiogram into hfm-examples/. Units are millimetres and seconds."""

import json
from pathlib import Path

import av
import numpy as np
import pyvista
import tifffile
from PIL import Image, ImageDraw
from scipy import ndimage

import hfm_vtk

FOLDER = Path("hfm-examples")
RADIUS, LENGTH, TOP_SPEED = 2, 16, 40  # of the vessel, which lies along x


def save_video(path):
    """Glowing dye in a light sheet, at 25 frames a second. The flow's unit of length is 10 mm."""
    flow = hfm_vtk.solve_flow(2, size=96, duration=1.6, snapshots=41)
    rng, count = np.random.default_rng(0), flow.grid_shape[0]
    side = 3 * (count - 1) + 1
    dye = [ndimage.zoom(own.reshape(count, count)[::-1], side / count, mode="nearest") for own in flow.concentration]
    row, column = np.indices((side, side))
    ray = (row - side / 2) / (1 + column / 400)  # The sheet fans out from the left.
    streaks = 1 + 0.025 * sum(np.sin(rng.uniform(0.4, 1.2) * ray + rng.uniform(0, 7)) for _ in range(12))
    sheet = streaks * np.exp(-((ray / side) ** 2) - 0.3 * column / side)
    speck = 1 - 0.85 * (np.hypot(row - 30, column - 94) < 3.3)
    with av.open(path, "w") as film:
        stream = film.add_stream("h264", rate=25, width=side, height=side, options={"crf": "14"})
        for time, frame in zip(flow.times, dye):
            light = (1.6 * frame - 0.3).clip(0.02) * sheet * speck * rng.normal(1, 0.03)
            counts = rng.normal(235 * light ** (1 / 2.2), 1)
            image = Image.fromarray(counts.clip(0, 250).astype(np.uint8))
            ImageDraw.Draw(image).text((3, side - 13), f"0:{time:05.2f}", fill=255)
            film.mux(stream.encode(av.VideoFrame.from_image(image.convert("RGB"))))
        film.mux(stream.encode())


def contrast(points, time):
    """Uneven puffs of contrast agent in Poiseuille's flow."""
    x, y, z = np.moveaxis(points, -1, 0)
    share = 1 - (y**2 + z**2) / RADIUS**2
    start = x - TOP_SPEED * share * (time - 1 / 6)
    dye = 1 + 0.6 * np.sin(0.9 * start + 0.7 * y) + 0.4 * np.sin(0.55 * start - 0.9 * z + 1)
    return dye * (share > 0)


def save_angiogram(folder):
    """Two X-ray views at right angles, at 60 frames a second, and the vessel's shape."""
    folder.mkdir(exist_ok=True)
    rng, views, (rows, columns), pixel, distance = np.random.default_rng(0), [], (32, 88), 0.2, 700
    row, column = np.indices((rows, columns))
    middle = np.array([columns - 1, rows - 1]) / 2
    for name, down, ahead in ("frontal", (0, 0, -1), (0, 1, 0)), ("lateral", (0, -1, 0), (0, 0, -1)):
        turn, focus = np.array([(1, 0, 0), down, ahead]), distance / pixel
        lens = np.array([[focus, 0, middle[0]], [0, focus, middle[1]], [0, 0, 1]])
        directions = np.stack([column, row, 0 * row + 1], -1) @ np.linalg.inv(lens).T @ turn
        depths = distance + RADIUS * np.linspace(-1, 1, 60)
        points = directions[:, :, None] * depths[:, None] - distance * turn[2]
        seen = abs(points[..., 0]) < LENGTH / 2
        sums = np.array([2 * RADIUS * (contrast(points, step / 60) * seen).mean(-1) for step in range(21)])
        tissue = 20_000 * (1 - 0.3 * np.exp(-(((column - 0.6 * row - 45) / 9) ** 2)))  # with a rib
        frames = rng.poisson(tissue * np.exp(-0.1 * sums)).astype(np.uint16)
        tifffile.imwrite(folder / f"{name}.tif", frames, photometric="minisblack")
        tifffile.imwrite(folder / f"{name}_empty.tif", tissue.astype(np.uint16))
        projection = (lens @ np.c_[turn, (0, 0, distance)]).tolist()
        views.append({"frames": f"{name}.tif", "background": f"{name}_empty.tif", "projection": projection})
    (folder / "views.json").write_text(json.dumps({"views": views}))
    for name, closed in ("lumen", True), ("wall", False):
        tube = pyvista.Cylinder(radius=RADIUS, height=LENGTH, resolution=48, capping=closed)
        tube.triangulate().clean().subdivide(0 if closed else 2).save(folder / f"{name}.vtp")


def main(folder=FOLDER):
    folder.mkdir(exist_ok=True)
    save_angiogram(folder / "angiogram")
    save_video(folder / "phone.mp4")


if __name__ == "__main__":
    main()
