"""ParaView's .series: a JSON list of files and their times."""

from __future__ import annotations

import json
from pathlib import Path

from .. import Series, beside, damaged, open_file


def open_series(path: Path) -> Series:
    try:
        entries = [
            (beside(path, entry["name"]), float(entry["time"]) if "time" in entry else None)
            for entry in json.loads(path.read_bytes())["files"]
        ]
    except KeyError, TypeError, AttributeError:
        raise damaged(path, 'it needs a list of "files", each with a "name" and a "time"') from None
    except ValueError as error:
        raise damaged(path, error) from error
    steps, sources = [], [path]
    for file, time in entries:
        member = open_file(file, named_by=path)
        steps += [step if time is None else step._replace(time=time) for step in member.steps]
        sources += member.sources
    return Series(steps, sources)
