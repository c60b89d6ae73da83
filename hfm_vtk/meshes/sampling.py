"""Putting fields on VTK data sets."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterator, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.vtkCommonDataModel import vtkImageData

from ..core.errors import InputError

if TYPE_CHECKING:
    from ..geometry.region import Region

MAX_GRID_POINTS = 50_000_000
FAILED_CHECKS = "failed_checks"  # the field data that marks the flow of a model that failed


def with_fields(mesh: Any, evaluate: Callable[[np.ndarray], Mapping[str, np.ndarray]]) -> Any:
    """A new mesh of the same class, sharing the geometry, with `evaluate(points)` as point arrays."""
    result = shallow_copy(mesh)
    parts = list(leaves(result))
    points = [points_of(part) for part in parts]
    fields = evaluate(np.concatenate([np.empty((0, 3)), *points]))
    ends = np.cumsum([len(own) for own in points])
    for part, own, end in zip(parts, points, ends):
        _attach(part, {name: values[end - len(own) : end] for name, values in fields.items()})
    return result


def marked(mesh: Any, failed: bool) -> Any:
    """The mesh itself, with the mark of a failed model on it and on each block, or without an earlier one."""
    for part in (mesh, *leaves(mesh)):
        part.GetFieldData().RemoveArray(FAILED_CHECKS)
        if failed:
            mark = numpy_to_vtk(np.ones(1, np.uint8), deep=True)
            mark.SetName(FAILED_CHECKS)
            part.GetFieldData().AddArray(mark)
    return mesh


def with_mark_at_points(mesh: Any) -> Any:
    """For formats that have no room for field data."""
    if not mesh.GetFieldData().HasArray(FAILED_CHECKS):
        return mesh
    return with_fields(marked(shallow_copy(mesh), False), lambda at: {FAILED_CHECKS: np.ones(len(at), np.uint8)})


def grid_over(region: Region, resolution: int) -> vtkImageData:
    """An image over the region, in its plane if it is 2D, with `resolution` points along the longest side."""
    if resolution < 2:
        raise InputError(f"The resolution is {resolution}, but a grid needs at least 2 points a side.")
    frame = region.frame
    corners = np.stack(np.meshgrid(*region.bounds), axis=-1).reshape(-1, 3)
    local = frame.local(corners)
    low, sides = local.min(axis=0), np.ptp(local, axis=0)
    counts = np.maximum(np.round(sides / sides.max() * (resolution - 1)) + 1, 2)
    if counts.prod() > MAX_GRID_POINTS:
        raise InputError(f"A resolution of {resolution} gives more than {MAX_GRID_POINTS:,} points. Choose less.")
    steps = sides / (counts - 1)
    # Each of the frame's axes keeps its place, so a plane along the world's axes needs no direction matrix.
    along_world = np.isin(frame.axes, (0, 1)).all()
    slots = frame.axes.argmax(axis=1) if along_world else np.arange(frame.dimension)
    dimensions, spacing = np.ones(3, int), np.full(3, steps.min())
    dimensions[slots], spacing[slots] = counts, steps
    grid = vtkImageData()
    grid.SetDimensions(*dimensions)
    grid.SetSpacing(*spacing)
    grid.SetOrigin(*frame.world(low[None])[0])
    if not along_world:
        first, second = frame.axes[:2]
        third = frame.axes[2] if frame.dimension == 3 else np.cross(first, second)
        grid.SetDirectionMatrix(*np.column_stack([first, second, third]).ravel())
    return grid


def check_mesh(mesh: Any) -> None:
    if not (hasattr(mesh, "IsA") and (mesh.IsA("vtkDataSet") or mesh.IsA("vtkCompositeDataSet"))):
        raise InputError(f"A {type(mesh).__name__} is no mesh. Give a mesh or blocks of meshes, as from pyvista.read.")


def shallow_copy(mesh: Any) -> Any:
    """A copy whose arrays can be added and removed, in every block, without touching `mesh`."""
    check_mesh(mesh)
    copy = type(mesh)()
    if mesh.IsA("vtkDataSet"):
        copy.ShallowCopy(mesh)
        return copy
    # A composite's own ShallowCopy shares its blocks in some versions of VTK.
    copy.CopyStructure(mesh)
    copy.GetFieldData().ShallowCopy(mesh.GetFieldData())
    for position in _positions(mesh):
        block = position.GetCurrentDataObject()
        copy.SetDataSet(position, shallow_copy(block) if block.IsA("vtkDataSet") else block)
    return copy


def leaves(mesh: Any) -> Iterator[Any]:
    """The data sets in `mesh`, which may be one itself."""
    blocks = [mesh] if mesh.IsA("vtkDataSet") else (position.GetCurrentDataObject() for position in _positions(mesh))
    return (block for block in blocks if block.IsA("vtkDataSet"))


def points_of(dataset: Any) -> np.ndarray:
    """The (n, 3) float64 points of any data set, in VTK's order."""
    if dataset.GetNumberOfPoints() == 0:
        return np.empty((0, 3))
    if dataset.IsA("vtkImageData"):
        extent = np.reshape(dataset.GetExtent(), (3, 2))
        direction = np.reshape(dataset.GetDirectionMatrix().GetData(), (3, 3))
        along = [np.arange(first, last + 1) * step for (first, last), step in zip(extent, dataset.GetSpacing())]
        if np.array_equal(direction, np.eye(3)):
            return _lattice([axis + start for axis, start in zip(along, dataset.GetOrigin())])
        return _lattice(along) @ direction.T + dataset.GetOrigin()
    if dataset.IsA("vtkRectilinearGrid"):
        axes = dataset.GetXCoordinates(), dataset.GetYCoordinates(), dataset.GetZCoordinates()
        return _lattice([vtk_to_numpy(axis) for axis in axes])
    return np.asarray(vtk_to_numpy(dataset.GetPoints().GetData()), dtype=np.float64)


def set_aside_name(name: str, taken: Container[str]) -> str:
    """The name under which an input's array is kept when its own is needed for a result."""
    while name in taken:
        name = f"input_{name}"
    return name


def _positions(composite: Any) -> Iterator[Any]:
    position = composite.NewIterator()
    position.InitTraversal()
    while not position.IsDoneWithTraversal():
        yield position
        position.GoToNextItem()


def _lattice(axes: list[np.ndarray]) -> np.ndarray:
    z, y, x = np.meshgrid(*axes[::-1], indexing="ij", copy=False)
    return np.stack([x, y, z], axis=-1).reshape(-1, 3).astype(np.float64, copy=False)


def _attach(dataset: Any, fields: Mapping[str, np.ndarray]) -> None:
    for arrays in (dataset.GetPointData(), dataset.GetCellData(), dataset.GetFieldData()):
        _set_aside(arrays, fields)
    for name, values in fields.items():
        array = numpy_to_vtk(values.reshape(len(values), int(np.prod(values.shape[1:]))), deep=True)
        array.SetName(name)
        dataset.GetPointData().AddArray(array)
    if "velocity" in fields:
        dataset.GetPointData().SetActiveVectors("velocity")


def _set_aside(arrays: Any, fields: Mapping[str, np.ndarray]) -> None:
    """Rename the input's namesakes of the fields: PyVista and ParaView would pick a cell array as readily."""
    names = {arrays.GetArrayName(index) for index in range(arrays.GetNumberOfArrays())}
    for name in sorted(names.intersection(fields)):
        original = arrays.GetAbstractArray(name)
        renamed = original.NewInstance()  # The input still holds the original.
        renamed.DeepCopy(original)
        renamed.SetName(set_aside_name(name, names))
        arrays.RemoveArray(name)
        arrays.AddArray(renamed)
