"""The signs by which copies are told apart, on NVIDIA's own files."""

import pytest
from field_states import nvml_for
from harness import mocks, package
from harness.doctor import examine, only_problem
from harness.mocks import install
from harness.ways import App, loaded, which

SAME_NAMES = ["libcurand.so.10", "libcufile.so.0", "libnvvm.so.4", "libcusparse.so.12"]
OF_TORCH = ["libcudnn.so.9", "libnccl.so.2", "libcudss.so.0"]


def real(machine, name, soname):
    root = machine.share(package(name))
    return next(file for part in ("lib", "nvvm/lib64") if (file := root / part / soname).exists())


@pytest.mark.parametrize(
    ("name", "cuda", "soname"),
    [("libraries-12.4", 12, soname) for soname in SAME_NAMES]
    + [("field-torch", 12, soname) for soname in ("libcurand.so.10", "libcufile.so.0", *OF_TORCH)]
    + [("libraries-13.0", 13, soname) for soname in SAME_NAMES + OF_TORCH],
)
def test_each_copy_serves_its_own_cuda_alone(machine, name, cuda, soname):
    directory = real(machine, name, soname).parent
    for major in (12, 13):
        app = App(needs=(mocks.mock(f"libcudart.so.{major}", functions=("unused",)),)).install(machine)
        answer = machine.cudashim("which", "--for", app, soname, env={"CUDASHIM_PATH": directory})
        assert (answer.status == 0) == (major == cuda), answer


@pytest.mark.parametrize(
    ("soname", "sets"),
    [
        ("libcusparseLt.so.0", {12: "add-ons-12", 13: "add-ons-13"}),
        ("libcudnn.so.8", {11: "torch", 12: "add-ons-12"}),
        ("libnccl.so.2", {11: "torch", 12: "field-torch"}),
        ("libcurand.so.10", {11: "torch", 12: "field-torch"}),
    ],
)
def test_of_two_toolkits_the_programs_own_is_chosen(machine, soname, sets):
    for major, name in sets.items():
        machine.symlink(f"/usr/local/cuda-{major}.0/lib64", real(machine, name, soname).parent)
    for major, name in sets.items():
        app = App(needs=(mocks.mock(f"libcudart.so.{major}", functions=("unused",)),)).install(machine)
        assert which(machine, "--for", app, soname) == [str(real(machine, name, soname).resolve())]


@pytest.mark.parametrize(
    ("name", "cuda", "soname"),
    [
        ("add-ons-12", 12, "libnvshmem_host.so.3"),
        ("add-ons-13", 13, "libnvcomp.so.5"),
        ("add-ons-13", 13, "libnvjpeg2k.so.0"),
        ("field-torch", 12, "libcudnn.so.9"),
    ],
)
def test_a_copy_that_hints_at_another_cuda_is_a_last_resort(machine, name, cuda, soname):
    env = {"CUDA_HOME": real(machine, name, soname).parents[1], "CUDASHIM_DEBUG": "1"}
    for major in (11, 12, 13):
        app = App(needs=(mocks.mock(f"libcudart.so.{major}", functions=("unused",)),)).install(machine)
        answer = machine.cudashim("which", "--for", app, soname, env=env)
        # NVSHMEM has no PTX, and the format of its machine code is that of CUDA 11 too.
        suits = major == cuda or (major == 11 and "nvshmem" in soname)
        assert (": fit" in answer.stderr) == suits, answer


@pytest.mark.in_ci
@pytest.mark.parametrize("has_versions", [True, False], ids=["toolkit", "wheel"])
def test_cublas_gets_the_cublaslt_of_its_release(machine, has_versions):
    blas, own = (real(machine, "field-llama", f"lib{stem}.so.12") for stem in ("cublas", "cublasLt"))
    for file in (blas, own):
        version = file.resolve().name.partition(".so.")[2] * has_versions
        path = install(machine, "/opt/own", file, version)
    other = real(machine, "libraries-12.4", own.name)
    # conda's cuBLAS has a DT_RPATH, so it is the program that takes the other one.
    app = App(needs=(other, blas), runpath="/opt/own")
    assert examine(machine, app.install(machine))["verdict"] == "healthy"
    install(machine, "/opt/other", other, "12.4.5.8")
    machine.env["LD_LIBRARY_PATH"] = "/opt/other"
    assert "/opt/own" not in str(loaded(app.plain(machine, "loaded"), own.name))
    assert only_problem(machine, app.path)["library"] == own.name
    assert loaded(app.run(machine, "loaded").ok(), own.name) == [path]


@pytest.mark.parametrize("name", ["toolkit-9.2", "toolkit-10.2", "further-libraries"])
def test_every_library_of_an_old_or_further_package_is_found(machine, name):
    root = machine.share(package(name))
    files = {file.resolve(): file for file in sorted(root.glob("lib/lib*.so.*"), reverse=True)}
    needs = tuple(file for file in files.values() if "builtins" not in file.name)
    install(machine, "/usr/lib", nvml_for(root.glob("lib/libcustatevec.so.1")))
    app = App(needs=needs)
    app.plain(machine).fails_with("cannot open shared object file")
    machine.env["CUDA_HOME"] = str(root)
    assert {problem["kind"] for problem in examine(machine, app.path)["problems"]} == {"off-path"}
    assert set(loaded(app.run(machine, "loaded").ok())) >= {str(file.resolve()) for file in needs}
