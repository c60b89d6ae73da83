"""An output is whole or not there, and no other file suffers."""

import resource
from itertools import count
from pathlib import Path

import pytest
from sample_meshes import MESHES, image, with_flow

from hfm_vtk import InputError
from hfm_vtk.files.writing import WRITERS, check_output, write_series


def write(path, steps, inputs=(), mesh=image):
    return write_series(path, range(steps), lambda k: with_flow(mesh(), k + steps), inputs)


def contents(folder):
    return {str(file.relative_to(folder)): file.is_file() and file.read_bytes() for file in folder.rglob("*")}


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize("earlier_steps", [0, 2])
def test_an_interrupt_leaves_all_as_it_was(tmp_path, extension, earlier_steps):
    def mesh_at(step):
        if step == 2:
            raise KeyboardInterrupt
        return image()

    if earlier_steps:
        write(tmp_path / f"flow{extension}", earlier_steps)
    before = contents(tmp_path)
    with pytest.raises(KeyboardInterrupt):
        write_series(tmp_path / f"flow{extension}", range(3), mesh_at)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("earlier_steps", [0, 3])
def test_an_interrupt_after_any_rename_is_undone(tmp_path, monkeypatch, earlier_steps):
    path, rename = tmp_path / "flow.pvd", Path.replace
    if earlier_steps:
        write(path, earlier_steps)
    before = contents(tmp_path)
    for last in range(3 + (earlier_steps + 1 if earlier_steps else 0)):

        def interrupted(source, target, done=count(), last=last):  # noqa: B008
            rename(source, target)
            if next(done) == last:
                raise KeyboardInterrupt

        monkeypatch.setattr(Path, "replace", interrupted)
        with pytest.raises(KeyboardInterrupt):
            write(path, 2)
        assert contents(tmp_path) == before


@pytest.mark.parametrize("extension", WRITERS)
def test_running_out_of_room_is_a_message(tmp_path, extension):
    write(tmp_path / f"flow{extension}", 2)
    before, limits = contents(tmp_path), resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(InputError, match=r"^Cannot write .*flow.*free space\.$"):
        try:
            resource.setrlimit(
                resource.RLIMIT_FSIZE, (1500 if extension not in (".vtkhdf", ".hdf") else 12000, limits[1])
            )
            write(tmp_path / f"flow{extension}", 3)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["flow.pvd", "flow.vtu", "flow.xdmf"])
@pytest.mark.parametrize(("earlier", "later"), [(4, 2), (3, 1), (1, 2)])
def test_nothing_stays_of_an_earlier_result(tmp_path, name, earlier, later):
    used, fresh = tmp_path / "used", tmp_path / "fresh"
    used.mkdir()
    fresh.mkdir()
    write(used / name, earlier, mesh=MESHES["nested"])
    assert write(used / name, later).read_bytes() == write(fresh / name, later).read_bytes()
    assert contents(used).keys() == contents(fresh).keys()


def test_pieces_are_known_without_their_index(tmp_path):
    write(tmp_path / "flow.pvd", 3).unlink()
    (tmp_path / "flow_steps" / "notes.txt").write_text("mine")
    write(tmp_path / "flow.pvd", 1)
    assert sorted(contents(tmp_path / "flow_steps")) == ["flow_0000.vti", "notes.txt"]


@pytest.mark.parametrize(
    ("name", "other"),
    [
        ("flow.pvd", "flow_steps/flow_0001.vti"),
        ("flow.pvd", "flow_steps"),
        ("flow.vtu", "flow_0001.vtu"),
        ("flow.vtu", "flow.vtu.series"),
        ("flow.xdmf", "flow.xdmf.h5"),
    ],
)
def test_a_side_file_never_replaces_a_users_file(tmp_path, name, other):
    (tmp_path / other).parent.mkdir(exist_ok=True)
    (tmp_path / other).write_text("mine")
    before = contents(tmp_path)
    for attempt in (lambda: check_output(tmp_path / name), lambda: write(tmp_path / name, 2)):
        with pytest.raises(InputError, match=Path(other).name):
            attempt()
    assert contents(tmp_path) == before


def test_a_separate_result_is_not_taken_for_a_stale_step(tmp_path):
    separate = write(tmp_path / "flow_0007.vtu", 1)
    write(tmp_path / "flow.vtu", 1)
    assert separate.exists()


@pytest.mark.parametrize(("name", "source"), [("flow.npz", "flow.npz"), ("flow.pvd", "flow_steps/flow_0002.vti")])
def test_no_input_is_overwritten_under_any_spelling(tmp_path, name, source):
    write(tmp_path / name, 3)
    (tmp_path / "link").symlink_to(tmp_path / source)
    with pytest.raises(InputError, match="overwrite the input"):
        write(tmp_path / name, 2, inputs=[tmp_path / "link"])


@pytest.mark.parametrize(
    ("name", "words"),
    [("flow.txt", r"\.pvd"), ("gone/flow.pvd", "no folder"), ("taken.csv", "is a folder"), ("a:b.xdmf", "colon")],
)
def test_a_bad_path_is_refused_beforehand(tmp_path, name, words):
    (tmp_path / "taken.csv").mkdir()
    with pytest.raises(InputError, match=words):
        check_output(tmp_path / name)


@pytest.mark.parametrize("times", [[], [1, 1], [float("nan")]])
def test_bad_times_are_refused(tmp_path, times):
    with pytest.raises(InputError, match="times"):
        write_series(tmp_path / "flow.pvd", times, lambda _: image())
