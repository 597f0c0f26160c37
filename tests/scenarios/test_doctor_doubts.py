"""What keeps a verdict from being "healthy" although nothing is shown to fail, and what does not."""

import re

import pytest
from harness import mocks
from harness.bundles import TOOLKIT
from harness.doctor import examine, only_problem, watch
from harness.fixtures import rpath
from harness.following import trying
from harness.gpus import code, give_gpus, with_kernels
from harness.mocks import CUBLAS, NVML, install
from harness.python import add_package, add_wheel, venv
from harness.samples import CUDART, MALLOC, caller, cudart, cudart_package, cudart_program, leaf, opener


@pytest.fixture
def app(machine):
    install(machine, machine.work / "app/lib", cudart())
    return cudart_program(machine, machine.work / "app/bin/app", rpath("$ORIGIN/../lib"))


@pytest.mark.parametrize("name", ["libnvoptix.so.1", "libnvidia-encode.so.1", NVML])
def test_a_part_of_the_driver_that_a_container_lacks(machine, name):
    app = trying(machine, name)
    assert watch(machine, app)["verdict"] in ("healthy", "no-cuda"), "with no GPU there is none to lose"
    give_gpus(machine)
    machine.env["NVIDIA_VISIBLE_DEVICES"] = "all"
    for report in (examine(machine, app), watch(machine, app)):
        assert report["verdict"] in ("not-verified", "problems")
        assert name in str(report) and "NVIDIA_DRIVER_CAPABILITIES" in str(report)


def test_a_library_that_is_opened_by_name_and_done_without(machine):
    give_gpus(machine)
    app = trying(machine, CUDART)
    assert machine.run(app).ok()["from"] == "the CPU"
    for report in (examine(machine, app), watch(machine, app)):
        assert report["verdict"] == "not-verified" and CUDART in report["unknown"][0]
    install(machine, "/usr/lib", cudart())
    assert examine(machine, app)["verdict"] == watch(machine, app)["verdict"] == "healthy"


def test_of_several_versions_that_are_tried_one_is_enough(machine):
    give_gpus(machine)
    install(machine, "/usr/lib", cudart())
    app = trying(machine, "libcudart.so.13", CUDART)
    assert examine(machine, app)["verdict"] == watch(machine, app)["verdict"] == "healthy"


def test_a_gpu_can_be_required(machine, app):
    assert examine(machine, app)["verdict"] == "healthy"
    assert only_problem(machine, "--require-gpu", app)["kind"] in ("no-gpu", "no-driver")
    give_gpus(machine)
    assert examine(machine, "--require-gpu", app)["verdict"] == "healthy"
    assert only_problem(machine, "--require-gpu", app, env={"CUDA_VISIBLE_DEVICES": ""})
    assert machine.cudashim("doctor", "--require-gpu", "--gpu", "sm_90", app).fails_with("--gpu").status == 2


@pytest.mark.parametrize(("version", "kinds"), [("535.183.01", ["packed-too-new"]), ("550.54.14", [])])
def test_kernels_that_are_packed_with_zstd(machine, version, kinds):
    give_gpus(machine, version)
    report = examine(machine, with_kernels("sm_90+zstd").install(machine))
    assert [problem["kind"] for problem in report["problems"]] == kinds


def test_a_sibling_for_another_processor_is_no_problem(machine, app):
    foreign = mocks.patched(leaf("libgpu.so", cudart()), 18, b"\xb7\x00")
    machine.put(machine.work / "app/lib/linux-arm64/libgpu.so", foreign)
    assert examine(machine, machine.work / "app")["verdict"] == "healthy"


def test_a_healthy_report_is_short(machine):
    give_gpus(machine)
    environment = venv(machine)
    add_wheel(machine, environment.site, cudart())
    cudart_package(machine, environment.site, rpath("$ORIGIN/../nvidia/cudart/lib"))
    lines = machine.cudashim("doctor", environment.root).ok().lines
    assert lines[0].startswith("healthy") and len(lines) <= 6
    assert (
        CUDART not in str(lines)
        and CUDART in machine.cudashim("doctor", "--verbose", environment.root).stdout
    )


def test_what_fails_because_its_framework_does_is_no_problem_of_its_own(machine):
    environment = venv(machine)
    core = caller("libc10.so", MALLOC, cudart())
    install(machine, environment.site / "torch/lib", core)
    add_package(machine, environment.site, "work", core, rpath("$ORIGIN/lib"), name="torch")
    add_package(machine, environment.site, "work", core, name="torchvision")
    assert only_problem(machine, environment.root)["library"] == CUDART
    text = machine.cudashim("doctor", environment.root).stdout
    assert "torch" in text.splitlines()[0] and text.count("fix ") <= 2


def test_only_the_first_cause_is_told_in_full(machine):
    install(machine, TOOLKIT, cudart())
    app = cudart_program(machine, machine.work / "app/app", mocks.mock(CUBLAS))
    assert len(examine(machine, app)["problems"]) == 2
    short, whole = (machine.cudashim("doctor", *options, app).stdout for options in ([], ["--verbose"]))
    assert (short.count("problem  "), short.count(" also  "), whole.count("problem  ")) == (1, 1, 2)


def test_imports_that_only_code_can_find(machine):
    environment = venv(machine)
    script = machine.put(machine.work / "train.py", f"#!{environment.python}\nimport sys\n")
    assert examine(machine, script)["verdict"] == "no-cuda"
    machine.put(script, f"#!{environment.python}\nimport sys\nsys.path.insert(0, 'build')\n")
    assert "sys.path" in examine(machine, script)["unknown"][0]
    hook = machine.put(environment.site / "solver-editable.pth", "import _solver_editable_loader\n")
    assert hook in examine(machine, environment.root)["unknown"][0]


@pytest.mark.parametrize(
    ("file", "verdict"), [("libcheckpoint.so", "healthy"), ("libown.so", "not-verified")]
)
def test_what_nvidias_own_files_name_is_not_the_programs_need(machine, file, verdict):
    give_gpus(machine)
    environment = venv(machine)
    add_wheel(machine, environment.site, cudart())
    cudart_package(machine, environment.site, rpath("$ORIGIN/../nvidia/cudart/lib"))
    install(machine, environment.site / "nvidia/cu13/lib", opener(file, "work", "libnvoptix.so.1"))
    assert examine(machine, environment.root)["verdict"] == verdict


def test_the_libraries_that_xla_opens_under_names_that_it_puts_together(machine):
    give_gpus(machine)
    environment = venv(machine)
    install(
        machine, environment.site / "jax_plugins", leaf("xla_cuda_plugin.so", code("sm_90 compute_90:8.4"))
    )
    names = ("cudart.so.12", "cublas.so.12", "cufft.so.11", "cusolver.so.11", "cusparse.so.12", "cudnn.so.9")
    (doubt,) = examine(machine, environment.root)["unknown"]
    assert set(re.findall(r"lib(\w+\.so\.\d+)", doubt)) == set(names[:-1]) and " cudnn" in doubt
    for name in names:
        install(machine, "/usr/lib", leaf(f"lib{name}"))
    assert examine(machine, environment.root)["verdict"] == "healthy"
