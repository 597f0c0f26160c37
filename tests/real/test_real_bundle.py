"""Released builds of llama.cpp and PyTorch, bundled, on machines with no cudashim."""

import shutil

from harness import package, prefix
from harness.bundles import bundle, ship
from harness.mocks import DRIVER, NVTX, install

TIME_LIMIT_S = 180


def test_llama_cpp_starts_elsewhere_with_no_driver_and_finds_wsls(machine, environments):
    root = environments("llama").rename(machine.work / "llama")
    app = root / "bin/llama-cli"
    machine.run(app, "--version").fails_with(f"{DRIVER}: cannot open shared object file")
    assert machine.cudashim("bundle", "--gpu-optional", app).ok().lines[-1] == str(app)
    other, moved = ship(machine, root)
    try:
        command = (moved / "bin/llama-cli", "--version")
        assert "no CUDA-capable device" in other.run(*command, time_limit_s=TIME_LIMIT_S).ok().stderr
        other.wsl()
        install(other, "/usr/lib/wsl/lib", package("driver-595") / "cuda-compat" / DRIVER)
        traced = other.run(*command, env={"LD_DEBUG": "libs"}, time_limit_s=TIME_LIMIT_S).ok()
        assert f"calling init: /usr/lib/wsl/lib/{DRIVER}" in traced.stderr
    finally:
        other.remove_large_files()
        shutil.rmtree(moved)


def test_plain_python_imports_pytorch_without_nvidias_nvtoolsext(machine, environments):
    root = machine.share(environments("torch"))
    code = "import torch; print(torch.ones(3).sum().item(), torch.cuda.nvtx.range_push('step'))"
    command = (root / "bin/python", "-B", "-c", code)
    missing = f"{NVTX}: cannot open shared object file"
    machine.run(*command, time_limit_s=TIME_LIMIT_S).fails_with(missing)
    assert bundle(machine, root) == root / "bin/python"
    machine.cudashim("doctor", root).ok()
    machine.unshare(prefix())
    assert machine.run(*command, time_limit_s=TIME_LIMIT_S).ok().lines == ["3.0 -2"]
    machine.share(prefix())
    machine.cudashim("bundle", "--undo", root).ok()
    machine.run(*command, time_limit_s=TIME_LIMIT_S).fails_with(missing)
