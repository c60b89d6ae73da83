"""Small meshes of every kind inside the unit cube, and a field to tell their points apart."""

import numpy as np
import pyvista as pv

from hfm_vtk.meshes.sampling import with_fields

AWKWARD = 'R&D "é" <it\'s>'


def image():
    return pv.ImageData(dimensions=(4, 3, 2), spacing=(0.2, 0.3, 0.4), origin=(0.1, 0.1, 0.1))


def turned_image():
    mesh = pv.ImageData(spacing=(0.1, 0.05, 0.1), origin=(0.4, 0.2, 0.3))
    mesh.extent = (1, 3, 2, 5, 0, 1)
    mesh.direction_matrix = pv.Transform().rotate_z(30).matrix[:3, :3]
    return mesh


def mixed():
    parts = [
        image().triangulate(),
        image().translate((0, 0, 0.45)),
        pv.Disc(center=(0.5, 0.5, 0.5), inner=0.1, outer=0.3),
    ]
    parts += [pv.Polygon(center=(0.5, 0.5, 0.2), radius=0.2, n_sides=5), pv.PolyData(np.full((1, 3), 0.6))]
    mesh = pv.merge([part.cast_to_unstructured_grid() for part in parts], merge_points=False)
    mesh.clear_data()
    return mesh


def polyhedra():
    """A tetrahedron between two polyhedra."""
    corners = np.array([[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1]]) * 0.2
    faces = np.array([[0, 2, 1], [0, 1, 3], [0, 3, 2], [1, 2, 3]])

    def polyhedron(first):
        return [17, 4, *np.insert(faces + first, 0, 3, axis=1).ravel()]

    types = np.array([pv.CellType.POLYHEDRON, pv.CellType.TETRA, pv.CellType.POLYHEDRON])
    points = np.concatenate([corners + 0.1, corners * 1.5 + 0.3, corners + 0.7])
    return pv.UnstructuredGrid([*polyhedron(0), 4, 4, 5, 6, 7, *polyhedron(8)], types, points)


def nested():
    inner = pv.MultiBlock({"nothing": None, "empty": pv.PolyData(), "grid": turned_image()})
    return pv.MultiBlock({AWKWARD: image().triangulate(), "inner": inner})


MESHES = {
    "image": image,
    "turned_image": turned_image,
    "rectilinear": lambda: pv.RectilinearGrid([0.1, 0.2, 0.7], [0.2, 0.5], [0.3, 0.4, 0.9]),
    "structured": lambda: image().cast_to_structured_grid(),
    "explicit": lambda: image().cast_to_structured_grid().cast_to_explicit_structured_grid(),
    "surface": lambda: pv.Sphere(radius=0.3, center=(0.5, 0.5, 0.5), theta_resolution=5, phi_resolution=4),
    "line": lambda: pv.Line((0.1, 0.2, 0.3), (0.9, 0.8, 0.7), resolution=4),
    "points": lambda: pv.PointSet(image().points),
    "mixed": mixed,
    "polyhedra": polyhedra,
    "nested": nested,
    "partitioned": lambda: pv.PartitionedDataSet([image().triangulate(), pv.UnstructuredGrid(), mixed()]),
}


def flow(points, time):
    return {
        "velocity": (points[:, ::-1] * (1 + time)).astype(np.float32),
        "pressure": np.where(points[:, 0] > 0.65, np.nan, points @ [1, 2, 3] + time),
        "velocity_gradient": points[:, :1, None] * np.arange(9).reshape(3, 3),
        "valid": (points[:, 0] <= 0.65).astype(np.uint8),
        "pair": points[:, :2].copy(),
        AWKWARD: points[:, 1] - time,
    }


def with_flow(mesh, time):
    return with_fields(mesh, lambda points: flow(points, time))


def parts_of(mesh):
    """The blocks that have points, found without the code under test."""
    if isinstance(mesh, pv.DataSet):
        return [mesh] if mesh.n_points else []
    return [part for block in mesh if block is not None for part in parts_of(block)]


def assert_flow(points, arrays, time):
    for name, expected in flow(np.asarray(points, float), time).items():
        np.testing.assert_allclose(np.reshape(arrays[name], expected.shape), expected, atol=1e-5, err_msg=name)
