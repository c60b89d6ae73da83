"""Small files of scanners, microscopes, high-speed cameras and solvers, laid out as their formats say."""

import struct

import h5py
import nibabel
import numpy as np
from pydicom import Dataset, uid


def write_nifti(path, volumes, affine=None, interval=250, unit="msec"):
    """From (time, k, j, i)."""
    image = nibabel.Nifti1Image(volumes.T, np.eye(4) if affine is None else affine)
    image.header["pixdim"][4], image.header["descrip"] = interval, "Doe^Jane"
    image.header.set_xyzt_units("mm", unit)
    nibabel.save(image, path)
    return path


def write_dicom(path, pixels, **tags):
    image = Dataset()
    image.set_pixel_data(pixels, "MONOCHROME2", 12)
    image.update({"SOPClassUID": uid.MRImageStorage, "PatientName": "Doe^Jane", "SeriesInstanceUID": "1.2", **tags})
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    image.save_as(path, enforce_file_format=True)
    return path


def packed(values, bits):
    return np.packbits(np.unpackbits(values.astype(">u2").view("u1").reshape(-1, 2), axis=1)[:, -bits:]).tobytes()


def write_cine(path, frames, times=None, bits=16, flipped=False):
    count, height, width = frames.shape
    setup = bytearray(10412)
    struct.pack_into("<2sH", setup, 140, b"ST", len(setup))
    struct.pack_into("<i4xI", setup, 760, flipped, 1000)
    struct.pack_into("<I", setup, 896, 12 if bits == 16 else bits)
    if times is not None:
        ticks = [(1_700_000_000 << 32) + round(time * 2**32) for time in times]
        setup += struct.pack(f"<IHH{count}Q", 8 + 8 * count, 1002, 0, *ticks)
    stored = [frame[::-1].astype("<u2").tobytes() if bits == 16 else packed(frame.ravel(), bits) for frame in frames]
    index = 84 + len(setup)
    starts = index + 8 * count + np.arange(count) * (8 + len(stored[0]))
    path.write_bytes(
        struct.pack("<2sHHH12x4I8x", b"CI", 44, 0, 1, count, 44, 84, index)
        + struct.pack("<IiiHHI20x", 40, width, height, 1, 16, {16: 0, 10: 256, 12: 1024}[bits])
        + setup
        + starts.astype("<i8").tobytes()
        + b"".join(struct.pack("<II", 8, len(frame)) + frame for frame in stored)
    )
    return path


def write_photron(path, frames, bits=16):
    """Every second frame of 500 a second."""
    count, height, width = frames.shape
    path.with_suffix(".mraw").write_bytes(packed(frames.ravel(), 12) if bits == 12 else frames.astype("<u2").tobytes())
    text = (
        f"#Camera Information Header\r\nRecord Rate(fps) : 500\r\nTotal Frame : {count}\r\nSave Step : 2\r\n"
        f"Image Width : {width}\r\nImage Height : {height}\r\nColor Bit : {bits}\r\nFile Format : MRaw\r\n"
    )
    xml = (
        f"CIHX\0\0<cih><imageFileInfo><fileFormat>Mraw</fileFormat></imageFileInfo><imageDataInfo><resolution>"
        f"<width>{width}</width><height>{height}</height></resolution><colorInfo><bit>{bits}</bit></colorInfo>"
        f"</imageDataInfo><frameInfo><totalFrame>{count}</totalFrame><skipFrame>2</skipFrame></frameInfo>"
        "<recordInfo><recordRate>500</recordRate></recordInfo></cih>"
    )
    path.write_bytes((xml if path.suffix == ".cihx" else text).encode())
    return path


def write_lif(path, volumes, steps, interval):
    """From (time, z, y, x), with `steps` along x, y and z."""
    data = np.ascontiguousarray(volumes, "<u2")
    axes = zip(range(1, 5), data.shape[::-1], (*steps, interval), data.strides[::-1])
    dimensions = "".join(
        f'<DimensionDescription DimID="{k}" NumberOfElements="{count}" Origin="0" Length="{step * (count - 1)}" '
        f'Unit="{"s" if k == 4 else "m"}" BitInc="0" BytesInc="{stride}"/>'
        for k, count, step, stride in axes
    )
    xml = (
        '<LMSDataContainerHeader Version="2"><Element Name="project"><Children><Element Name="run"><Data><Image>'
        '<ImageDescription><Channels><ChannelDescription DataType="0" ChannelTag="0" Resolution="16" Min="0" '
        f'Max="65535" Unit="" NameOfMeasuredQuantity="" LUTName="Gray" IsLUTInverted="0" '
        'BytesInc="0" BitInc="0"/></Channels><Dimensions>'
        f'{dimensions}</Dimensions></ImageDescription></Image></Data><Memory Size="{data.nbytes}" MemoryBlockID="M"/>'
        "</Element></Children></Element></LMSDataContainerHeader>"
    )
    head = struct.pack("<IIBI", 0x70, 2 * len(xml) + 5, 0x2A, len(xml)) + xml.encode("utf-16-le")
    path.write_bytes(head + struct.pack("<IIBQBI", 0x70, 16, 0x2A, data.nbytes, 0x2A, 1) + b"M\0" + data.tobytes())
    return path


def write_czi(path, volumes, steps, interval):
    def segment(name, content):
        return struct.pack("<16sqq", name, len(content), len(content)) + content

    body, entries, (height, width) = bytearray(), [], volumes.shape[2:]
    for time, depth in np.ndindex(volumes.shape[:2]):
        axes = ((b"X", 0, width), (b"Y", 0, height), (b"Z", depth, 1), (b"C", 0, 1), (b"T", time, 1))
        entry = struct.pack("<2siqii6xi", b"DV", 1, 544 + len(body), 0, 0, len(axes))
        entries.append(entry + b"".join(struct.pack("<4siifi", *axis, 0, axis[2]) for axis in axes))
        pixels = volumes[time, depth].astype("<u2").tobytes()
        head = struct.pack("<iiq", 0, 0, len(pixels)) + entries[-1]
        body += segment(b"ZISRAWSUBBLOCK", head.ljust(256, b"\0") + pixels)
    distances = "".join(f'<Distance Id="{name}"><Value>{step}</Value></Distance>' for name, step in zip("XYZ", steps))
    xml = (
        f"<ImageDocument><Metadata><Scaling><Items>{distances}</Items></Scaling><Information><Image><Dimensions><T>"
        f"<Interval><TimeSpan><Value>{interval}</Value></TimeSpan></Interval></T>"
        "</Dimensions></Image></Information></Metadata></ImageDocument>"
    ).encode()
    directory = segment(b"ZISRAWDIRECTORY", struct.pack("<i124x", len(entries)) + b"".join(entries))
    head = struct.pack("<ii44xqq", 1, 0, 544 + len(body), 544 + len(body) + len(directory)).ljust(512, b"\0")
    metadata = segment(b"ZISRAWMETADATA", struct.pack("<i252x", len(xml)) + xml)
    path.write_bytes(segment(b"ZISRAWFILE", head) + body + directory + metadata)
    return path


def write_nek(folder, field, times, elements=(2, 2, 2), kind="<f4"):
    """`field(points, time)` as the first passive scalar, beside a pressure. The elements change order as time goes."""
    nodes = (3, 3, 3)[: len(elements)]
    within = np.indices(nodes).reshape(len(nodes), -1)[::-1] / 2
    places = np.array(list(np.ndindex(elements)))[:, :, None] + within
    points = np.pad(places, ((0, 0), (0, 3 - len(nodes)), (0, 0))).transpose(0, 2, 1)
    for step, time in enumerate(times):
        order, size = np.roll(np.arange(len(places)), step), " ".join(map(str, (*nodes, 1)[:3]))
        values = field(points[order].reshape(-1, 3), time)
        head = f"#std {kind[-1]} {size} {len(order)} {len(order)} {time:.9E} {step} 0 1 {'' if step else 'X'}PS01"
        parts = [np.array(6.54321, f"{kind[0]}f4"), (order + 1).astype(f"{kind[0]}i4")]
        parts += [own.astype(kind) for own in [*([] if step else [places[order]]), -values, values]]
        content = head.ljust(132).encode() + b"".join(own.tobytes() for own in parts)
        (folder / f"run0.f{step + 1:05d}").write_bytes(content)
    (folder / "run.nek5000").write_text(f"filetemplate: run%01d.f%05d\nfirsttimestep: 1\nnumtimesteps: {len(times)}\n")
    return folder / "run.nek5000"


def write_cgns(path, field, times, shape=(4, 5, 6)):
    """One structured zone with `shape` nodes along z, y and x."""

    def node(parent, name, label, data=None):
        group = parent.create_group(name, track_order=True)
        kind = "MT" if data is None else {"i": "I4", "f": f"R{data.itemsize}", "u": "C1"}[data.dtype.kind]
        for key, text, size in (("name", name, 33), ("label", label, 33), ("type", kind, 3)):
            group.attrs[key] = np.array(text, f"S{size}")
        group.attrs["flags"] = np.int32([1])
        if data is not None:
            group[" data"] = data.view("i1") if kind == "C1" else data
        return group

    def letters(text):
        return np.frombuffer(text.encode(), "u1")

    places, names = np.indices(shape)[::-1] * 1.0, [f"Solution{step}" for step in range(len(times))]
    with h5py.File(path, "w", track_order=True) as file:
        for key, text, size in (
            ("name", "HDF5 MotherNode", 33),
            ("label", "Root Node of HDF5 File", 33),
            ("type", "MT", 3),
        ):
            file.attrs[key] = np.array(text, f"S{size}")
        file[" format"] = letters("IEEE_LITTLE_32\0").view("i1")
        node(file, "CGNSLibraryVersion", "CGNSLibraryVersion_t", np.float32([3.4]))
        base = node(file, "Base", "CGNSBase_t", np.int32([3, 3]))
        clock = node(base, "Times", "BaseIterativeData_t", np.int32([len(times)]))
        node(clock, "TimeValues", "DataArray_t", np.array(times, float))
        zone = node(base, "Zone", "Zone_t", np.int32([shape[::-1], np.subtract(shape[::-1], 1), (0, 0, 0)]))
        node(zone, "ZoneType", "ZoneType_t", letters("Structured"))
        grid = node(zone, "GridCoordinates", "GridCoordinates_t")
        for axis, values in zip("XYZ", places):
            node(grid, f"Coordinate{axis}", "DataArray_t", values)
        for name, time in zip(names, times):
            values = field(places.reshape(3, -1).T, time).reshape(shape)
            node(node(zone, name, "FlowSolution_t"), "Dye", "DataArray_t", values)
        pointers = np.array([letters(name.ljust(32)) for name in names])
        node(node(zone, "Steps", "ZoneIterativeData_t"), "FlowSolutionPointers", "DataArray_t", pointers)
    return path


def write_fluent(folder, field, times, nx=5, ny=4):
    """A case of nx by ny squares in two zones, and a data file for each time."""
    nodes = 1 + np.arange((ny + 1) * (nx + 1)).reshape(ny + 1, nx + 1)
    cells = np.pad(1 + np.arange(ny * nx).reshape(ny, nx), 1)
    # Each face has its two nodes, and the cells to its left and right.
    across = np.stack([nodes[:, :-1], nodes[:, 1:], cells[1:, 1:-1], cells[:-1, 1:-1]], -1).reshape(-1, 4)
    upward = np.stack([nodes[:-1], nodes[1:], cells[1:-1, :-1], cells[1:-1, 1:]], -1).reshape(-1, 4)
    faces = np.array([face if face[2] else face[[1, 0, 3, 2]] for face in (*across, *upward)])

    def section(parent, name, data, last, first=1):
        own = parent.create_group(name) if data is None else parent.create_dataset(name, data=data)
        own.attrs.update(minId=[first], maxId=[last])
        own.parent.attrs["nSections"] = [len(own.parent)]
        return own

    def zones(kind, ends, **columns):
        group = mesh.create_group(f"{kind}s/zoneTopology")
        group.attrs["nZones"], mesh.attrs[f"{kind}Offset"], mesh.attrs[f"{kind}Count"] = [len(ends)], [0], ends[-1:]
        group.update(id=np.arange(len(ends)) + 1, minId=np.add([0, *ends[:-1]], 1), maxId=ends)
        group.update({name: [value] * len(ends) for name, value in {"dimension": 2, **columns}.items()})
        group["name"] = np.array([f"{kind}-1;{kind}-2;"[: 7 * len(ends)]], "S20")

    with h5py.File(folder / "run.cas.h5", "w") as file:
        file.create_group("settings")
        mesh = file.create_group("meshes/1")
        mesh.attrs["dimension"] = [2]
        zones("node", [nodes.size])
        zones("cell", [nx, nx * ny], cellType=3, childZoneId=0)
        zones("face", [len(faces)], zoneType=2, faceType=2, childZoneId=0, shadowZoneId=0, flags=0)
        section(mesh, "nodes/coords/1", np.indices(nodes.shape)[::-1].reshape(2, -1).T * 1.0, nodes.size)
        section(mesh, "faces/nodes/1", None, len(faces)).update(nnodes=[2] * len(faces), nodes=faces[:, :2].ravel())
        section(mesh, "faces/c0/1", faces[:, 2], len(faces))
        section(mesh, "faces/c1/1", faces[:, 3], len(faces))
    centres = np.pad(np.indices((ny, nx))[::-1].reshape(2, -1).T + 0.5, ((0, 0), (0, 1)))
    for step, time in enumerate(times):
        with h5py.File(folder / f"run-{step:04d}.dat.h5", "w") as file:
            file["settings/Data Variables"] = np.array([f"(37 ((time-step {step}) (flow-time {time})))"], "S")
            values = field(centres, time)
            section(file, "results/1/phase-1/cells/SV_UDS_0/1", values[:nx], nx)
            section(file, "results/1/phase-1/cells/SV_UDS_0/2", values[nx:], nx * ny, nx + 1)
    return folder / "run.cas.h5"
