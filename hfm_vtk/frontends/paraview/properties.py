"""The kinds of entry in a panel, and ParaView's XML for each."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from html import escape
from typing import Any, NamedTuple

_ELEMENTS = {bool: "Int", int: "Int", float: "Double", tuple: "Double", str: "String"}


class Setting(NamedTuple):
    """A value that reaches the algorithm's `options` under its name. At its default it counts as not given."""

    label: str
    default: Any  # Its type chooses the widget.
    tooltip: str
    keyword: str = ""  # the package's name for it, where that is not the label
    advanced: bool = False
    inner: str = ""  # domains and hints
    stand_ins: Mapping[Any, Any] = {}  # what some values mean

    @property
    def name(self) -> str:
        return self.label.replace(" ", "")

    def xml(self) -> str:
        values = self.default if isinstance(self.default, tuple) else [self.default]
        element = f"{_ELEMENTS[type(self.default)]}VectorProperty"
        boolean = '<BooleanDomain name="bool"/>' if isinstance(self.default, bool) else ""
        defaults = " ".join(value if isinstance(value, str) else f"{value:g}" for value in values)
        return f"""<{element} name="{self.name}" label="{self.label}" command="SetOption" initial_string="{self.name}"
            number_of_elements="{len(values)}" default_values="{defaults}" animateable="0"
            panel_visibility="{"advanced" if self.advanced else "default"}">
            {boolean}{self.inner}{documentation(self.tooltip)}</{element}>"""


def given_settings(settings: Iterable[Setting], options: Mapping[str, Any]) -> dict[str, Any]:
    """The values that the user has set, by the package's keywords."""
    given = {}
    for setting in settings:
        value = options.get(setting.name)
        if value is not None and value != setting.default:
            keyword = setting.keyword or setting.label.lower().replace(" ", "_")
            given[keyword] = bool(value) if isinstance(setting.default, bool) else setting.stand_ins.get(value, value)
    return given


def documentation(text: str) -> str:
    return f"<Documentation>{escape(text)}</Documentation>"


def file_chooser(extensions: str, description: str, new: bool = False) -> str:
    hints = f'<FileChooser extensions="{extensions}" file_description="{description}"/>' + "<AcceptAnyFile/>" * new
    return f'<FileListDomain name="files"/><Hints>{hints}</Hints>'


def shown_if(name: str) -> str:
    return f"""<Hints><PropertyWidgetDecorator type="GenericDecorator" mode="visibility" property="{name}" value="1"/>
        </Hints>"""


def button(label: str, command: str, tooltip: str) -> str:
    return f"""<Property name="{label.replace(" ", "")}" label="{label}" command="{command}"
        panel_widget="command_button">{documentation(tooltip)}</Property>"""


def mesh_input(name: str, port: int, tooltip: str, inner: str = "") -> str:
    return f"""<InputProperty name="{name}" command="SetInputConnection" port_index="{port}"
        null_on_empty="{port}">
        <ProxyGroupDomain name="groups"><Group name="sources"/><Group name="filters"/></ProxyGroupDomain>
        <DataTypeDomain name="input_type" composite_data_supported="1">
        <DataType value="vtkDataSet"/><DataType value="vtkCompositeDataSet"/></DataTypeDomain>
        {inner}{documentation(tooltip)}</InputProperty>"""


def group(label: str, *settings: Setting) -> str:
    members = "".join(f'<Property name="{setting.name}"/>' for setting in settings)
    return "".join(setting.xml() for setting in settings) + f'<PropertyGroup label="{label}">{members}</PropertyGroup>'
