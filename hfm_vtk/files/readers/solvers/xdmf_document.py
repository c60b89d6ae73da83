"""The XML of an XDMF file and the numbers that it points to. Only local files are ever opened."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from lxml import etree

from ....core.errors import InputError
from .. import as_damage, check_claim, damaged, existing
from ..arrays.hdf5_storage import check_storage

_POINTER = re.compile(r"xpointer\((.*)\)|element\(((?:/\d+)+)\)", re.S)
_INCLUDES_PER_BYTE = 20  # Includes of includes can multiply without end.
_TERM = re.compile(r"(?:(-?[\d.]+)\*)?\$(\d+)(?(1)|(?:\*(-?[\d.]+))?)")
_KINDS = {"float": "f", "int": "i", "uint": "u", "short": "i2", "ushort": "u2", "char": "i1", "uchar": "u1"}


class Computed(InputError):
    """An array that the file does not store, and that cannot be worked out here."""


def setting(element: Any, *names: str, default: str = "") -> str:
    """An attribute's value in lower case. Many have two names."""
    return next((element.get(name) for name in names if element.get(name)), default).strip().lower()


def dimensions(element: Any) -> list[int]:
    return [int(size) for size in setting(element, "Dimensions", "NumberOfElements").split()]


class Document:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._roots: dict[Path, Any] = {}
        self._owner: dict[Any, Path] = {}
        self._found: dict[tuple[Path, str], list[Any]] = {}
        self._checked: dict[tuple[Path, str], list[Path]] = {}
        self._included = self._size = 0
        self.root = self._parse(path)

    @property
    def files(self) -> list[Path]:
        return list(self._roots)

    def children(self, element: Any, tag: str) -> list[Any]:
        """The children with a tag, once includes and references are followed."""
        return [child for child in self._children(element) if etree.QName(child).localname == tag]

    def items(self, element: Any) -> list[np.ndarray]:
        self._included = 0  # Steps are read again and again.
        return [self.values(item) for item in self.children(element, "DataItem")]

    def heavy_files(self, element: Any) -> Iterator[Path]:
        """The files that hold the numbers under an element."""
        if setting(element, "Format") in ("hdf", "binary") and not self.children(element, "DataItem"):
            yield self._location(element)[0]
        for child in self._children(element):
            yield from self.heavy_files(child)

    def values(self, item: Any) -> np.ndarray:
        kind = setting(item, "ItemType", "Type", default="uniform")
        if kind == "hyperslab":
            selection, source = self.children(item, "DataItem")
            start, stride, count = self.values(selection).astype(int).reshape(3, -1)
            values = self._stored(source, tuple(map(slice, start, start + stride * count, stride)))
        elif kind == "uniform":
            values = self._stored(item, ())
        else:
            values = self._joined(item, kind)
        shape = dimensions(item) or values.shape
        if values.size != math.prod(shape):
            raise damaged(self.path, f"it claims {math.prod(shape):,} values where {values.size:,} are stored")
        return values.reshape(shape).astype(values.dtype.newbyteorder("="), copy=False)

    def _joined(self, item: Any, kind: str) -> np.ndarray:
        """A vector from components, each perhaps with a factor, as in JOIN($0, $1, 0*$1)."""
        call = re.fullmatch(r"join\((.*)\)", "".join(setting(item, "Function").split()))
        terms = [_TERM.fullmatch(term) for term in call[1].split(",")] if call else [None]
        if kind != "function" or not all(terms):
            raise Computed(f"{self.path} computes an array by a {kind}, which is not supported. Store its values.")
        items = self.items(item)
        columns = [items[int(term[2])].ravel() * float(term[1] or term[3] or 1) for term in terms if term]
        return np.stack(columns, axis=1)

    def _stored(self, item: Any, selection: tuple[slice, ...]) -> np.ndarray:
        storage = setting(item, "Format", default="xml")
        if storage == "xml":
            return np.array("".join(item.itertext()).split(), float).reshape(dimensions(item) or -1)[selection]
        file, name = self._location(item)
        with as_damage(file, OSError, KeyError, ValueError):
            if storage == "hdf":
                with h5py.File(file, "r") as heavy:
                    if (file, name) not in self._checked:
                        self._checked[file, name] = check_storage(heavy[name], file)
                    return np.atleast_1d(heavy[name][selection])
            check_claim(file, math.prod(dimensions(item)))
            mapped = np.memmap(file, _dtype(item), "r", int(item.get("Seek", 0)), tuple(dimensions(item)))
            return np.array(mapped[selection])

    def _location(self, item: Any) -> tuple[Path, str]:
        text = "".join(item.itertext()).strip()
        name, _, dataset = text.rpartition(":") if setting(item, "Format") == "hdf" else (text, "", "")
        return existing(self.file_of(item), name.strip()), dataset.strip()

    def file_of(self, element: Any) -> Path:
        return self._owner[element.getroottree().getroot()]

    def _parse(self, path: Path) -> Any:
        if path not in self._roots:
            text = path.read_bytes().lstrip()
            # Long inline arrays need huge_tree, which also lifts the limit on how far entities may expand.
            huge = b"<!ENTITY" not in text and b"\0" not in text[:4]
            parser = etree.XMLParser(resolve_entities="internal", no_network=True, huge_tree=huge, remove_comments=True)
            try:
                self._roots[path] = etree.fromstring(text, parser)
            except etree.XMLSyntaxError as error:
                raise damaged(path, error.msg) from error
            self._owner[self._roots[path]] = path
            self._size += path.stat().st_size
        return self._roots[path]

    def _children(self, element: Any) -> Iterator[Any]:
        for child in element.iterchildren(etree.Element):
            yield from self._follow(child)

    def _follow(self, element: Any) -> list[Any]:
        file, reference = self.file_of(element), element.get("Reference")
        if etree.QName(element).localname == "include":
            file = existing(file, element.get("href")) if element.get("href") else file
            path = _xpath(element.get("xpointer"))
        elif reference:
            path = element.text.strip() if reference.lower() == "xml" else reference
        else:
            return [element]
        if (file, path) not in self._found:
            targets = self._parse(file).xpath(path)
            if not targets:
                raise damaged(self.path, f"nothing is at {path}")
            self._found[file, path] = [found for target in targets for found in self._follow(target)]
        self._included += len(self._found[file, path])
        if self._included > _INCLUDES_PER_BYTE * self._size:
            raise damaged(self.path, f"it includes more than {_INCLUDES_PER_BYTE} elements for each of its bytes")
        return self._found[file, path]


def _xpath(pointer: str | None) -> str:
    parts = _POINTER.fullmatch((pointer or "element(/1)").strip())
    if parts is None:
        raise ValueError(f"{pointer} is no XPointer")
    return parts[1] or re.sub(r"(\d+)", r"*[\1]", parts[2])


def _dtype(item: Any) -> np.dtype:
    kind = _KINDS[setting(item, "NumberType", "DataType", default="float")]
    order = {"big": ">", "little": "<"}.get(setting(item, "Endian"), "=")
    return np.dtype(order + (kind if len(kind) > 1 else kind + setting(item, "Precision", default="4")))
