"""doctor's verdict against what each program does on the GPU, and the forward-compatibility cure.

On a machine with no network, KERNEL_MATRIX names a folder that `python3 -m harness.kernel_matrix FOLDER` has
filled elsewhere, and NEWER_DRIVER a copy of `tools/package driver-595`.
"""

import json
import os
from pathlib import Path

import pytest
from harness import package, prefix
from harness.kernel_matrix import ARCHITECTURE, DRIVER_LEVEL, MATRIX, Build, foretold

NEW_PTX = Build("13.2", "compute_90", "222")


def built(host, build):
    return build.make(Path(os.environ.get("KERNEL_MATRIX", host.work)).resolve())


def doctor(host, *arguments, env=None):
    return json.loads(host.run(prefix() / "bin/cudashim", "doctor", "--json", *arguments, env=env).stdout)


def outcome(host, program):
    result = host.run(program).ok()
    if result["status"] != "0":
        return result["status"]
    assert result["value"] == "42"
    without_jit = host.run(program, env={"CUDA_DISABLE_PTX_JIT": "1", "CUDA_CACHE_DISABLE": "1"}).ok()
    return "runs" if without_jit["status"] == "0" else "jit"


@pytest.mark.parametrize("build", MATRIX, ids=str)
def test_the_verdict_is_what_the_program_does(host, gpu, build):
    program = built(host, build)
    seen = outcome(host, program)
    assert seen in foretold(doctor(host, program))
    if (gpu.architecture, gpu.level) == (str(ARCHITECTURE), DRIVER_LEVEL):
        assert seen == build.outcome


@pytest.mark.parametrize("value", ["", "99", "-1", "none", "cuda:0", '"0"', "0,0", "0", "0,99"])
def test_the_variable_that_hides_gpus(host, value):
    program, env = built(host, Build("13.0", "compute_75", "jit")), {"CUDA_VISIBLE_DEVICES": value}
    status = host.run(program, env=env)["status"]
    kinds = [problem["kind"] for problem in doctor(host, program, env=env)["problems"]]
    assert kinds == ([] if status == "0" else ["hidden-gpus"])
    if kinds:
        assert "hides every GPU" in host.run(prefix() / "bin/cudashim", "explain", status, env=env).stdout


def test_a_newer_driver_cures_newer_ptx_and_is_given_to_nothing_else(host):
    program = built(host, NEW_PTX)
    if host.run(program)["status"] != NEW_PTX.outcome:
        pytest.skip("this machine's driver or GPU does not fail on PTX 9.2")
    driver = host.work / "home/.local/share/cudashim/driver-595"
    driver.parent.mkdir(parents=True)
    driver.symlink_to(Path(os.environ.get("NEWER_DRIVER") or package("driver-595")).resolve())
    host.env["HOME"] = str(host.work / "home")
    run = (prefix() / "bin/cudashim", "run")
    assert doctor(host, program)["problems"][0]["fix"].startswith("cudashim run ")
    assert host.run(*run, program).ok()["value"] == "42"
    healthy = built(host, Build("13.2", "sm_90 compute_90", "runs"))
    loads = host.run(*run, healthy, env={"LD_DEBUG": "files"}).ok().stderr
    assert "driver-595" not in loads.rpartition(f"initialize program: {healthy}")[2]
