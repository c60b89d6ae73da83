"""Fit a flow and trace its streamlines in ParaView, without the window.

After `hfm-vtk plugin`:  pvpython examples/in_pvpython.py "$(hfm-vtk plugin --path)" [STEPS]
"""

import sys

from paraview import simple

simple.LoadPlugin(sys.argv[1], ns=vars(simple))
steps = int(sys.argv[2]) if len(sys.argv) > 2 else 3000

dye = simple.PVDReader(FileName="hfm-examples/dye.pvd")
flow = simple.HFMFit(Input=dye, Viscosity=0.01, Diffusivity=0.01, Steps=steps, ModelFile="hfm-examples/paraview.hfm")
flow.UpdatePipeline(0.5)  # This waits for the fit. A second run finds it in the model file.

streamlines = simple.StreamTracer(Input=flow, SeedType="Line", Vectors=["POINTS", "velocity"])
streamlines.SeedType.Point1, streamlines.SeedType.Point2 = (0.1, 0.1, 0), (3, 3, 0)
streamlines.SeedType.Resolution = 30

simple.GetTimeKeeper().Time = 0.5
simple.SaveData("hfm-examples/streamlines.vtp", proxy=streamlines)
