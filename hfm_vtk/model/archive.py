"""The model file: a NumPy archive of arrays and one JSON header, with no pickle."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ..core.atomic import replacing
from ..core.errors import HFMError, InputError

FORMAT = "hfm-vtk model"
VERSION = 4
_MOST_GROWTH = 2**30  # bytes, on unpacking
_MOST_PACKED = 5_000_000  # bytes; larger models are frames and modes, which pack slowly and shrink little


def checkpoint_of(model_file: Path) -> Path:
    return model_file.with_name(f"{model_file.name}.checkpoint")


def write_archive(path: str | os.PathLike[str], header: dict[str, Any], arrays: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, "version": VERSION, **header})
    large = sum(np.asarray(array).nbytes for array in arrays.values()) > _MOST_PACKED
    # Through a file object, because NumPy adds ".npz" to a name.
    with replacing(path) as scratch, scratch.open("wb") as file:
        (np.savez if large else np.savez_compressed)(file, header=np.frombuffer(text.encode(), np.uint8), **arrays)


@contextmanager
def open_archive(path: str | os.PathLike[str]) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
    """The header and arrays. Whatever the block finds missing or misshapen in them is reported as damage."""
    with reporting_damage(path):
        with Path(path).open("rb") as file:
            contents = _contents(file, path)
        yield contents


@contextmanager
def reporting_damage(path: str | os.PathLike[str]) -> Iterator[None]:
    try:
        yield
    except HFMError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror or error}. Check the path.") from error
    except Exception as error:  # One wrong byte can choose any of the unpackers, each with its own errors.
        raise InputError(f"The model {path} is cut off or damaged. Copy it again, or fit again.") from error


def _contents(file: Any, path: object) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    foreign = InputError(f"{path} is not an hfm-vtk model. Give the .hfm file that fit or convert wrote.")
    if file.read(2) != b"PK":
        raise foreign
    file.seek(0)
    with np.load(file, allow_pickle=False) as archive:
        growth = sum(entry.file_size for entry in archive.zip.infolist()) - os.fstat(file.fileno()).st_size
        if "header" not in archive or growth > _MOST_GROWTH:
            raise foreign
        header = json.loads(archive["header"].tobytes())
        if header["format"] != FORMAT:
            raise foreign
        if header["version"] > VERSION:
            raise InputError(f"{path} is from a newer hfm-vtk (model format {header['version']}). Upgrade hfm-vtk.")
        return header, {name: archive[name] for name in archive if name != "header"}


def nest(folder: str, arrays: dict[str, Any]) -> dict[str, Any]:
    return {f"{folder}/{name}": array for name, array in arrays.items()}


def within(folder: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    return {name[len(folder) + 1 :]: array for name, array in arrays.items() if name.startswith(f"{folder}/")}


def listed(folder: str, arrays: dict[str, np.ndarray]) -> list[np.ndarray]:
    """The arrays of a folder whose names are 0, 1, and so on."""
    return [arrays[f"{folder}/{k}"] for k in range(len(within(folder, arrays)))]
