"""ParaView itself opens what is written, with the right times."""

import numpy as np
import pytest
from real_paraview import run_in_paraview
from sample_meshes import AWKWARD, MESHES, assert_flow, parts_of, with_flow

from hfm_vtk.files.writing import write_series

TIMES = [0.25, 0.5, 1.5]
# The reader, the extension, and the mesh at each step.
CASES = [
    *(("PVDReader", ".pvd", (kind,) * 2) for kind in MESHES),
    ("PVDReader", ".pvd", ("mixed", "polyhedra", "mixed")),
    ("OpenDataFile", ".vtu", ("nested", "polyhedra", "surface")),
    ("OpenDataFile", ".vti", ("turned_image", "turned_image")),
    ("PVDReader", ".pvd", ("image", "turned_image", "mixed")),
    ("OpenDataFile", ".vtu", ("mixed",)),
    ("OpenDataFile", ".hdf", ("mixed",)),
    ("XDMFReader", ".xdmf", ("image", "mixed", "line")),
    ("Xdmf3ReaderT", ".xdmf", ("image", "mixed", "line")),
    ("Xdmf3ReaderS", ".xdmf", ("mixed",)),
]
SCRIPT = """
for case, (reader, path, times) in enumerate(given["cases"]):
    keyword = {"OpenDataFile": "filename", "XDMFReader": "FileNames"}.get(reader, "FileName")
    source = globals()[reader](**{keyword: path})
    for step, time in enumerate(times):
        report(f"{case} {step}", source, time)
"""


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")

    def write(case, extension, kinds):
        path = folder / f"{case} {AWKWARD}{extension}"
        return write_series(path, TIMES[: len(kinds)], lambda k: with_flow(MESHES[kinds[k]](), TIMES[k]))

    cases = [(reader, write(k, ending, kinds), TIMES[: len(kinds)]) for k, (reader, ending, kinds) in enumerate(CASES)]
    return run_in_paraview(folder, SCRIPT, cases=cases)


@pytest.mark.parametrize("case", range(len(CASES)), ids=lambda case: "-".join((*CASES[case][:2], *CASES[case][2])))
def test_paraview_reads_each_step(opened, case):
    _, extension, kinds = CASES[case]
    for step, kind in enumerate(kinds):
        report, parts = opened[0][f"{case} {step}"], parts_of(MESHES[kind]())
        if extension != ".hdf":  # ParaView 5.11 has no times in this format.
            assert report["times"] == TIMES[: len(kinds)]
        points = np.concatenate([block["points"] for block in report["blocks"]])
        np.testing.assert_allclose(points, np.concatenate([part.points for part in parts]), atol=1e-6)
        assert sum(block["cells"] for block in report["blocks"]) == sum(p.n_cells or p.n_points for p in parts)
        for block in report["blocks"]:
            assert_flow(block["points"], block["arrays"], TIMES[step])


def test_paraview_has_no_complaint(opened):
    assert "ERR" not in opened[1]
    assert "WARN" not in opened[1]
