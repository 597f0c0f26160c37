"""cudashim.activate() on the real PyTorch, and in a real Jupyter kernel."""

import subprocess
import sys

import pytest
from harness import REPOSITORY, mocks, package, prefix
from harness.mocks import CUSPARSE, FUNCTION, NVTX
from harness.python import IMPORT, add_package
from test_real_applications import TIME_LIMIT_S, USE_TORCH

ACTIVATE = "import cudashim; cudashim.activate()"
NOTEBOOK = """
import sys
from jupyter_client import KernelManager
manager = KernelManager(transport="ipc")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(60)
for cell in sys.argv[1:]:
    client.execute_interactive(cell, timeout=60)
manager.shutdown_kernel(now=True)
"""


@pytest.fixture
def site(machine):
    """With the package as a wheel has it."""
    folder = machine.work / "site-packages"
    subprocess.run(
        [sys.executable, REPOSITORY / "packaging/wheel/lay_out.py", prefix(), folder / "cudashim"], check=True
    )
    machine.env["PYTHONPATH"] = str(folder)
    return folder


@pytest.mark.usefixtures("site")
def test_pytorch_without_nvtoolsext(machine, environments):
    python = (machine.share(environments("torch")) / "bin/python", "-B", "-c")
    machine.run(*python, USE_TORCH, time_limit_s=TIME_LIMIT_S).fails_with(f"{NVTX}: cannot open")
    after = machine.run(*python, f"{ACTIVATE}; {USE_TORCH}", time_limit_s=TIME_LIMIT_S)
    assert after.ok().lines == ["2.1 3.0", "-2 -2"]


@pytest.mark.usefixtures("site")
def test_untouched_pytorch_gets_the_same_libraries(machine):
    def libraries(start):
        code = f"import ctypes, threading, subprocess; {start}; import torch; "
        code += "print(open('/proc/self/maps').read())"
        python = machine.share(package("torch")) / "bin/python"
        lines = machine.run(python, "-B", "-c", code, time_limit_s=TIME_LIMIT_S).ok().lines
        return {line.split("/")[-1]: line.split()[-1] for line in lines if ".so" in line}

    after = libraries(ACTIVATE)
    del after["libcudashim-follow.so"]
    assert after == libraries("pass")


def test_a_notebook_fails_shows_the_report_and_is_cured(machine, site):
    add_package(machine, site, FUNCTION[CUSPARSE], mocks.mock(CUSPARSE))
    real = mocks.install(machine, "/usr/local/cuda-12.4/lib64", mocks.mock(CUSPARSE))
    cells = (IMPORT, "import cudashim; cudashim.doctor()", ACTIVATE, f"{IMPORT}; print('cured=yes')")
    python = machine.share(package("launchers")) / "bin/python"
    result = machine.run(python, "-B", "-c", NOTEBOOK, *cells, time_limit_s=TIME_LIMIT_S).ok()
    assert f"{CUSPARSE}: cannot open shared object file" in result.stderr
    assert f"fits  {real}" in result.stdout
    assert "cured=yes" in result.stdout
