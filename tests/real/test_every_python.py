"""A bundle loads the follower late into conda-forge's real Pythons, from the oldest to the newest."""

import pytest
from harness import package
from harness.bundles import TOOLKIT, bundle
from harness.doctor import examine
from harness.following import broken_program, through_ctypes
from harness.mocks import install
from harness.python import IMPORT
from harness.samples import CANNOT_OPEN, CUDART, MALLOC, answering, cudart, cudart_package


@pytest.mark.parametrize("version", [f"3.{minor}" for minor in range(6, 16)])
def test_imports_names_and_children_are_cured(machine, version):
    base, root = machine.share(package(f"python-{version}")), machine.work / "torch/venv"
    machine.run(base / "bin/python", "-B", "-m", "venv", "--without-pip", root).ok()
    real = install(machine, TOOLKIT, cudart())
    cudart_package(machine, root / f"lib/python{version}/site-packages")
    child = f"import subprocess; subprocess.check_call([{str(broken_program(machine)[0])!r}, {MALLOC!r}])"
    commands = [(root / "bin/python", "-B", "-c", code) for code in (IMPORT, through_ctypes(CUDART), child)]
    for command in commands:
        machine.run(*command).fails_with(CANNOT_OPEN)
    bundle(machine, root)
    assert [answering(machine.run(*command)) for command in commands] == [real] * 3
    assert examine(machine, root)["verdict"] == "healthy"
