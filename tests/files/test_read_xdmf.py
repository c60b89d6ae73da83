"""XDMF as different programs write it, whole and damaged."""

import h5py
import meshio
import numpy as np
import pytest
import pyvista as pv
from series_files import TIMES, assert_dye, box, dye, dyed, refusal
from vtkmodules.vtkIOXdmf2 import vtkXdmfWriter

from hfm_vtk import read
from hfm_vtk.files.sources import read_meshes
from hfm_vtk.files.writing import write_series

PLANE = box(5, 4, 1).triangulate()
POINTS, TRIANGLES = np.array(PLANE.points, float), PLANE.cell_connectivity.reshape(-1, 3)


def item(values):
    shape = " ".join(map(str, np.shape(values)))
    return f'<DataItem Dimensions="{shape}" Format="XML">{" ".join(map(str, np.ravel(values)))}</DataItem>'


MESH = f'<Topology TopologyType="Triangle">{item(TRIANGLES)}</Topology>'
MESH += f'<Geometry GeometryType="XY">{item(POINTS[:, :2])}</Geometry>'


def scalar(time, name="c"):
    return f'<Attribute Name="{name}" Center="Node">{item(dye(POINTS, time))}</Attribute>'


def collection(body):
    grids = "".join(f'<Grid><Time Value="{time}"/>{body(time)}</Grid>' for time in TIMES)
    return f'<Grid GridType="Collection" CollectionType="Temporal">{grids}</Grid>'


def write_xdmf(folder, domain, doctype="", name="run.xdmf"):
    (folder / name).write_text(
        f'{doctype}<Xdmf xmlns:xi="http://www.w3.org/2001/XInclude"><Domain>{domain}</Domain></Xdmf>'
    )
    return folder / name


@pytest.mark.parametrize("storage", ["HDF", "XML", "Binary"])
def test_from_meshio(tmp_path, monkeypatch, storage):
    monkeypatch.chdir(tmp_path)
    with meshio.xdmf.TimeSeriesWriter("run.xdmf", storage) as writer:
        writer.write_points_cells(POINTS, [("triangle", TRIANGLES), ("quad", np.array([[0, 1, 6, 5]]))])
        for time in TIMES:
            writer.write_data(time, point_data={"u": POINTS, "c": dye(POINTS, time)})
    snapshots = read(tmp_path)
    assert_dye(snapshots, 20, 2)
    assert set(snapshots.sources) == set(tmp_path.iterdir())


@pytest.mark.parametrize("cast", ["copy", "cast_to_rectilinear_grid", "cast_to_structured_grid", "triangulate"])
@pytest.mark.parametrize("at", ["point", "cell"])
def test_from_vtk(tmp_path, cast, at):
    mesh = getattr(box(5, 4, 3, origin=(1, 2, 3)), cast)()
    for step, time in enumerate(TIMES):
        writer = vtkXdmfWriter()
        writer.SetInputData(dyed(mesh, time, at))
        writer.SetFileName(str(tmp_path / f"step{step}.xmf"))
        writer.SetLightDataLimit(25)
        writer.Write()
        del writer
    assert_dye(read(tmp_path, times=TIMES), mesh.n_points if at == "point" else mesh.n_cells, 3)


def test_our_own_output(tmp_path):
    mesh = pv.merge([box(3, 3, 3).cast_to_unstructured_grid(), box(3, 3, 3, origin=(2, 0, 0)).triangulate()])
    write_series(tmp_path / "flow.xdmf", TIMES, lambda step: dyed(mesh, TIMES[step]))
    assert_dye(read(tmp_path / "flow.xdmf"), 54, 3)


def test_a_collection_for_each_function(tmp_path):
    include = "<xi:include xpointer=\"xpointer(/Xdmf/Domain/Grid[@Name='mesh']/*)\"/>"
    functions = [collection(lambda time, name=name: include + scalar(time, name)) for name in ("p", "c")]
    path = write_xdmf(tmp_path, f'<Grid Name="mesh">{MESH}</Grid>{"".join(functions)}')
    write_xdmf(tmp_path, f"<Grid>{MESH}</Grid>", name="mesh.xdmf")
    assert_dye(read(tmp_path), 20, 2)
    assert read_meshes(path)[1].array_names in (["p", "c"], ["c", "p"])


def test_a_fenics_checkpoint(tmp_path):
    def function(time):
        kind = 'ItemType="FiniteElementFunction" ElementFamily="CG" ElementDegree="1" AttributeType="Scalar"'
        items = item(19 - TRIANGLES.reshape(-1, 1)) + item(dye(POINTS, time)[::-1, None])
        return f'{MESH}<Attribute Name="f" Center="Other" {kind}>{items}</Attribute>'

    assert_dye(read(write_xdmf(tmp_path, collection(function))), 20, 2)


def test_by_hand_with_entities_slabs_references_and_listed_times(tmp_path):
    with h5py.File(tmp_path / "all.h5", "w") as file:
        file["c"] = [dye(box(5, 4, 1).points, time).reshape(4, 5) for time in TIMES]
    shared = f'<Topology Type="2DCoRectMesh" Dimensions="4 5"/><Geometry Type="Origin_DxDy">{item([0, 0])}'
    shared += f"{item([0.25, 0.5])}</Geometry>"
    grids = "".join(
        '<Grid><Topology Reference="/Xdmf/Domain/Topology"/><Geometry Reference="XML">/Xdmf/Domain/Geometry</Geometry>'
        f'<Attribute Name="c"><DataItem ItemType="HyperSlab" Dimensions="4 5">{item([[k, 0, 0], [1, 1, 1], [1, 4, 5]])}'
        '<DataItem Format="HDF" Dimensions="3 4 5">\n &data;:/c\n</DataItem></DataItem></Attribute></Grid>'
        for k in range(3)
    )
    series = f'<Grid GridType="Collection" CollectionType="Temporal"><Time TimeType="List">{item(TIMES)}</Time>{grids}'
    doctype = '<!DOCTYPE Xdmf SYSTEM "Xdmf.dtd" [<!ENTITY data "all.h5">]>'
    assert_dye(read(write_xdmf(tmp_path, f"{shared}{series}</Grid>", doctype)), 20, 2)


def test_steps_included_from_other_files(tmp_path):
    (tmp_path / "steps").mkdir()
    includes = ""
    for time in TIMES:
        write_xdmf(tmp_path / "steps", f'<Grid><Time Value="{time}"/>{MESH}{scalar(time)}</Grid>', name=f"{time}.xmf")
        includes += f'<xi:include href="steps/{time}.xmf" xpointer="xpointer(//Xdmf/Domain/Grid)"/>'
    path = write_xdmf(tmp_path, f'<Grid GridType="Collection" CollectionType="Temporal">{includes}</Grid>')
    assert_dye(read(path), 20, 2)
    assert_dye(read(tmp_path / "steps"), 20, 2)
    (tmp_path / "steps/0.1.xmf").unlink()
    assert "0.1.xmf is missing" in refusal(path)


def test_damage_is_refused(tmp_path):
    path = tmp_path / "flow.xdmf"
    write_series(path, TIMES, lambda step: dyed(PLANE, TIMES[step]))
    for file in tmp_path.iterdir():
        whole = file.read_bytes()
        file.write_bytes(whole[:-30])
        assert f"{file.name} is damaged" in refusal(path)
        file.write_bytes(whole)
    path.write_text(path.read_text().replace('Dimensions="20 3"', 'Dimensions="20000000000 3"'))
    assert "claims 60,000,000,000" in refusal(path)
    (tmp_path / "flow.xdmf.h5").unlink()
    assert "flow.xdmf.h5 is missing" in refusal(path)
    assert "points that it does not have" in refusal(
        write_xdmf(tmp_path, collection(lambda time: MESH.replace(" 19 ", " 20 ") + scalar(time)))
    )


@pytest.mark.parametrize("chunks", [None, (1000,)])
def test_values_that_were_never_written_are_refused(tmp_path, chunks):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.create_dataset("c", (10**11,), float, chunks=chunks)
    heavy = '<Attribute Name="c"><DataItem Format="HDF">a.h5:/c</DataItem></Attribute>'
    assert "not all stored" in refusal(write_xdmf(tmp_path, collection(lambda time: MESH + heavy)))
    assert "not all stored" in refusal((tmp_path / "a.h5").rename(tmp_path / "a.vtkhdf"))


def test_includes_and_entities_cannot_multiply(tmp_path):
    nest = "".join(f"<a{k}>" + f'<xi:include xpointer="xpointer(//a{k + 1}/*)"/>' * 9 + f"</a{k}>" for k in range(12))
    start = '<xi:include xpointer="xpointer(//a0/*)"/>'
    assert "includes more than" in refusal(write_xdmf(tmp_path, f"{start}{nest}<a12><b/></a12>"))
    entities = "".join(f'<!ENTITY e{k} "{f"&e{k + 1};" * 9}">' for k in range(12))
    assert "damaged" in refusal(write_xdmf(tmp_path, "&e0;", f'<!DOCTYPE Xdmf [<!ENTITY e12 "a">{entities}]>'))
