"""What is particular to aarch64."""

import json
import os
import subprocess

import pytest
from harness import mocks
from harness.mocks import CUSPARSE, DRIVER, FUNCTION, NVTX
from harness.ways import FOLLOWER

LAYOUTS = [
    (DRIVER, "/usr/lib/aarch64-linux-gnu/tegra"),
    (DRIVER, "/usr/lib/aarch64-linux-gnu/nvidia"),
    (DRIVER, "/opt/nvidia/l4t-gpu-libs/nvgpu"),
    (CUSPARSE, "/usr/local/cuda-12.6/targets/aarch64-linux/lib"),
    (CUSPARSE, "/usr/local/cuda-12.6/targets/sbsa-linux/lib"),
    (CUSPARSE, "/opt/nvidia/hpc_sdk/Linux_aarch64/24.5/math_libs/12.4/lib64"),
]


@pytest.mark.parametrize(("soname", "directory"), LAYOUTS)
def test_jetson_and_sbsa_layouts(arm, soname, directory):
    app = arm.put("app", arm.client(arm.mock(soname), FUNCTION[soname]))
    real = mocks.install(arm.machine, directory, arm.mock(soname))
    arm.run(app).fails_with("cannot open shared object file")
    assert arm.cudashim("which", soname).ok().lines == [real]
    assert [
        each["kind"] for each in json.loads(arm.cudashim("doctor", "--json", app).stdout)["problems"]
    ] == ["off-path"]
    # Only the emulator can start an aarch64 program here, so the shell carries the fix to it.
    script = arm.cudashim("env", app).ok().stdout + 'exec "$@"'
    assert (
        arm.machine.run("sh", "-c", script, "sh", *arm.emulator, app, FUNCTION[soname]).ok()["from"] == real
    )
    arm.put("app", arm.stand_in(soname))
    assert arm.run(app, FUNCTION[soname]).ok()["from"] == real


def test_run_and_bundle(arm):
    real = mocks.install(arm.machine, LAYOUTS[0][1], arm.mock(DRIVER))
    assert arm.cudashim("run", "sh", "-c", "exit 7").status == 7
    app = arm.put("app", arm.client(arm.mock(DRIVER), "cuInit"))
    assert arm.run(arm.cudashim("bundle", app).ok().lines[-1], "cuInit").ok()["from"] == real


def test_a_library_for_x86_64_is_passed_over(arm):
    mocks.install(arm.machine, "/usr/local/nvidia/lib64", mocks.driver())
    arm.cudashim("which", "cuda").fails_with("built for another architecture")


def test_the_static_archive(arm):
    real = mocks.install(arm.machine, LAYOUTS[0][1], arm.mock(DRIVER))
    app = arm.put("app", arm.client(arm.tree / "lib/cudashim/static/libcuda.a", "cuInit"))
    assert arm.run(app, "cuInit").ok()["from"] == real


def instructions_of_one_call(arm, app):
    log = arm.work / "instructions"
    env = {"QEMU_SINGLESTEP": "1", "QEMU_LOG": "exec,nochain", "QEMU_LOG_FILENAME": log}
    arm.run(app, env=env).ok()
    with log.open() as lines:
        marks = [number for number, line in enumerate(lines) if line.endswith(" mark\n")]
    log.unlink()
    return marks[-1] - marks[0]


def test_a_bound_call_adds_three_instructions(arm):
    real = arm.mock(DRIVER)
    app = arm.put("app", arm.program("one_bound_call.c", real), real)
    direct = instructions_of_one_call(arm, app)
    arm.put("app", arm.stand_in(DRIVER))
    mocks.install(arm.machine, LAYOUTS[0][1], real)
    assert instructions_of_one_call(arm, app) - direct == 3


@pytest.mark.parametrize("soname", [*FUNCTION, NVTX])
def test_each_export_starts_with_a_landing_pad(arm, soname):
    def output(tool, *options):
        command = [f"aarch64-linux-gnu-{tool}", *options, arm.stand_in(soname)]
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()

    code = dict(
        line.strip().split(":\t") for line in output("objdump", "-d", "--no-show-raw-insn") if ":\t" in line
    )
    starts = [line.split()[0].lstrip("0") for line in output("nm", "-D", "--defined-only") if " T " in line]
    assert len(starts) >= 64
    assert {code[start].strip() for start in starts} <= {"bti\tc", "paciasp"}


@pytest.mark.parametrize("name", [CUSPARSE, "libcusparse.so", "libown.so"])
def test_the_follower_cures_an_opening(arm, name):
    """Only the emulator can start an aarch64 program here, so starts cannot be followed."""
    real = mocks.install(arm.machine, LAYOUTS[3][1], arm.mock(CUSPARSE))
    arm.machine.symlink("/opt/own/libown.so", real)
    app = arm.put("app", arm.program("client.c", "-Wl,-rpath,/opt/own"))
    steps = (f"open:{name}", FUNCTION[CUSPARSE])
    assert (arm.run(app, *steps).status == 0) == (name == "libown.so")
    preload = f"LD_PRELOAD={arm.stand_in(DRIVER).with_name(FOLLOWER)}"
    assert arm.machine.run(*arm.emulator, "-E", preload, app, *steps).ok()["from"] == real


@pytest.mark.parametrize("is_there", [True, False])
def test_a_watched_opening_keeps_its_caller_and_is_recorded(arm, is_there):
    real = arm.put("own" if is_there else "other", arm.mock(CUSPARSE))
    app = arm.put("app", arm.program("client.c", "-Wl,-rpath,$ORIGIN/../own"))
    steps = (f"open:{CUSPARSE}", FUNCTION[CUSPARSE])
    plain = arm.run(app, *steps)
    assert (plain.status == 0) == is_there
    # The command can start only the emulator, which it does not follow. So that script sets the variables.
    options = "CUDASHIM_FOLLOW=w:/proc/$PPID/fd/$(cd /proc/$PPID/fd; find . -lname '*memfd*' -printf %f)"
    preload = f"LD_PRELOAD={arm.stand_in(DRIVER).with_name(FOLLOWER)}"
    line = f'exec {" ".join(arm.emulator)} -E {preload} -E {options} "$@"'
    result = arm.cudashim("doctor", "--json", "--run", "--", "sh", "-c", line, "sh", app, *steps)
    report = json.loads(result.stdout)
    assert plain.stdout in result.stderr and plain.stderr in result.stderr
    if is_there:
        assert [os.path.realpath(each["path"]) for each in report["libraries"]] == [str(real)]
    else:
        assert [problem["library"] for problem in report["problems"]] == [CUSPARSE]


def test_the_follower_loaded_late(arm):
    real = mocks.install(arm.machine, LAYOUTS[0][1], arm.mock(DRIVER))
    app = arm.put("app", arm.program("client.c"))
    arm.run(app, f"open:{DRIVER}").fails_with("cannot open shared object file")
    assert arm.run(app, f"open:{arm.stand_in(FOLLOWER)}", f"open:{DRIVER}", "cuInit").ok()["from"] == real
