"""The reader of GPU code against NVIDIA's cuobjdump, and the rules against what a real GPU did."""

import re
import subprocess

import pytest
from harness import package
from harness.doctor import examine
from harness.gpus import give_gpus
from harness.kernel_matrix import ARCHITECTURE, DRIVER_VERSION, MATRIX, foretold

LIBRARIES = [
    ("torch", "lib/libtorch_cuda.so"),
    ("llama", "lib/libggml-cuda.so"),
    ("libraries-12.4", "lib/libcublas.so.12"),
    ("libraries-13.0", "lib/libcublas.so.13"),
    ("toolkit-10.2", "lib/libcurand.so.10"),
]


def read_by_cuobjdump(file):
    """The architectures, and the newest PTX version."""
    listing = subprocess.check_output([package("cuobjdump") / "bin/cuobjdump", file], text=True)
    entries = re.findall(
        r"Fatbin (elf|ptx) code:\n=+\narch = sm_(\w+)\ncode version = \[(\d+),(\d+)", listing
    )
    names = {f"{'sm' if kind == 'elf' else 'compute'}_{number}" for kind, number, _, _ in entries}
    return names, max((f"{major}.{minor}" for kind, _, major, minor in entries if kind == "ptx"), default="")


def read_by_doctor(report, file):
    (code,) = (code for code in report["gpu_code"] if file.samefile(code["path"]))
    return set(code["architectures"]), code["ptx_version"]


@pytest.mark.parametrize("build", MATRIX, ids=str)
def test_what_the_toolkits_build(machine, build):
    give_gpus(machine, DRIVER_VERSION, str(ARCHITECTURE))
    program = build.make(machine.work)
    report = examine(machine, program)
    assert build.outcome in foretold(report)
    assert read_by_doctor(report, program)[0] == set(build.targets.split())
    # cuobjdump leaves out the PTX that was linked.
    if "rdc" not in build.flag:
        assert read_by_doctor(report, program) == read_by_cuobjdump(program)


@pytest.mark.parametrize(("name", "path"), LIBRARIES)
def test_real_libraries(machine, name, path):
    file = machine.share(package(name)) / path
    assert read_by_doctor(examine(machine, file), file) == read_by_cuobjdump(file)


@pytest.mark.parametrize(
    ("name", "gpu", "driver", "kinds"),
    [
        ("torch", "sm_90", "580", []),
        ("field-torch", "sm_75,sm_80,sm_90,sm_100,sm_120", "580", []),
        ("field-jax", "sm_80,sm_90,sm_120", "580", []),
        ("field-cupy", "sm_80,sm_90,sm_120", "580", []),
        ("llama", "sm_90", "575", ["driver-too-old"]),
        ("llama", "sm_61", "580", ["gpu-dropped"]),
    ],
)
def test_real_environments(machine, name, gpu, driver, kinds):
    report = examine(
        machine, "--gpu", gpu, "--driver", driver, machine.share(package(name)), time_limit_s=120
    )
    assert report["gpu_code"]
    assert [problem["kind"] for problem in report["problems"]] == kinds
