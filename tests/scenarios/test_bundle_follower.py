"""The follower of a bundle: what it remembers, how it is renewed, and where it is refused."""

import shutil

import pytest
from harness import library, mocks, prefix
from harness.bundles import TOOLKIT, bundle, link_program, snapshot
from harness.doctor import examine
from harness.fixtures import rpath, runpath
from harness.following import follower
from harness.mocks import CUBLAS, install, mock
from harness.python import venv
from harness.samples import CANNOT_OPEN, CUDART, answering, cudart, cudart_package, importing

LIGHT = "libcublasLt.so.12"


@pytest.fixture
def environment(machine):
    made = venv(machine)
    cudart_package(machine, made.site)
    return made


@pytest.mark.parametrize(
    ("name", "value"), [("CUDA_HOME", "/apps/cuda"), ("LD_LIBRARY_PATH", "/apps/cuda/lib64")]
)
def test_a_place_is_remembered_as_the_user_wrote_it(machine, environment, name, value):
    for release in ("12.4", "12.8"):
        install(machine, f"/store/{release}/lib64", cudart())
    machine.symlink("/apps/cuda", "/store/12.4")
    bundle(machine, environment.root, env={name: value})
    assert answering(machine.run(*importing(environment))) == f"/store/12.4/lib64/{CUDART}"
    machine.symlink("/apps/cuda", "/store/12.8")
    assert answering(machine.run(*importing(environment))) == f"/store/12.8/lib64/{CUDART}"


@pytest.mark.parametrize("form", ["{}\r\n", "\ufeff{}\n", "\n\n{}", "# mine\n{}\n"])
def test_the_places_may_be_edited(machine, environment, form):
    real = install(machine, "/apps/cuda/lib64", cudart())
    machine.cudashim("bundle", environment.root).fails_with("is not installed")
    machine.put(environment.site / "_cudashim/variables.txt", form.format("CUDA_HOME=/apps/cuda"))
    assert answering(machine.run(*importing(environment))) == real


def test_imports_from_many_threads(machine, environment):
    real = install(machine, TOOLKIT, cudart())
    names = [f"package{number}" for number in range(8)]
    for name in names:
        cudart_package(machine, environment.site, name=name)
    bundle(machine, environment.root)
    code = "from concurrent.futures import ThreadPoolExecutor as Pool; "
    code += f"list(Pool(8).map(lambda name: __import__(name + '.native'), {names}))"
    for _ in range(10):
        assert machine.run(environment.python, "-B", "-c", code).ok().every("from") == [real] * len(names)


def test_under_run_one_follower_does_the_work(machine, environment):
    real = install(machine, "/apps/cuda/lib64", cudart())
    bundle(machine, environment.root, env={"CUDA_HOME": "/apps/cuda"})
    assert answering(machine.cudashim("run", *importing(environment))) == real


def test_where_the_system_refuses_python_starts_as_it_did_and_doctor_says_why(machine, environment):
    install(machine, TOOLKIT, cudart())
    bundle(machine, environment.root)
    env = {"LD_PRELOAD": library("refuses_mprotect.c", "librefuses.so")}
    assert machine.run(environment.python, "-c", "print(1)", env=env).ok().stderr == ""
    machine.run(*importing(environment), env=env).fails_with(CANNOT_OPEN)
    report = examine(machine, environment.root, env=env)
    assert report["verdict"] == "problems" and "mprotect" in report["unknown"][0]
    assert report["problems"][0]["fix"].startswith("cudashim run")


@pytest.mark.parametrize("size", [0, 2000])
def test_a_follower_that_was_cut_short_is_not_loaded(machine, environment, size):
    real = install(machine, TOOLKIT, cudart())
    bundle(machine, environment.root)
    machine.put(environment.site / "_cudashim" / follower().name, follower().read_bytes()[:size])
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    assert examine(machine, environment.root)["verdict"] == "problems"
    bundle(machine, environment.root)
    assert answering(machine.run(*importing(environment))) == real


def install_cublas(machine, release):
    """Its two libraries work only with their own release of each other."""
    private = f"cublasLtOf{release}"
    light = mock(LIGHT, functions=(private,))
    cublas = mock(
        CUBLAS, *mocks.forwarding("cublasCreate_v2", private), light, runpath("$ORIGIN"), functions=("x",)
    )
    for file in (light, cublas):
        install(machine, TOOLKIT, file)
    return cublas


@pytest.mark.not_under("address", reason="strace ends it at each step")
def test_a_family_is_renewed_in_one_step(machine):
    """The command is killed at each change of a name in turn, and the program works after every one."""
    root, kept = machine.work / "app", machine.work / "kept"
    flags = (install_cublas(machine, "Old"), mocks.listing("cublasCreate_v2"), rpath("$ORIGIN/../lib"))
    app = link_program(machine, root / "bin/app", *flags)
    bundle(machine, root)
    shutil.copytree(root, kept, symlinks=True)
    install_cublas(machine, "New")
    bundle(machine, root)
    whole, kills = snapshot(root), 0
    while True:
        shutil.rmtree(root)
        shutil.copytree(kept, root, symlinks=True)
        kill = f"-einject=rename,renameat,renameat2:signal=KILL:when={kills + 1}"
        if machine.run("strace", "-o/dev/null", kill, prefix() / "bin/cudashim", "bundle", root).status == 0:
            break
        kills += 1
        assert answering(machine.run(app, "cublasCreate_v2")).startswith(f"{root}/")
        bundle(machine, root)
        assert snapshot(root).keys() == whole.keys()
    assert kills >= 4
