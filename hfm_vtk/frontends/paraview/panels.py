"""What each panel offers, in order. The values are checked by the package, not here."""

from __future__ import annotations

from ...physics.effects import PARAMETERS, SWITCHES
from ...physics.parameters import INFER, Flag, Number, Numbers, Parameter, Vector
from .properties import Setting, button, documentation, file_chooser, group, mesh_input, shown_if

AUTOMATIC = "Automatic"
_MODEL = file_chooser("hfm", "Fitted flow")
_PICTURE = file_chooser("png tif tiff jpg jpeg bmp", "Picture")


def _setting_for(parameter: Parameter) -> Setting:
    """A value that the parameter cannot have stands for none, and -1 for one to infer."""
    label, text = parameter.name.replace("_", " ").title(), parameter.meaning
    if isinstance(parameter, Number) and parameter.inferable:
        if parameter.name in SWITCHES:
            return Setting(label, 0.0, f"{text} 0 is none, and -1 infers it.", stand_ins={-1: INFER})
        return Setting(label, *((0.0, f"{text} 0 infers it.") if parameter.signed else (-1.0, f"{text} -1 infers it.")))
    if isinstance(parameter, Numbers):
        return Setting(label, "", f"{text} Give {' or '.join(parameter.forms)}.")
    return Setting(
        label, False if isinstance(parameter, Flag) else (0, 0, 0) if isinstance(parameter, Vector) else 0.0, text
    )


_FLUID = tuple(_setting_for(PARAMETERS[name]) for name in ("viscosity", "diffusivity"))
_PHYSICS = tuple(own._replace(advanced=True) for own in map(_setting_for, PARAMETERS.values()) if own not in _FLUID)
_TRAINING = (
    Setting("Seconds", 0.0, "The time that the fit may take. Longer is more accurate. 0 chooses it from the data."),
    Setting("Steps", 0, "A number of training steps, in place of Seconds. It makes a fit repeatable.", advanced=True),
    Setting("Seed", 0, "The seed of the fit's random numbers.", advanced=True),
    Setting("Device", "", "cpu, cuda, cuda:1 or mps. If blank, a GPU where there is one.", advanced=True),
)
FIT_SETTINGS = _FLUID + _PHYSICS + _TRAINING

_TIME_STEP = Setting(
    "Time Step", 0.0, "The time between snapshots, for files that store no times. 0 keeps the stored ones.", "dt"
)
_STEADY = Setting("Steady", False, "The flow does not change over time. Then one snapshot is enough.", advanced=True)
_CAMERA = (
    Setting("Pixel Size", 0.0, "The distance between pixels, in the length unit that the results should have."),
    Setting(
        "Calibration",
        "",
        "In place of Pixel Size, a table of column, row, x and y, or a picture of a chequerboard or of dots.",
        inner=file_chooser("csv tsv txt png tif tiff jpg jpeg bmp", "Point pairs or target"),
    ),
    Setting("Target Spacing", 0.0, "In the calibration's picture, the side of a square or the distance between dots."),
    Setting("Dark Dye", False, "The dye absorbs light, so that more of it is darker."),
    Setting("Background", "", "A picture without dye.", inner=_PICTURE),
    Setting("Flat Field", "", "A picture of even dye or of an even screen.", advanced=True, inner=_PICTURE),
    Setting("Mask", "", "A picture that is white where there is fluid.", inner=_PICTURE),
    Setting("Wall", "", "Type mask, and HFM Fit takes the mask's outline as a no-slip wall.", advanced=True),
    Setting("Slip Wall", "", "Likewise, as a wall that the fluid slides along.", advanced=True),
    Setting("Channel", "", "red, green, blue, grey or a channel's number. If blank, grey.", advanced=True),
    Setting("Binning", 1, "Average blocks of this many pixels a side.", advanced=True),
    Setting("Saturation", 0.0, "The count at which pixels clip. 0 finds it from the frames.", advanced=True),
)
_VIEWS = (
    Setting(
        "Region",
        "",
        "Where the fluid is: xmin,xmax,ymin,ymax[,zmin,zmax], or the file of a closed surface or curve.",
        inner=file_chooser("vtp vtu vtk stl ply obj", "Closed surface"),
    ),
    Setting("Axisymmetric", False, "The frames look through a round vessel or jet, from the side."),
)
_TABLE = (
    Setting("Array", "", "The column that holds the concentration, if it is not obvious."),
    Setting("Columns", "", "Unusual names of coordinates and time, as in x=NAME,y=NAME,time=NAME.", advanced=True),
)
_STRIDE = Setting("Stride", 1, "Keep one snapshot in so many. Time Step stays that of the file.", advanced=True)
_CLOCK = (
    _TIME_STEP,
    _STRIDE,
    Setting("First Time", 0.0, "The time of the first snapshot.", "t0", advanced=True),
    _STEADY,
)
_SLIP = Setting("Slip", False, "The fluid slides along the wall, as at the rim of a thin layer.", advanced=True)
_VELOCITY = Setting(
    "Velocity Array",
    "",
    "To fit measured velocities with no dye: their vector, or components as in u,v.",
    advanced=True,
)
READING_SETTINGS = _CLOCK + _CAMERA + _VIEWS + _TABLE

REFERENCE_SETTINGS = (
    Setting("Speed", 0.0, "The reference speed, for drag and lift coefficients."),
    Setting("Size", 0.0, "The reference length in 2D, or area in 3D, for the coefficients."),
    Setting("Drag Direction", (0, 0, 0), "If 0, x or the first axis of the data's plane.", advanced=True),
    Setting("Lift Direction", (0, 0, 0), "If 0, across the drag in the data's plane, or else in x-y.", advanced=True),
)

_PRESSURE = group(
    "Pressure",
    Setting("Density", 0.0, "The fluid's density. If 0, pressure, stress and forces are over density.", advanced=True),
    Setting("Use Reference", False, "Put the pressure's 0 at a point. Otherwise its mean is 0.", advanced=True),
    Setting("Reference", (0, 0, 0), "Where the pressure is 0.", advanced=True, inner=shown_if("UseReference")),
)
_OVERRIDES = group(
    "Overrides",
    Setting("Anyway", False, "Show the fields even if the fit failed its checks, and where they are not valid."),
    Setting("Stress Viscosity", 0.0, "For viscous stresses, if the fit had to infer the viscosity.", advanced=True),
)
_SAVED_MODEL = Setting("Model File", "", "The .hfm file from HFM Fit or hfm-vtk fit.", inner=_MODEL).xml()
_RELOAD = button("Reload Model", "Reload", "Show a model file that has changed.")
_TIMES = '<DoubleVectorProperty name="TimestepValues" information_only="1" si_class="vtkSITimeStepsProperty"/>'
_FIELDS = f"""
    <StringVectorProperty name="FieldsInfo" command="GetFields" number_of_elements_per_command="2"
        information_only="1" si_class="vtkSIDataArraySelectionProperty"/>
    <StringVectorProperty name="Fields" information_property="FieldsInfo" command="GetFields" repeat_command="1"
        number_of_elements_per_command="2" element_types="2 0" si_class="vtkSIDataArraySelectionProperty">
      <ArraySelectionDomain name="array_list">
        <RequiredProperties><Property function="ArrayList" name="FieldsInfo"/></RequiredProperties>
      </ArraySelectionDomain>
      {documentation("The fields to compute. wall_shear_stress needs a surface, or a curve in a 2D flow.")}
    </StringVectorProperty>"""
_ARRAY = f"""
    <StringVectorProperty name="Array" command="SetArray" number_of_elements="5" element_types="0 0 0 0 2"
        default_values_delimiter=";" default_values="0;0;0;0;{AUTOMATIC}" animateable="0">
      <ArrayListDomain name="array_list" input_domain_name="scalars" none_string="{AUTOMATIC}">
        <RequiredProperties><Property function="Input" name="Input"/></RequiredProperties>
      </ArrayListDomain>
      {documentation("The concentration. Automatic takes the only scalar, or the only one with a usual name.")}
    </StringVectorProperty>"""
_SCALARS = '<InputArrayDomain name="scalars" attribute_type="any" number_of_components="1" optional="1"/>'

FIT = "".join(
    [
        '<Documentation short_help="Infer velocity and pressure from snapshots of dye."/>',
        mesh_input("Input", 0, "Snapshots of the concentration.", _SCALARS),
        mesh_input("Wall", 1, "A no-slip wall: a surface, or a curve in 2D.", "<Hints><Optional/></Hints>"),
        '<OutputPort index="0" name="Flow"/><OutputPort index="1" name="Status"/>',
        _ARRAY,
        _VELOCITY.xml(),
        _TIME_STEP.xml(),
        _STEADY.xml(),
        _SLIP.xml(),
        group("Fluid (-1: infer)", *_FLUID),
        group("More physics", *_PHYSICS),
        group(
            "Fit (0: automatic)",
            *_TRAINING,
            Setting(
                "Model File",
                "",
                "Where to keep the fit, for HFM Flow and HFM Forces. If blank, it is kept in your cache folder.",
                inner=file_chooser("hfm", "Fitted flow", new=True),
            ),
        ),
        button("Stop", "Stop", "End the fit now, and keep the flow as it stands."),
        button("Resume", "Resume", "Go on with a stopped fit, or train a finished one for as long again."),
        button("Fit Again", "FitAgain", "Start anew with the same data and settings."),
        _FIELDS,
        _PRESSURE,
        _OVERRIDES,
        _TIMES,
    ]
)
FLOW = "".join(
    [
        '<Documentation short_help="Put a fitted flow on any mesh."/>',
        mesh_input("Input", 0, "The mesh to put the flow on."),
        _SAVED_MODEL,
        _FIELDS,
        _PRESSURE,
        _OVERRIDES,
        _RELOAD,
        _TIMES,
    ]
)
FORCES = "".join(
    [
        '<Documentation short_help="The force of a fitted flow on a wall, over time."/>',
        mesh_input("Input", 0, "The wall: a surface, or a curve in 2D."),
        _SAVED_MODEL,
        group("Drag and lift (0: none)", *REFERENCE_SETTINGS),
        _PRESSURE,
        _OVERRIDES,
        _RELOAD,
    ]
)
VIEWS = "".join(
    [
        '<Documentation short_help="Each recorded view beside the fitted one."/>',
        mesh_input("Input", 0, "HFM Fit, HFM Flow or an opened model, fitted to views."),
    ]
)
MODEL_READER = "".join(
    [
        Setting("File Name", "", "The .hfm file.", inner=_MODEL).xml(),
        Setting("Resolution", 64, "The number of points along the longest side of the model's region.").xml(),
        _FIELDS,
        _PRESSURE,
        _OVERRIDES,
        _TIMES,
    ]
)
SNAPSHOT_READER = "".join(
    [
        f"""<StringVectorProperty name="FileNames" command="AddFileName" clean_command="ClearFileNames"
            repeat_command="1" number_of_elements="0" animateable="0" panel_visibility="never">
            <FileListDomain name="files"/>{documentation("Files, a folder or a pattern.")}</StringVectorProperty>""",
        *(setting.xml() for setting in _CLOCK),
        group("Camera frames", *_CAMERA),
        group("Views through the fluid", *_VIEWS),
        group("Tables", *_TABLE),
        _TIMES,
    ]
)
