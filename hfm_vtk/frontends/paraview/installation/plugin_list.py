"""The list of plugins in ParaView's settings file.

The file is Qt's kind of INI, which configparser would rewrite. So it is edited as text, and every byte outside
this plugin's entry stays as it was.
"""

from __future__ import annotations

import re
from pathlib import Path

from ....core.errors import InputError
from ..install import PLUGIN

_SECTION = "[PluginsList]"
_END = "</Plugins>"
_EMPTY = rf'"<?xml version=\"1.0\" ?>\n<Plugins>\n{_END}\n"'
NAME = "HiddenFluidMechanics"
# By the file's name, so that an entry that the user made by hand is replaced too.
_ENTRY = re.compile(rf' *<Plugin [^<\n]*?[/\\](?:{NAME}|{PLUGIN.stem})\.py\\"[^<\n]*?/>(?:\\n)?')


def with_plugin(settings: str, window: Path, plugin: Path) -> str:
    """The settings in which the program `window` loads `plugin` at its start."""
    key, entry = _key(window), _entry(plugin)
    newline = "\r\n" if "\r\n" in settings else "\n"
    if line := _line(settings, key):
        value = _ENTRY.sub("", line[1]) if _END in line[1] else _EMPTY
        return settings[: line.start(1)] + value.replace(_END, entry + _END) + settings[line.end(1) :]
    added = f"{key}={_EMPTY.replace(_END, entry + _END)}{newline}"
    if section := re.search(rf"^{re.escape(_SECTION)}\r?\n", settings, re.MULTILINE):
        return settings[: section.end()] + added + settings[section.end() :]
    return f"{settings}{newline}{_SECTION}{newline}{added}"


def without_plugin(settings: str) -> str:
    """The settings without this plugin in any list, and without the lists and the section that this leaves empty."""
    if not _ENTRY.search(settings):
        return settings
    settings = re.sub(rf"(?m)^Local%3A.*={re.escape(_EMPTY)}\r?\n", "", _ENTRY.sub("", settings))
    return re.sub(rf"\r?\n{re.escape(_SECTION)}\r?\n\Z", "", settings)


def loads_plugin(settings: str, window: Path, plugin: Path) -> bool:
    line = _line(settings, _key(window))
    entries = [entry for entry in _ENTRY.findall(line[1] if line else "") if r"auto_load=\"1\"" in entry]
    return any(f'filename=\\"{plugin.as_posix()}\\"' in _unescaped(entry) for entry in entries)


def _line(settings: str, key: str) -> re.Match[str] | None:
    return re.search(rf"^{re.escape(key)} *=([^\r\n]*)", settings, re.MULTILINE)


def _key(window: Path) -> str:
    def escape(match: re.Match[str]) -> str:
        return f"%{ord(match[0]):02X}" if ord(match[0]) < 256 else f"%U{ord(match[0]):04X}"

    return re.sub(r"[^A-Za-z0-9_./-]", escape, f"Local:{window.as_posix()}").replace("/", "\\")


def _entry(plugin: Path) -> str:
    # ParaView writes the list back as XML without escaping it, and would then lose all of the user's plugins.
    if awkward := re.search(r'[&<"\\\x00-\x1f]', plugin.as_posix()):
        raise InputError(
            f"ParaView cannot remember a plugin with {awkward[0]!r} in its path, {plugin}. "
            "Set PV_PLUGIN_PATH to the folder of the file that hfm-vtk plugin --path names."
        )
    # Character references mean the same to Qt 5, which reads Latin-1, and to Qt 6, which reads UTF-8.
    filename = plugin.as_posix().encode("ascii", "xmlcharrefreplace").decode()
    return rf"  <Plugin name=\"{plugin.stem}\" filename=\"{filename}\" auto_load=\"1\" />\n"


def _unescaped(entry: str) -> str:
    """With our character references, and the hexadecimal escapes that Qt 5 turns them into, as characters."""
    return re.sub(r"&#(\d+);|\\x([0-9a-f]+)", lambda code: chr(int(code[1]) if code[1] else int(code[2], 16)), entry)
