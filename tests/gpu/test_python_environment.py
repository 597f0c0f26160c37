"""doctor and run on the environment that runs these tests, with its PyTorch, JAX and CuPy."""

import json
import signal
import sys
import sysconfig
from pathlib import Path

import pytest
from gpu_host import TIME_LIMIT_S
from harness import mocks, prefix
from workloads import TORCH_NO_DRIVER, Workload, affine, product, soname

SITE = Path(sysconfig.get_path("platlib"))
TORCH = Workload("torch_product.py", product, TORCH_NO_DRIVER, modules=("torch",))
CUDNN = Workload("torch_convolution.py", affine, TORCH_NO_DRIVER, modules=("torch",))
FRAMEWORKS = (
    TORCH,
    CUDNN,
    Workload("jax_product.py", product, "Unknown backend", modules=("jax",)),
    Workload("cupy_product.py", product, "cudaErrorInsufficientDriver", modules=("cupy",)),
)
PRINT_ENVIRONMENT = "import os; print(sorted(os.environ.items()))"


def cudashim(machine, *arguments, env=None):
    return machine.run(prefix() / "bin/cudashim", *arguments, env=env, time_limit_s=TIME_LIMIT_S)


@pytest.fixture(params=["host", "only-a-driver"])
def healthy(request, gpu):
    """The second is what most users of wheels have: the loader knows no toolkit."""
    if request.param == "host":
        return request.getfixturevalue("host")
    container = request.getfixturevalue("container")
    container.register(container.driver_directory)
    # JAX takes its compiler from there.
    if gpu.toolkit != Path("/usr/local/cuda"):
        container.symlink("/usr/local/cuda", gpu.toolkit)
    return container


@pytest.mark.parametrize("path", [sys.prefix, sys.executable], ids=["folder", "interpreter"])
def test_untouched_the_report_is_clean(healthy, path):
    TORCH.command()  # Skips where there is no PyTorch.
    result = cudashim(healthy, "doctor", "--json", path)
    report = json.loads(result.stdout)
    assert (result.status, report["verdict"]) == (0, "healthy"), (report["problems"], report["unknown"])
    assert any(Path(library["path"]).is_relative_to(SITE) for library in report["libraries"])


def test_untouched_run_changes_no_variable(healthy):
    command = (sys.executable, "-c", PRINT_ENVIRONMENT)
    assert cudashim(healthy, "run", *command).ok().stdout == healthy.run(*command).ok().stdout


@pytest.mark.parametrize("workload", FRAMEWORKS, ids=str)
def test_untouched_results_are_right(healthy, workload):
    workload.check(healthy.run(*workload.command(), time_limit_s=TIME_LIMIT_S))
    workload.check(cudashim(healthy, "run", *workload.command()))


def first_on_the_path(host, name, content):
    file = host.work / "in the way" / name
    file.parent.mkdir()
    file.write_bytes(content)
    return file, {
        "LD_LIBRARY_PATH": ":".join(filter(None, [str(file.parent), host.env.get("LD_LIBRARY_PATH")]))
    }


def check_named_and_cured(host, workload, file, env, reason):
    result = cudashim(host, "doctor", "--json", sys.executable, env=env)
    problems = json.loads(result.stdout)["problems"]
    assert (result.status, [problem["library"] for problem in problems]) == (1, [file.name]), result
    assert str(file) in problems[0]["detail"]
    assert reason in problems[0]["detail"]
    assert problems[0]["fix"].startswith("cudashim run ")
    workload.check(cudashim(host, "run", *workload.command(), env=env))


def test_an_empty_driver(host):
    file, env = first_on_the_path(host, mocks.DRIVER, b"")
    host.run(*TORCH.command(), env=env).fails_with(TORCH_NO_DRIVER)
    check_named_and_cured(host, TORCH, file, env, "an empty file")


def test_a_truncated_driver(host, gpu):
    file, env = first_on_the_path(host, mocks.DRIVER, gpu.driver.read_bytes()[: 1 << 16])
    assert host.run(*TORCH.command(), env=env).status == -signal.SIGBUS
    check_named_and_cured(host, TORCH, file, env, "truncated")


def test_the_toolkits_stub_as_the_driver(host, gpu):
    stub = gpu.toolkit_libraries / "stubs/libcuda.so"
    file, env = first_on_the_path(host, mocks.DRIVER, stub.read_bytes())
    host.run(*TORCH.command(), env=env).fails_with("Error 34")
    check_named_and_cured(host, TORCH, file, env, "stub")


def driver_version(file):
    return [int(part) for part in file.resolve().name.removeprefix("libcuda.so.").split(".")]


def test_an_older_driver(host, gpu):
    compat = gpu.toolkit / "compat" / mocks.DRIVER
    if not compat.exists() or driver_version(compat) >= driver_version(gpu.driver):
        pytest.skip(f"there is no {compat} that is older than the machine's driver")
    env = {"LD_LIBRARY_PATH": f"{compat.parent}:{gpu.driver.parent}"}
    host.run(*TORCH.command(), env=env).fails_with("Error 803")
    check_named_and_cured(host, TORCH, compat, env, ".".join(compat.resolve().name.split(".")[2:]))


def test_an_nvjitlink_that_lacks_names(host):
    """PyTorch opens its wheel's copy by path, so only one that is loaded already gets in its way."""
    file = mocks.mock(soname("nvJitLink"), functions=("nvJitLinkVersion",))
    env = {"LD_PRELOAD": str(file)}
    host.run(*TORCH.command(), env=env).fails_with("undefined symbol: __nvJitLink")
    check_named_and_cured(host, TORCH, file, env, "__nvJitLink")


@pytest.mark.parametrize("part", ["graph", "engines_precompiled"])
def test_a_truncated_part_of_cudnn(host, part):
    real = next(SITE.glob(f"nvidia/cudnn/lib/libcudnn_{part}.so.*"), None)
    if not real:
        pytest.skip(f"{SITE} has no wheel of cuDNN 9 or later")
    with real.open("rb") as content:
        file, env = first_on_the_path(host, real.name, content.read(1 << 16))
    assert host.run(*CUDNN.command(), env=env).status == -signal.SIGBUS
    check_named_and_cured(host, CUDNN, file, env, file.name)
