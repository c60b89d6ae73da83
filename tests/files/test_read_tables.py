"""CSV, TSV and Tecplot tables."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from series_files import TIMES, assert_dye, box, dye, refusal

from hfm_vtk import read
from hfm_vtk.files.sources import read_meshes

POINTS = np.random.default_rng(0).random((20, 3)) * [1, 1, 0]
ROWS = np.array([[time, *point[:2], dye(point, time)] for time in TIMES for point in POINTS])
HEADERS = [
    ["t", "x", "y", "c"],
    ["T", "X", "Y", "C"],
    ["Time [s]", "X (mm)", "Y (mm)", "Dye (mg/l)"],
    ["time_s", "x_mm", "y/mm", "smoke"],
    ["Time", "Points:0", "Points:1", "T"],
    ["flow-time", "x-coordinate", "y-coordinate", "tracer"],
    ["t", "Position[X] (m)", "Position[Y] (m)", "T [K]"],
]


def lines_of(rows, separator=",", mark="."):
    return [separator.join(repr(float(value)).replace(".", mark) for value in row) for row in rows]


def saved(folder, lines, name="dye.csv", end="\n"):
    (folder / name).write_bytes((end.join(lines) + end).encode())
    return folder / name


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    header=st.sampled_from(HEADERS),
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", " .", " ,", "|."]),
    title=st.sampled_from([[], ["\ufeffRun 14, 4 volumes", ""], ["# rate 100 200"]]),
    extras=st.sets(st.sampled_from(["units", "gaps", "quotes", "trailing", "repeated header", "footer"])),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    order=st.permutations(range(4)),
)
def test_any_way_of_saving_a_table(tmp_path_factory, header, marks, title, extras, end, order):
    separator = marks[0]
    head = separator.join(f'"{header[index]}"' if "quotes" in extras else header[index] for index in order)
    body = lines_of(np.random.default_rng(1).permutation(ROWS)[:, order], *marks)
    if "trailing" in extras:
        body = [line + separator for line in body]
    body[9:9] = ["", separator * 3] * ("gaps" in extras) + [head] * ("repeated header" in extras)
    units = [separator.join(["s", "mm", "mm", "-"])] * ("units" in extras)
    lines = [*title, head, *units, *body, *["End of file"] * ("footer" in extras)]
    assert_dye(read(saved(tmp_path_factory.mktemp("table"), lines, end=end)), 20, 2)


@pytest.mark.parametrize(
    ("spelled", "separator"), [("1.234,5", ";"), ("1 234,5", ";"), ('"1,234.5"', ","), ("1.2345D+03", ",")]
)
def test_spellings_of_a_number(tmp_path, spelled, separator):
    lines = lines_of(ROWS, separator, "," if separator == ";" else ".")
    lines[0] = lines[0].rpartition(separator)[0] + separator + spelled
    assert read(saved(tmp_path, [separator.join("txyc"), *lines]))[0].concentration[0] == 1234.5


def test_empty_cells_are_missing_samples_and_labels_are_skipped(tmp_path):
    lines = [f"probe {index},{line}" for index, line in enumerate(lines_of(ROWS))]
    for row, cell in ((0, ""), (25, "#N/A"), (26, "NaN")):
        lines[row] = lines[row].rpartition(",")[0] + "," + cell
    assert read(saved(tmp_path, ["name,t,x,y,smoke", *lines])).counts.tolist() == [19, 18, 20]


def test_columns_are_named_by_the_user(tmp_path):
    path = saved(tmp_path, ["Zeit,links,oben,Farbe", *lines_of(ROWS)])
    assert "--columns" in refusal(path, dt=1)
    for columns in ("t=Zeit,x=links,y=OBEN", {"time": 1, "x": 2, "y": "oben"}, "t,x,y,c"):
        assert_dye(read(path, columns=columns), 20, 2)
    assert "'oben'" in refusal(path, columns="x=unten")
    path = saved(tmp_path, lines_of(ROWS))
    assert "no header" in refusal(path)
    assert_dye(read(path, columns="t,x,y,c"), 20, 2)


def test_a_count_of_frames_is_no_time(tmp_path):
    rows = np.column_stack([np.repeat([1, 2, 3], 20), ROWS[:, 1:]])
    path = saved(tmp_path, ["frame,x,y,smoke", *lines_of(rows)])
    assert "--dt" in refusal(path)
    assert np.allclose(read(path, dt=2)[2].concentration, ROWS[40:, 3])


def test_one_file_a_step_with_a_temperature(tmp_path):
    for step in range(3):
        saved(tmp_path, ["x,y,T", *lines_of(ROWS[20 * step : 20 * step + 20, 1:])], f"{step}.csv")
    assert_dye(read(tmp_path, times=TIMES), 20, 2)


def test_a_lone_row_is_a_mesh(tmp_path):
    mesh = read_meshes(saved(tmp_path, ["x,y,u,v", "1,2,3,4"]))[0]
    assert (mesh.points.tolist(), mesh["v"].tolist()) == ([[1, 2, 0]], [4])


def test_damaged_tables_name_the_line(tmp_path):
    lines = ["Title", "t,x,y,c", *lines_of(ROWS)]
    for row in ("0,0.5,0.5,O.3", "#VALUE!,0.5,0.5,3", "0,0,5,0.5,3", "0,0,5,0,5,0,3"):
        assert "line 8" in refusal(saved(tmp_path, [*lines[:7], row, *lines[7:]])).lower()
    (tmp_path / "cut.csv").write_text("\n".join([*lines, "0.3,0.25"]))
    assert "incomplete" in refusal(tmp_path / "cut.csv")
    assert "are text" in refusal(saved(tmp_path, ["t,x,y,c", *(f"12:00:{line}" for line in lines_of(ROWS))]))
    assert "no rows of numbers" in refusal(saved(tmp_path, ["t,x,y,c"]))


GRID = box(4, 3, 1)
QUADS = GRID.cast_to_structured_grid().cast_to_unstructured_grid().cells.reshape(-1, 5)[:, 1:] + 1


def numbers(*arrays):
    return [" ".join(map(str, row)) for array in arrays for row in np.atleast_2d(array)]


def zone(kind, time, first):
    x, y, c = *GRID.points.T[:2], dye(GRID.points, time)
    shared = "" if first else ", VARSHARELIST=([1-2]=1), CONNECTIVITYSHAREZONE=1"
    return {
        "point": [f'ZONE T="a, b" I=4, J=3, F=POINT SOLUTIONTIME={time}', *numbers(np.column_stack([x, y, c]))],
        "block": ["# note", "zone i=4 j=3", f" solutiontime={time}", " DT=(SINGLE SINGLE SINGLE)", *numbers(x, y, c)],
        "cells": [
            f"ZONE Nodes=12, Elements=6, ZONETYPE=FEQuadrilateral, SOLUTIONTIME={time}{shared}",
            'DATAPACKING=BLOCK VARLOCATION=([3]=CELLCENTERED) AUXDATA N="1"',
            *numbers(*[x, y] * first, dye(GRID.cell_centers().points, time), *[QUADS] * first),
        ],
    }[kind]


@pytest.mark.parametrize(("kind", "count"), [("point", 12), ("block", 12), ("cells", 6)])
def test_tecplot(tmp_path, kind, count):
    lines = ['TITLE = "wake"', 'VARIABLES = "X [m]"', '"Y [m]" "Dye"']
    lines += [line for time in TIMES for line in zone(kind, time, time == 0)]
    path = saved(tmp_path, lines, "wake.dat", "\r\n")
    assert_dye(read(path), count, 2)
    assert read_meshes(path)[1].n_cells == 6
    assert "Zone 3" in refusal(saved(tmp_path, [*lines[:-1], "1.5"], "wake.dat"))


def test_tecplot_without_times_or_with_a_time_variable(tmp_path):
    zones = [line.split(" SOLUTIONTIME")[0] for time in TIMES for line in zone("point", time, True)]
    path = saved(tmp_path, ["VARIABLES=X,Y,T", *zones], "wake.tec")
    assert "--dt" in refusal(path)
    assert_dye(read(path, times=TIMES), 12, 2)
    assert_dye(read(saved(tmp_path, ["VARIABLES = time x y c", *numbers(ROWS)], "rows.dat")), 20, 2)
    assert "should have" in refusal(saved(tmp_path, ["VARIABLES=X,Y,C", "ZONE I=99999,J=99999", "3*1"], "huge.dat"))
