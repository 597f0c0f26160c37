"""What doctor says to install suits the machine. tests/field runs such commands with the real installers."""

import os

import pytest
from harness import mocks
from harness.doctor import examine, only_problem
from harness.fixtures import runpath
from harness.mocks import DRIVER, install
from harness.python import add_package, add_wheel, conda, venv
from harness.ways import App

NOBODY = 65534
MODULES = (
    *(f"CUDA/{n}" for n in ("11.7.0", "11.8.0", "12.4.0", "12.10.1", "13.0.0")),
    "cuDNN/8.9.2-CUDA-12",
    "cuDNN/9.1",
)
as_another_user = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as another user")


def needed(soname):
    return mocks.mock(soname, functions=("work",))


def fixes_for(machine, soname, **options):
    problem = only_problem(machine, App(needs=(needed(soname),)).install(machine), **options)
    return [problem["fix"], *problem["detail"].split("another fix: ")[1:]]


def add_program(machine, name):
    machine.outside(machine.put(f"/usr/bin/{name}", "")).chmod(0o755)


def fix_in(machine, environment, soname):
    add_package(machine, environment.site, "work", needed(soname))
    return only_problem(machine, environment.root)["fix"]


@pytest.mark.parametrize(
    ("manager", "soname", "command"),
    [
        ("apt-get", "libcudnn.so.8", "apt-get install libcudnn8"),
        ("apt-get", "libnvrtc.so.11.1", "apt-get install cuda-nvrtc-11-1"),
        ("apt-get", "libnvinfer.so.10", "apt-get install libnvinfer10"),
        ("dnf", "libnccl.so.2", "dnf install libnccl"),
        ("zypper", "libcufft.so.11", "zypper install libcufft-12-9"),
        ("pacman", "libcudart.so.13", "pacman -S cuda"),
    ],
)
def test_the_systems_own_names(machine, manager, soname, command):
    add_program(machine, manager)
    fix, _, comment = fixes_for(machine, soname)[0].partition("  # ")
    assert (fix, "NVIDIA's repository" in comment) == (command, manager != "pacman")


def test_arch_has_only_the_newest_cuda(machine):
    add_program(machine, "pacman")
    assert [fix.split()[:3] for fix in fixes_for(machine, "libcudart.so.12")] == [
        ["python3", "-m", "pip"],
        ["cudashim", "run", "/app/bin/app"],
    ]


def test_a_package_that_dpkg_has_is_installed_again(machine):
    machine.put("/etc/apt/sources.list.d/cuda-debian12-x86_64.list", "")
    machine.put("/var/lib/dpkg/info/libcufft-12-9.list", "")
    assert fixes_for(machine, "libcufft.so.11")[0] == "apt-get install --reinstall libcufft-12-9"


@as_another_user
@pytest.mark.parametrize(
    ("client_name", "start", "directory"),
    [
        ("micromamba", "micromamba create -p ", "lib"),
        ("pip", "python3 -m pip install --upgrade --target ", "nvidia/cufft/lib"),
    ],
)
def test_a_way_without_root_comes_first_and_the_finder_looks_there(machine, client_name, start, directory):
    add_program(machine, client_name)
    first, second, _ = fixes_for(machine, "libcufft.so.11", user=NOBODY)
    assert first.startswith(start)
    assert second.startswith("sudo apt-get install libcufft-12-9")
    file = install(machine, f"{first.removeprefix(start).split()[0]}/{directory}", needed("libcufft.so.11"))
    assert App(needs=(needed("libcufft.so.11"),)).run(machine, "work").ok()["from"] == file


@as_another_user
@pytest.mark.parametrize(
    ("soname", "module"),
    [
        ("libcublas.so.12", "CUDA/12.10.1"),
        ("libcupti.so.11.7", "CUDA/11.7.0"),
        ("libcudnn.so.8", "cuDNN/8.9.2-CUDA-12"),
    ],
)
def test_a_cluster_has_modules(machine, soname, module):
    for name in MODULES:
        machine.put(f"/apps/modules/{name}.lua", "")
    fixes = fixes_for(machine, soname, user=NOBODY, env={"MODULEPATH": "/none:/apps/modules"})
    assert fixes[0] == f"module load {module}"


@as_another_user
def test_no_bundle_is_offered_where_the_user_may_not_write(machine):
    install(machine, "/usr/local/cuda/lib64", needed("libcufft.so.11"))
    assert "cudashim bundle" in fixes_for(machine, "libcufft.so.11")[1]
    assert "you may not write" in fixes_for(machine, "libcufft.so.11", user=NOBODY)[1]


def test_a_wheel_that_has_lost_a_file_is_installed_again(machine):
    environment = venv(machine)
    record = environment.site / "nvidia_cufft_cu12-11.2.1.3.dist-info/RECORD"
    machine.put(record, "nvidia/cufft/lib/libcufft.so.11,sha256=x,1\n")
    assert fix_in(machine, environment, "libcufft.so.11").endswith(
        "install --force-reinstall --no-deps 'nvidia-cufft-cu12==11.2.1.3'"
    )


def test_the_range_excludes_the_copy_that_is_too_old(machine):
    environment = venv(machine)
    add_wheel(machine, environment.site, needed("libcufft.so.11"))
    machine.put(environment.site / "nvidia_cufft_cu12-11.2.1.3.dist-info/RECORD", "")
    newer = mocks.mock("libcufft.so.11", functions=("cufftNewer",))
    add_package(machine, environment.site, "cufftNewer", newer, runpath("$ORIGIN/../nvidia/cufft/lib"))
    assert (
        only_problem(machine, environment.root)["fix"]
        .partition("  #")[0]
        .endswith("'nvidia-cufft-cu12>=11.2.2,<12'")
    )


@pytest.mark.parametrize(
    ("is_installed", "ending"),
    [(True, "--force-reinstall 'libcufft=11.2.1.3=h1_2'"), (False, "'libcufft>=11,<12' cuda-version=12")],
)
def test_conda_with_the_client_that_is_here(machine, is_installed, ending):
    environment = conda(machine)
    add_program(machine, "mamba")
    if is_installed:
        record = environment.root / "conda-meta/libcufft-11.2.1.3-h1_2.json"
        machine.put(record, '{"files": ["lib/libcufft.so.11"]}')
    assert (
        fix_in(machine, environment, "libcufft.so.11")
        == f"mamba install -p {environment.root} -c conda-forge {ending}"
    )


def private_directory(machine, fix):
    (directory,) = (word for word in fix.split() if word.startswith(f"{machine.home}/.local/share/cudashim/"))
    assert "then use cudashim run" in fix
    return directory


@pytest.mark.parametrize(
    ("installed", "soname", "is_in_the_way"),
    [
        ("nvidia_cudnn_cu12-9.1.0.70", "libcudnn.so.8", True),
        ("nvidia_cublas_cu12-12.4.5.8", "libcublas.so.11", True),
        # cuDNN's wheel brings that of cuBLAS.
        ("nvidia_cublas_cu11-11.11.3.6", "libcudnn.so.9", True),
        ("tensorrt_cu12_libs-10.3.0", "libnvinfer.so.8", True),
        ("nvidia_cublas_cu12-12.4.5.8", "libcudnn.so.9", False),
        ("nvidia_cusparselt_cu12-0.6.2", "libcusparse.so.12", False),
    ],
)
def test_no_wheel_is_displaced(machine, installed, soname, is_in_the_way):
    environment = venv(machine)
    machine.put(environment.site / f"{installed}.dist-info/RECORD", "")
    fix = fix_in(machine, environment, soname)
    assert fix.startswith(f"{environment.python} -m pip install ")
    assert ("--target" in fix, "--upgrade" in fix) == (is_in_the_way, is_in_the_way)
    if is_in_the_way:
        install(machine, f"{private_directory(machine, fix)}/nvidia/any/lib", needed(soname))
        assert only_problem(machine, environment.root)["fix"].startswith("cudashim run")
        machine.cudashim("run", environment.python, "-c", "import package.native").ok()


def test_a_repair_does_not_overwrite_the_wheel_of_another_cuda(machine):
    environment = venv(machine)
    for cuda, soname in ((11, "libcudnn.so.8"), (12, "libcudnn.so.9")):
        record = environment.site / f"nvidia_cudnn_cu{cuda}-{soname[-1]}.1.dist-info/RECORD"
        machine.put(record, f"nvidia/cudnn/lib/{soname},,\n")
    fix = fix_in(machine, environment, "libcudnn.so.8")
    assert private_directory(machine, fix) and "keeps your nvidia-cudnn-cu12 9.1" in fix


def test_two_versions_never_share_a_private_directory(machine):
    fixes = [fixes_for(machine, f"libcudnn.so.{major}")[1] for major in (8, 9)]
    assert len({private_directory(machine, fix) for fix in fixes}) == 2


@pytest.mark.parametrize(
    ("installed", "soname", "kept"),
    [
        ("cudnn-9.1.0.70-h1_0", "libcudnn.so.8", "cudnn 9.1.0.70"),
        ("libcudnn-9.10.2.21-h1_0", "libcudnn.so.8", "libcudnn 9.10.2.21"),
        ("cuda-version-13.0-h1_3", "libcufft.so.11", "CUDA 13.0"),
        ("cudatoolkit-11.8.0-h1_13", "libcublas.so.12", "CUDA 11.8"),
        ("cuda-version-12.4-h1_3", "libnvrtc-builtins.so.12.1", "CUDA 12.4"),
    ],
)
def test_no_conda_package_is_displaced(machine, installed, soname, kept):
    environment = conda(machine)
    machine.put(environment.root / f"conda-meta/{installed}.json", "{}")
    add_package(machine, environment.site, "work", needed(soname), runpath("/nowhere"))
    fix = only_problem(machine, environment.root)["fix"]
    assert fix.startswith(f"conda create -p {private_directory(machine, fix)} ") and f"your {kept};" in fix


def test_conda_stays_at_its_minor_release(machine):
    environment = conda(machine)
    machine.put(environment.root / "conda-meta/cuda-version-12.4-h1_3.json", "{}")
    assert fix_in(machine, environment, "libcufft.so.11").endswith("'libcufft>=11,<12' cuda-version=12.4")


def test_the_systems_copy_for_another_cuda_stays(machine):
    runtimes = {major: needed(f"libcudart.so.{major}") for major in (12, 13)}
    for_13 = mocks.mock("libnccl.so.2", runtimes[13], functions=("work",))
    for file in (*runtimes.values(), for_13):
        install(machine, "/usr/lib/x86_64-linux-gnu", file)
    report = examine(machine, App(needs=(runtimes[12], for_13)).install(machine))
    (problem,) = (problem for problem in report["problems"] if problem["library"] == for_13.name)
    assert private_directory(machine, problem["fix"]) and "apt-get" not in problem["detail"]


@pytest.mark.parametrize(("soname", "moves"), [("libcublas.so.13", True), ("libcublas.so.11", False)])
def test_the_default_toolkit_stays(machine, soname, moves):
    machine.put("/usr/local/cuda-12.4/version.json", "")
    machine.symlink("/usr/local/cuda", "cuda-12.4")
    assert any("apt-get" in fix for fix in fixes_for(machine, soname)) != moves


def test_arch_keeps_its_cuda(machine):
    add_program(machine, "pacman")
    machine.put("/var/lib/pacman/local/cuda-12.9.1-1/desc", "")
    assert private_directory(machine, fixes_for(machine, "libcudart.so.13")[0])


@as_another_user
def test_a_loaded_module_stays(machine):
    machine.put("/apps/modules/CUDA/12.4.0.lua", "")
    env = {"MODULEPATH": "/apps/modules", "LOADEDMODULES": "GCC/13:CUDA/11.8.0"}
    assert private_directory(machine, fixes_for(machine, "libcublas.so.12", user=NOBODY, env=env)[0])


def test_pixi_changes_its_own_environments(machine):
    root = machine.work / "project/.pixi/envs/default"
    machine.put(root / "conda-meta/pixi", "{}")
    app = App(needs=(needed("libcufft.so.11"),), path=f"{root}/bin/app").install(machine)
    assert only_problem(machine, app)["fix"].startswith(
        f"pixi add --manifest-path {machine.work}/project 'libcufft"
    )


@pytest.mark.parametrize(
    ("release", "soname", "package"),
    [("ID=debian", DRIVER, "libcuda1"), ("ID=ubuntu", "libnvcuvid.so.1", "libnvidia-decode-580")],
)
def test_a_loaded_kernel_module_needs_only_its_libraries(machine, release, soname, package):
    machine.kernel_module("580.65.06")
    machine.put("/dev/nvidiactl", "")
    machine.put("/etc/os-release", release)
    problems = examine(machine, App(needs=(needed(soname),)).install(machine))["problems"]
    fixes = [problem["fix"] + problem["detail"] for problem in problems if problem["library"] == soname]
    assert f"apt-get install {package}  # it must be of the kernel module's version, 580.65.06" in fixes[0]


@pytest.mark.parametrize("package", ["triton", "deepspeed"])
def test_code_that_links_as_it_runs_is_told_to_use_build(machine, package):
    environment = venv(machine)
    install(machine, "/usr/local/nvidia/lib64", mocks.driver())
    assert "--build" not in only_problem(machine, environment.python)["fix"]
    machine.put(environment.site / package / "__init__.py", "")
    assert only_problem(machine, environment.python)["fix"] == f"cudashim run --build {environment.python}"
