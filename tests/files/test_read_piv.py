"""The text of PIV programs: their flags are believed, and speeds take the unit of the places."""

import numpy as np
import pytest

from hfm_vtk import read

PLACES = [(x, y) for y in range(4) for x in range(5)]
TSI = 'TITLE="a" VARIABLES="X {0}", "Y {0}", "U {1}", "V {1}", "CHC", DATASETAUXDATA MicrosecondsPerDeltaT="1000.0" '
PIVLAB = "PIVlab, ASCII chart output - 01-Mar-2024\nFRAME: 1, filenames: a & b, conversion factor xy (px -> m): 0.5\n"
TITLES = "x [m],y [m],u [m/s],v [m/s],Vector type [-]"
# The name, the header, a good and a bad row, and what the speeds are multiplied by.
EXPORTS = {
    "PIVlab": ("a.txt", PIVLAB + TITLES, "{},{},{},{},1", "{},{},7,7,2", 1),
    "PIVlab with blanks": ("a.txt", PIVLAB + TITLES.replace(",", " "), "{} {} {} {} 3", "{} {} 7 7 0", 1),
    "PIVlab untitled": ("a.txt", PIVLAB.strip(), "{},{},{},{},1", "{},{},7,7,0", 1),
    "OpenPIV": ("a.txt", "# x\ty\tu\tv\tflags\tmask", "{}\t{}\t{}\t{}\t0\t0", "{}\t{}\t7\t7\t1\t0", 1),
    "bare": ("a.vec", "", "{} {} {} {} 51.1", "{} {} nan nan 0", 1),
    "DaVis 8": (
        "B1.txt",
        '#DaVis 8.1.6 2D-vector 32 5 4 "position" "mm" "position" "mm" "velocity" "m/s"',
        "{},0\t{},0\t{},0\t{},0",
        "{}\t{}\t0\t-0",
        1000,
    ),
    "DaVis 10": ("B1.csv", "x [mm];y [mm];Velocity u [m/s];Velocity v [m/s]", "{};{};{};{}", "{};{};0;0", 1000),
    "DaVis Tecplot": (
        "B1.dat",
        'VARIABLES = "x [mm]", "y [mm]", "Vx [m/s]", "Vy [m/s]", "isValid"\nZONE T="0", I=5, J=4, F=POINT',
        "{} {} {} {} 1",
        "{} {} 7 7 0",
        1000,
    ),
    "TSI": ("a.vec", TSI.format("mm", "m/s") + "ZONE I=5, J=4", "{}, {}, {}, {}, 1", "{}, {}, 7, 7, -1", 1000),
    "TSI in pixels": ("a.vec", TSI.format("pixel", "pixel"), "{}, {}, {}, {}, 2", "{}, {}, 9.99e9, 9.99e9, 1", 1000),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_flags_and_units(tmp_path, export):
    name, header, good, bad, factor = EXPORTS[export]
    rows = [(bad if (x, y) == (2, 1) else good).format(x, y, y + 1, -x) for x, y in PLACES]
    (tmp_path / name).write_text("\n".join([header, *rows, ""]))
    [known] = read(velocity=tmp_path / name, steady=True).known
    x, y, _ = known.points.T
    assert len(x) == len(PLACES) - 1
    assert known.velocity[:, :2] == pytest.approx(factor * np.column_stack([y + 1, -x]))
