"""The follower gets past what stands between a user and a program: wrappers, images and C libraries."""

import os
import shutil
from pathlib import Path

import pytest
from harness import mocks, prefix, program
from harness.bundles import TOOLKIT
from harness.following import broken_plug_in, broken_program, follower, host, script
from harness.mocks import install
from harness.samples import CANNOT_OPEN, CUDART, MALLOC, answering, caller, cudart, leaf, opener

SYSTEM = Path("/usr/lib/x86_64-linux-gnu")
NOBODY = 65534


def assert_cured(machine, real, *command, **options):
    machine.run(*command, **options).fails_with(CANNOT_OPEN)
    assert answering(machine.cudashim("run", *command, **options)) == real


def test_a_program_behind_an_app_image(machine):
    """Its runtime is linked statically, bears a mark in its header, and starts what it has unpacked."""
    real = install(machine, TOOLKIT, cudart())
    runtime = program("starts_sibling.c", '-DSIBLING="AppRun"', "-static")
    image = machine.put(machine.work / "app/tool.AppImage", mocks.patched(runtime, 8, b"AI\2"))
    os.chmod(image, 0o755)
    script(machine, f'exec {broken_program(machine)[0]} "$@"', name="app/AppRun")
    assert_cured(machine, real, image, MALLOC)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change the user")
@pytest.mark.parametrize("needed", ["at the start", "by a plug-in"])
def test_a_program_behind_debians_gosu(machine, needed):
    machine.put("/etc/passwd", "root:x:0:0::/root:/bin/sh\n")
    machine.put("/opt/app/plug.so", caller("libplug.so", MALLOC, cudart()))
    app, real = broken_program(machine)
    command = (machine.put("/opt/app/app", app), MALLOC)
    if needed == "by a plug-in":
        command = (machine.put("/opt/app/host", program("client.c")), "open:/opt/app/plug.so", "work")
    shutil.copytree(prefix(), machine.outside("/opt/shim"), symlinks=True)
    # As in an image's entry point: root has a home that nobody else can enter.
    line = ("sh", "-c", 'exec /usr/sbin/gosu "$@"', "sh", f"{NOBODY}:{NOBODY}", *command)
    machine.home.chmod(0o700)
    machine.run(*line, user=0).fails_with(CANNOT_OPEN)
    assert answering(machine.run("/opt/shim/bin/cudashim", "run", *line, user=0)) == real


def test_a_program_with_a_glibc_of_its_own(machine):
    plug_in, real = broken_plug_in(machine)
    for name in ("ld-linux-x86-64.so.2", "libc.so.6"):
        machine.put(f"/opt/glibc/lib/{name}", (SYSTEM / name).resolve())
    app = host(machine, "-Wl,--dynamic-linker=/opt/glibc/lib/ld-linux-x86-64.so.2,-rpath,/opt/glibc/lib")
    assert_cured(machine, real, app, f"open:{plug_in}", "work")
    assert_cured(machine, real, script(machine, f"{app} open:{plug_in} work"))


@pytest.mark.parametrize("launcher", ["sbatch", "srun", "mpirun"])
def test_a_launcher_that_carries_its_environment_elsewhere_gets_the_follower(machine, launcher):
    path = machine.put(f"/opt/cluster/{launcher}", program("client.c"))
    assert f"LD_PRELOAD={follower()}" in machine.cudashim("run", path, "environment").ok().every("variable")


def test_a_long_library_path_changes_nothing(machine):
    app, real = broken_program(machine)
    machine.env["LD_LIBRARY_PATH"] = ":".join(f"/opt/modules/package-{number}/lib" for number in range(3000))
    assert_cured(machine, real, script(machine, f"{app} {MALLOC}; exit $?"))


def test_what_a_deeply_bound_library_opens(machine):
    real = install(machine, TOOLKIT, cudart())
    plug_in = install(machine, "/opt/app", opener("libplug.so", "work", CUDART, MALLOC))
    command = (host(machine), f"open-deep:{plug_in}", "work")
    assert machine.run(*command).ok()["from"] == ""
    assert answering(machine.cudashim("run", *command)) == real


@pytest.mark.parametrize("name", ["libcudnn_extra.so.9", "libcudnn_extra.so"])
@pytest.mark.parametrize("place", ["/usr/lib", TOOLKIT])
def test_a_part_of_cudnn_never_gets_another_installations_part(machine, place, name):
    """Its own installation has no such part, and does without."""
    part = opener("libcudnn_graph.so.9", "cudnnPart", name)
    own = opener("libcudnn.so.9", "cudnnCreate", part.name, "cudnnPart")
    for file in (part, own):
        install(machine, "/opt/wheel", file)
    for file in (leaf("libcudnn.so.9"), leaf("libcudnn_extra.so.9")):
        install(machine, place, file)
    result = machine.cudashim("run", host(machine), "open:/opt/wheel/libcudnn.so.9", "cudnnCreate").ok()
    assert (result["cudnnCreate"], result["from"]) == ("221", "")
