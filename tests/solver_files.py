"""Small OpenFOAM, EnSight and Exodus results of the known field, written as those programs write them."""

import gzip

import numpy as np
from scipy.io import netcdf_file
from series_files import TIMES, dye

SIDES = ("left", "right", "front", "back", "bottom", "top")
_FACES = ([0, 4, 7, 3], [1, 2, 6, 5], [0, 1, 5, 4], [3, 7, 6, 2], [0, 3, 2, 1], [4, 5, 6, 7])


def hexahedra(mesh):
    grid = mesh.cast_to_structured_grid().cast_to_unstructured_grid()
    return np.array(grid.points, float), grid.cell_connectivity.reshape(-1, 8)


def foam_file(path, kind, body, binary=False, compressed=False):
    path.parent.mkdir(parents=True, exist_ok=True)
    encoding = "binary" if binary else "ascii"
    data = f"FoamFile\n{{\nversion 2.0;\nformat {encoding};\nclass {kind};\nobject {path.name};\n}}\n".encode()
    data += body if isinstance(body, bytes) else body.encode()
    path.with_name(path.name + ".gz" * compressed).write_bytes(gzip.compress(data) if compressed else data)


def foam_list(values, binary=False):
    rows = [f"({' '.join(map(str, row))})" if isinstance(row, list) else str(row) for row in values.tolist()]
    return b"\n%d\n(%s)\n" % (len(values), values.tobytes() if binary else "\n".join(["", *rows, ""]).encode())


def foam_field(path, values, boundary="", binary=False, compressed=False):
    kind = "scalar" if values.ndim == 1 else "vector"
    body = f"dimensions [0 0 0 0 0 0 0];\ninternalField nonuniform List<{kind}>".encode() + foam_list(values, binary)
    body += f';\nboundaryField\n{{\n".*" {{ type zeroGradient; }}\n{boundary}\n}}\n'.encode()
    foam_file(path, f"vol{kind.title()}Field", body, binary, compressed)


def foam_mesh(folder, mesh, neighbours=None, binary=False, compressed=False):
    """`neighbours` gives the processor beyond a side. Returns the cell centres."""
    points, cells = hexahedra(mesh)
    faces = {}
    for cell, nodes in enumerate(cells):
        for side, corners in enumerate(_FACES):
            faces.setdefault(frozenset(nodes[corners]), [side, nodes[corners]]).append(cell)
    inner = [face for face in faces.values() if len(face) == 4]
    ordered, patches = list(inner), ""
    for name in sorted(SIDES, key=(neighbours or {}).__contains__):
        own = [face for face in faces.values() if len(face) == 3 and SIDES[face[0]] == name]
        kind = "wall; inGroups 1(wall)" if name in ("front", "back") else "patch"
        if name in (neighbours or {}):
            patches += f"{name} {{ type patch; nFaces 0; startFace {len(ordered)}; }}\n"
            name, kind = "procBoundary", f"processor; neighbProcNo {neighbours[name]}"
        patches += f"{name} {{ type {kind}; nFaces {len(own)}; startFace {len(ordered)}; }}\n"
        ordered += own
    rows = "".join(f"4({' '.join(map(str, face[1]))})\n" for face in ordered)
    foam_file(folder / "points", "vectorField", foam_list(points, binary), binary, compressed)
    foam_file(folder / "faces", "faceList", f"{len(ordered)}\n(\n{rows})\n", compressed=compressed)
    for name, labels in (("owner", [face[2] for face in ordered]), ("neighbour", [face[3] for face in inner])):
        foam_file(folder / name, "labelList", foam_list(np.int32(labels), binary), binary, compressed)
    foam_file(folder / "boundary", "polyBoundaryMesh", f"{patches.count('{')}\n(\n{patches})\n")
    return points[cells].mean(axis=1)


def write_foam(case, mesh, times=TIMES, root="", region="", neighbours=None, **options):
    foam_file(case / "system/controlDict", "dictionary", "application icoFoam;\n")
    centres = foam_mesh(case / root / "constant" / region / "polyMesh", mesh, neighbours, **options)
    for time in times:
        for name, values in (("T", dye(centres, time)), ("p", centres[:, 0]), ("U", centres)):
            foam_field(case / root / f"{time:g}" / region / name, values, **options)
    return case


def ensight_file(path, records, encoding):
    """Records are lines of text or arrays; in a text file a row of an array is a line."""
    data = b""
    for record in records:
        if encoding == "text":
            rows = [[record]] if isinstance(record, str) else np.reshape(record, (len(record), -1)).tolist()
            spell = {str: "{}", int: "{:10d}", float: "{:12.5e}"}
            data += "".join("".join(spell[type(v)].format(v) for v in row) + "\n" for row in rows).encode()
        elif isinstance(record, str):
            data += record.encode().ljust(80, b"\0")
        else:
            order = ">" if encoding == "big" else "<"
            data += np.asarray(record).astype(f"{order}{np.asarray(record).dtype.kind}4").tobytes()
    path.write_bytes(data)


def write_ensight(folder, mesh, encoding="little", at="element", times=TIMES):
    """The cells as a part named fluid, and one face as a part named wall."""
    points, cells = hexahedra(mesh)
    parts = [("fluid", points, "hexa8", cells), ("wall", points[cells[0, :4]], "quad4", np.arange(4)[None])]
    records = ["C Binary"] * (encoding != "text") + ["a box", "", "node id assign", "element id given"]
    for number, (name, nodes, kind, elements) in enumerate(parts, 1):
        records += ["part", [number], name, "coordinates", [len(nodes)], *nodes.T]
        records += [kind, [len(elements)], np.arange(len(elements)) + 1, elements + 1]
    ensight_file(folder / "box.geo", records, encoding)
    for step, time in enumerate(times):
        records = ["dye"]
        for number, (_, nodes, kind, elements) in enumerate(parts, 1):
            section, sites = (kind, nodes[elements].mean(axis=1)) if at == "element" else ("coordinates", nodes)
            records += ["part", [number], section, dye(sites, time)]
        ensight_file(folder / f"dye.{5 * step + 10:03}", records, encoding)
    (folder / "box.case").write_text(
        f"FORMAT\ntype: ensight gold\n\nGEOMETRY\nmodel: box.geo\n\nVARIABLE\nscalar per {at}: 1 dye dye.***\n\nTIME\n"
        f"time set: 1\nnumber of steps: {len(times)}\nfilename start number: 10\nfilename increment: 5\n"
        "time values:\n" + "".join(f"{time}\n" for time in times)
    )
    return folder / "box.case"


def write_exodus(path, mesh, times=TIMES):
    """One block, and a side set named floor under its first cell."""
    points, cells = hexahedra(mesh)
    with netcdf_file(path, "w", version=2) as file:
        file.api_version = file.version = np.float32(5.1)
        file.floating_point_word_size, file.file_size, file.title = np.int32(8), np.int32(1), "dye"
        sizes = {"time_step": None, "len_string": 33, "len_name": 33, "num_dim": 3, "num_nodes": len(points)}
        sizes |= {"num_elem": len(cells), "num_el_in_blk1": len(cells), "num_nod_per_el1": 8}
        for name, size in (
            sizes | dict.fromkeys(["num_el_blk", "num_nod_var", "num_side_sets", "num_side_ss1"], 1)
        ).items():
            file.createDimension(name, size)

        def put(name, kind, axes, values):
            file.createVariable(name, kind, axes.split())[:] = values
            return file.variables[name]

        put("time_whole", "d", "time_step", times)
        put("vals_nod_var1", "d", "time_step num_nodes", [dye(points, time) for time in times])
        for axis, column in zip("xyz", points.T):
            put(f"coord{axis}", "d", "num_nodes", column)
        for kind, axis in (("eb", "num_el_blk"), ("ss", "num_side_sets")):
            put(f"{kind}_status", "i", axis, 1)
            put(f"{kind}_prop1", "i", axis, 1).name = "ID"
        put("connect1", "i", "num_el_in_blk1 num_nod_per_el1", cells + 1).elem_type = "HEX8"
        put("elem_ss1", "i", "num_side_ss1", 1)
        put("side_ss1", "i", "num_side_ss1", 5)
        put("ss_names", "c", "num_side_sets len_name", np.frombuffer(b"floor".ljust(33, b"\0"), "S1"))
        put("name_nod_var", "c", "num_nod_var len_name", np.frombuffer(b"dye".ljust(33, b"\0"), "S1"))
    return path
