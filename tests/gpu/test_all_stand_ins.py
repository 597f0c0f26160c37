"""The stand-ins for the rest of CUDA, with NVIDIA's libraries behind them and without."""

import re
import shutil
import sys
from pathlib import Path

import pytest
from gpu_host import TIME_LIMIT_S
from harness import elf, prefix
from harness.stand_ins import ANSWERS
from harness.ways import stand_in
from workloads import PROGRAMS, SIZE, affine, nvcc

LINKED = ("cublas", "cublasLt", "cufft", "curand", "cusolver", "nvrtc", "cupti", "nvidia-ml")


@pytest.fixture
def application(gpu):
    """It looks for its libraries in ../lib alone."""
    flags = ("--cudart=shared", f"-L{gpu.toolkit_libraries}/stubs", *(f"-l{name}" for name in LINKED))
    return nvcc(
        "all_libraries.cu", f"-DSIZE={SIZE}", *flags, "-Xlinker=--disable-new-dtags,-rpath,$ORIGIN/../lib"
    )


def install(machine, application):
    (machine.work / "app/bin").mkdir(parents=True)
    return Path(shutil.copy(application, machine.work / "app/bin"))


def cudashim(machine, *arguments, env=None):
    return machine.run(prefix() / "bin/cudashim", *arguments, env=env, time_limit_s=TIME_LIMIT_S)


def bound_by_stand_ins(result):
    return set(re.findall(r"(?m)^cudashim: lib([\w-]+)\.so[\d.]+: .*: fit$", result.stderr))


def real_output(host, gpu, application):
    result = host.run(
        application, env={"LD_LIBRARY_PATH": f"{gpu.toolkit_libraries}:{gpu.driver.parent}"}
    ).ok()
    assert [float(value) for value in result["result"].split()] == affine()
    assert (result["device"], result["launches"], result["cupti"]) == ("GPU", "1", "2")
    return result.stdout


def test_a_vendors_folder_gives_the_same_results_on_the_gpu(host, gpu, application):
    app = install(host, application)
    assert cudashim(host, "bundle", "--stand-ins-only", app.parents[1]).ok().lines[-1] == str(app)
    for file in (app.parents[1] / "lib").iterdir():
        assert file.read_bytes() == stand_in(file.name).read_bytes()
    result = host.run(app, env={"CUDASHIM_DEBUG": "1"}).ok()
    assert result.stdout == real_output(host, gpu, application)
    assert bound_by_stand_ins(result) >= {*LINKED, "cudart"}
    assert host.run(app).ok().stderr == ""


@pytest.fixture
def only_a_driver(container, gpu):
    container.unshare(gpu.toolkit)
    container.register(container.driver_directory)
    return container


def test_that_folder_works_on_the_cpu_with_a_driver_and_no_toolkit(only_a_driver, application):
    app = install(only_a_driver, application)
    only_a_driver.run(app).fails_with("cannot open shared object file")
    cudashim(only_a_driver, "bundle", "--stand-ins-only", app.parents[1]).ok()
    result = only_a_driver.run(app).ok()
    assert result.lines == ["device=CPU"]
    assert re.fullmatch(r"cudashim: no real libcudart.*\n", result.stderr)


@pytest.mark.parametrize(("gone", "kept"), [("cublas", ["cudart"]), ("cublasLt", ["cudart", "cublas"])])
def test_the_call_of_an_absent_library_ends_the_process_or_returns_its_code(
    only_a_driver, gpu, application, gone, kept
):
    machine = only_a_driver
    app = install(machine, application)
    gone, *kept = (f"lib{name}.so.{gpu.cuda_major}" for name in (gone, *kept))
    for name in kept:
        machine.put(f"/opt/cuda/lib64/{name}", gpu.toolkit_libraries / name)
    result = cudashim(machine, "run", app)
    (line,) = result.stderr.splitlines()
    assert result.status == 127 and gone in line, result
    result = cudashim(machine, "run", "--gpu-optional", app)
    assert (result.status, result["device"]) == (1, "GPU"), result
    complaint, failure = result.stderr.splitlines()
    assert complaint.startswith(f"cudashim: no real {gone} was found")
    assert re.fullmatch(r"cublas.*: status \d+", failure)


def test_pytorch_gives_the_same_results_through_them(host):
    torch = pytest.importorskip("torch")
    needed = elf.dynamic_entries(Path(torch.__file__).with_name("lib") / "libtorch_cuda.so", "NEEDED")
    preload = " ".join(str(stand_in(name)) for name in needed if name in ANSWERS)
    command = (sys.executable, PROGRAMS / "torch_libraries.py")
    real = host.run(*command).ok()
    ours = host.run(*command, env={"LD_PRELOAD": preload, "CUDASHIM_DEBUG": "1"}).ok()
    assert [ours[key] for key in ("cudnn", "nccl", "cusparseLt")] == [
        real[key] for key in ("cudnn", "nccl", "cusparseLt")
    ]
    assert bound_by_stand_ins(ours) >= {"cudart", "cudnn", "nccl", "cusparseLt"}


def test_the_video_libraries_and_cufile(host, gpu):
    names = ("libnvcuvid.so.1", "libnvidia-encode.so.1", "libcufile.so.0")
    files = [gpu.driver.with_name(names[0]), gpu.driver.with_name(names[1]), gpu.toolkit_libraries / names[2]]
    if not all(file.exists() for file in files):
        pytest.skip(f"this machine lacks one of {files}")
    command = (sys.executable, PROGRAMS / "small_libraries.py")
    real = host.run(*command, *files).ok()
    assert [line.partition("=")[2][:2] for line in real.lines] == 3 * ["0 "]
    ours = host.run(*command, *map(stand_in, names), env={"CUDASHIM_DEBUG": "1"}).ok()
    assert ours.stdout == real.stdout
    assert bound_by_stand_ins(ours) >= {"nvcuvid", "nvidia-encode", "cufile"}


@pytest.mark.parametrize("soname", ["libnvidia-ml.so.1", "libnvcuvid.so.1", "libnvidia-encode.so.1"])
def test_the_drivers_other_libraries_export_nothing_more(gpu, soname):
    if not gpu.driver.with_name(soname).exists():
        pytest.skip(f"the driver came without {soname}")
    names = {name for name in elf.exports(gpu.driver.with_name(soname)) if not name.startswith("NvTool")}
    assert names and names - set(elf.exports(stand_in(soname))) == set()
