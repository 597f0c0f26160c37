"""`bundle --stand-ins-only`: one folder for machines with NVIDIA's libraries and without."""

import pytest
from harness import REPOSITORY, mocks
from harness.bundles import TOOLKIT, added_files, link_program, ship, snapshot
from harness.fixtures import library, rpath, runpath
from harness.mocks import CUBLAS, DRIVER, NVTX
from harness.ways import stand_in

CREATE = "cublasCreate_v2"
LIGHT = "libcublasLt.so.12"
LICENCE = "cudashim-LICENSE.txt"
BESIDE = rpath("$ORIGIN/../lib")


def install_cublas(machine, directory=TOOLKIT):
    mocks.install(machine, directory, mocks.mock(LIGHT))
    return mocks.install(machine, directory, mocks.mock(CUBLAS, mocks.mock(LIGHT), runpath("$ORIGIN")))


def application(machine, *flags):
    root = machine.work / "app"
    link_program(machine, root / "bin/app", mocks.listing(CREATE), mocks.mock(CUBLAS), *flags)
    return root


def vendor(machine, root, *options):
    return machine.cudashim("bundle", "--stand-ins-only", *options, root)


@pytest.mark.parametrize("place", [None, TOOLKIT, "/usr/lib"], ids=["none", "off the path", "on it"])
def test_the_folder_is_the_same_wherever_it_was_made_and_serves_both_machines(machine, place):
    if place:
        install_cublas(machine, place)
        mocks.install(machine, place, mocks.driver())
    root = application(machine, mocks.driver(), BESIDE)
    before = snapshot(root)
    made = vendor(machine, root).ok()
    assert (made.lines[-1], made.stderr) == (str(root / "bin/app"), "")
    assert added_files(root, before) == {f"lib/{CUBLAS}", f"lib/{DRIVER}", LICENCE}
    assert (root / "lib" / CUBLAS).read_bytes() == stand_in(CUBLAS).read_bytes()
    assert (root / LICENCE).read_text().endswith((REPOSITORY / "LICENSE").read_text())
    assert vendor(machine, root).ok().lines[0] == "nothing to add"

    other, moved = ship(machine, root)
    assert other.run(moved / "bin/app").ok().stderr == ""
    assert other.run(moved / "bin/app", CREATE).ok()[CREATE] == "1"
    real = install_cublas(other, "/opt/cuda/lib64")
    assert other.run(moved / "bin/app", CREATE).ok()["from"] == real


@pytest.mark.parametrize("flags", [(), (rpath(TOOLKIT),)], ids=["no run path", "the builder's toolkit"])
def test_with_no_place_in_the_folder_it_gets_a_launcher(machine, flags):
    real = install_cublas(machine)
    root = application(machine, *flags)
    start = vendor(machine, root).ok().lines[-1]
    assert start == f"{root}/bin/app-cudashim"
    assert machine.run(start, CREATE).ok()["from"] == real
    other, moved = ship(machine, root)
    assert other.run(moved / "bin/app-cudashim", CREATE).ok()[CREATE] == "1"


def test_the_copies_of_an_earlier_bundle_go_and_undoing_leaves_nothing(machine):
    install_cublas(machine)
    root = application(machine, BESIDE)
    before = snapshot(root)
    machine.cudashim("bundle", root).ok()
    assert added_files(root, before) == {f"lib/{CUBLAS}", f"lib/{LIGHT}"}
    vendor(machine, root).ok()
    assert added_files(root, before) == {f"lib/{CUBLAS}", f"lib/{DRIVER}", LICENCE}
    assert (root / "lib" / CUBLAS).read_bytes() == stand_in(CUBLAS).read_bytes()
    machine.cudashim("bundle", "--undo", root).ok()
    assert snapshot(root) == before


def test_what_the_vendor_ships_itself_is_used(machine):
    root = application(machine, BESIDE)
    install_cublas(machine, root / "lib")
    before = snapshot(root)
    vendor(machine, root).ok()
    assert added_files(root, before) == {f"lib/{DRIVER}", LICENCE}


def test_nvtxs_notice_goes_with_its_code(machine):
    root = application(machine, mocks.mock(NVTX, functions=("nvtxMarkA",)), BESIDE)
    vendor(machine, root).ok()
    assert "NVIDIA Corporation".lower() in (root / LICENCE).read_text().partition("their notice")[2].lower()


def test_a_library_with_no_stand_in_is_named_and_not_copied(machine):
    images = mocks.mock("libnppc.so.12", functions=("nppGetLibVersion",))
    mocks.install(machine, "/usr/lib", images)
    root = application(machine, images, BESIDE)
    vendor(machine, root).fails_with("libnppc.so.12, which app needs, has no stand-in")
    assert not (root / "lib/libnppc.so.12").exists()


def test_a_plug_in_gets_stand_ins_too(machine):
    install_cublas(machine)
    root = machine.work / "app"
    app = link_program(machine, root / "bin/app", BESIDE)
    plug_in = mocks.install(machine, root / "lib", library("mock.c", "libgpu.so", mocks.mock(CUBLAS), BESIDE))
    machine.run(app, f"open:{plug_in}").fails_with(CUBLAS)
    assert vendor(machine, root).ok().stderr == ""
    machine.run(app, f"open:{plug_in}").ok()


def test_a_plain_bundle_names_all_that_is_only_stood_in_for_at_once(machine):
    root = application(machine, mocks.mock("libcudnn.so.9"), BESIDE)
    result = machine.cudashim("bundle", root).fails_with(
        "are not installed. The program starts, but cannot use them"
    )
    (line,) = result.stderr.splitlines()
    assert CUBLAS in line and "libcudnn.so.9" in line and "--stand-ins-only" in line
