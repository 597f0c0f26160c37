"""Small models of what the real frameworks of tests/field do."""

import json

import pytest
from harness import gpus, library, mocks
from harness.doctor import examine
from harness.fixtures import rpath, runpath
from harness.mocks import DRIVER, install
from harness.python import IMPORT, add_package, venv
from harness.samples import CUDART, MALLOC, cudart
from harness.ways import App, loaded
from test_editions import NEW, OLD, RAND, with_code
from test_watching import only, watch

TOOLKIT = "/usr/local/cuda/lib64"


def opener(soname, name, function, *flags):
    """Its function `work` opens the name, and calls that."""
    opens = (f'-DOPENS="{name}"', *mocks.forwarding("work", function))
    return mocks.mock(soname, *opens, *flags, functions=("unused",))


def conda_app(machine, cuda, **fields):
    machine.put(f"/srv/env/conda-meta/cuda-version-{cuda}-h1_3.json", "{}")
    machine.put("/srv/env/lib/.keep", "")
    return App(path="/srv/env/bin/app", rpath="$ORIGIN/../lib", **fields)


@pytest.mark.parametrize(("cuda", "soname"), [("12.9", "libcufft.so.11"), ("13.0", "libcufft.so.12")])
def test_a_name_with_no_version_gets_the_cuda_of_its_conda_environment(machine, cuda, soname):
    files = {
        name: install(machine, f"/usr/local/cuda-{release}/lib64", mocks.mock(name, functions=("work",)))
        for release, name in (("12.9", "libcufft.so.11"), ("13.0", "libcufft.so.12"))
    }
    machine.register("/usr/local/cuda-13.0/lib64")
    assert conda_app(machine, cuda).run(machine, "open:libcufft.so", "work").ok()["from"] == files[soname]


@pytest.mark.parametrize("sign", ["conda", "another SONAME", "none"])
def test_what_tells_the_cuda_of_code_with_a_static_runtime(machine, sign):
    for_12 = install(machine, "/usr/local/cuda-12.9/lib64", with_code(RAND, OLD))
    for_13 = install(machine, "/usr/local/cuda-13.0/lib64", with_code(RAND, NEW))
    machine.register("/usr/local/cuda-13.0/lib64")
    cufft = mocks.mock("libcufft.so.11", functions=("unused",))
    install(machine, "/app/bin", cufft)
    needs = (with_code(RAND, OLD), *[cufft] * (sign == "another SONAME"))
    app = conda_app(machine, "12.9", needs=needs) if sign == "conda" else App(needs=needs)
    assert app.run(machine, "work").ok()["from"] == (for_13 if sign == "none" else for_12)


def test_a_wrong_copys_own_dependencies_do_not_vouch_for_another(machine):
    runtime_13 = mocks.mock("libcudart.so.13", functions=("unused",))
    sparse = mocks.mock(mocks.CUSPARSE, runtime_13)
    for file in (runtime_13, sparse, with_code(RAND, NEW), cudart()):
        install(machine, "/app/bin", file)
    user = mocks.mock("libuser.so", with_code(RAND, NEW), functions=("unused",))
    install(machine, "/app/bin", user)
    report = examine(machine, App(needs=(cudart(), sparse, user)).install(machine))
    assert RAND in str([problem["detail"] for problem in report["problems"]])


@pytest.mark.parametrize("is_too_old", [False, True])
def test_a_supplied_library_takes_its_hosts_libstdcxx_if_that_will_do(machine, is_too_old):
    cxx = mocks.mock("libstdc++.so.6", functions=("unused",))
    own = install(machine, "/app/bin", cxx)
    needs = (*mocks.forwarding("work", "__cxa_get_globals"), "-l:libstdc++.so.6") if is_too_old else (cxx,)
    install(machine, TOOLKIT, mocks.mock("libcudnn.so.9", *needs, runpath("$ORIGIN"), functions=("unused",)))
    (taken,) = loaded(App().run(machine, "open:libcudnn.so.9", "loaded").ok(), "libstdc++")
    assert (taken == own) != is_too_old


def test_a_name_with_no_version_keeps_what_the_loader_finds(machine):
    install(machine, TOOLKIT, mocks.mock("libnvrtc.so.12", functions=("work",)))
    own = machine.put("/app/bin/libnvrtc.so", mocks.mock("libnvrtc.so.13", functions=("work",)))
    install(machine, "/app/bin", cudart())
    app, steps = App(needs=(cudart(),)), ("open:libnvrtc.so", "work")
    assert app.run(machine, *steps).ok()["from"] == own
    assert watch(machine, app.path, *steps)["problems"] == []


@pytest.mark.parametrize(
    ("head", "asked", "part"),
    [
        ("libnvrtc.so.12", "libnvrtc-builtins.so.12.9", "libnvrtc-builtins.so.12.9"),
        ("libcudnn.so.9", "libcudnn_graph.so.9.10.2", "libcudnn_graph.so.9"),
    ],
)
def test_a_part_that_a_real_start_misses_is_a_problem(machine, head, asked, part):
    install(machine, "/app/bin", opener(head, asked, "unused"))
    problems = watch(machine, App().install(machine), f"open:{head}", "work")["problems"]
    assert [(problem["kind"], part in problem["detail"]) for problem in problems] == [("missing", True)]


def test_a_failure_stays_one_though_the_library_is_loaded_afterwards(machine):
    """PyTorch opens the wheels by path once its own library has failed, and may give up before it retries."""
    environment = venv(machine)
    real = install(machine, TOOLKIT, cudart())
    needer = install(machine, "/opt/torch", mocks.mock("libdeps.so", cudart(), functions=("unused",)))
    code = f"import ctypes\ntry: ctypes.CDLL({needer!r})\nexcept OSError: ctypes.CDLL({real!r})\n"
    assert only(watch(machine, environment.python, "-c", code))["library"] == CUDART
    assert watch(machine, environment.python, "-c", f"{code}ctypes.CDLL({needer!r})")["problems"] == []


def test_a_bundle_cures_a_plug_in_that_a_packages_library_opens(machine):
    environment = venv(machine)
    real = install(machine, TOOLKIT, cudart())
    plug_in = library("mock.c", "libplug.so", *mocks.forwarding("plugged", MALLOC), cudart())
    core = opener("libcore.so", install(machine, environment.root / "plugins", plug_in), "plugged")
    install(machine, environment.root / "lib", core)
    add_package(machine, environment.site, "work", core, rpath(environment.root / "lib"))
    command = (environment.python, "-c", IMPORT)
    assert machine.run(*command).ok()["from"] == ""
    machine.cudashim("bundle", environment.root, "--run", "--", *command).ok()
    assert machine.run(*command).ok()["from"] == real


def test_a_bundle_gives_a_hidden_driver_to_a_library_that_ctypes_opens(machine):
    environment = venv(machine)
    install(machine, "/usr/local/nvidia/lib64", mocks.driver())
    install(machine, "/usr/lib", opener("libnvrtc.so.12", DRIVER, "cuInit"))
    command = (environment.python, "-c", "import ctypes; print(ctypes.CDLL('libnvrtc.so.12').work(None))")
    assert machine.run(*command).ok().lines == ["221"]
    machine.cudashim("bundle", environment.root, "--run", "--", *command).ok()
    assert machine.run(*command).ok().lines == ["0"]


def test_a_bundle_gives_a_hidden_driver_to_a_module_with_its_own_runtime(machine):
    environment = venv(machine)
    driver = install(machine, "/usr/local/nvidia/lib64", mocks.driver())
    module = add_package(machine, environment.site, "cuInit", f'-DOPENS="{DRIVER}"', gpus.code("sm_80"))
    machine.put(module, machine.outside(module).read_bytes() + bytes(1 << 20))
    assert machine.run(environment.python, "-c", IMPORT).ok()["from"] == ""
    machine.cudashim("bundle", environment.root).ok()
    assert machine.run(environment.python, "-c", IMPORT).ok()["from"] == driver


@pytest.mark.parametrize(
    ("recorded", "bond", "is_problem"),
    [
        ("ucc", "constrains", False),
        ("ucc", "depends", True),
        ("ucc nccl", "constrains", True),
        ("", "", True),
    ],
)
def test_a_plug_in_may_lack_what_conda_never_installed(machine, recorded, bond, is_problem):
    nccl = mocks.mock("libnccl.so.2", functions=("unused",))
    install(machine, "/srv/env/lib/ucc", mocks.mock("libucc_nccl.so", nccl, functions=("work",)))
    conda_app(machine, "12.9").install(machine)
    files = {"ucc": "lib/ucc/libucc_nccl.so", "nccl": "lib/libnccl.so.2"}
    for package in recorded.split():
        record = {"depends": ["libgcc"], bond: ["nccl >=2"], "files": [files[package]]}
        machine.put(f"/srv/env/conda-meta/{package}-1-0.json", json.dumps(record))
    report = examine(machine, "/srv/env")
    assert bool(report["problems"]) == is_problem
    assert "libnccl.so.2" in str(report["problems"] or report["notes"])


def test_a_name_as_long_as_a_read_ends(machine):
    app = conda_app(
        machine,
        "12.9",
        needs=(mocks.mock("libx.so", f"-Wl,-soname,libcublas.so.{'1' * 4081}", functions=("f",)),),
    )
    machine.put("/srv/env/conda-meta/libcublas-1-0.json", " " * 10_000)
    assert [problem["kind"] for problem in examine(machine, app.install(machine))["problems"]] == ["missing"]


def test_a_packages_plain_library_does_not_hold_its_module_to_an_older_copy(machine):
    """Like PyTorch, it first opens a library that only depends on the runtime."""
    environment = venv(machine)
    newer = mocks.mock(CUDART, functions=(MALLOC, "cudaNewer"))
    install(machine, "/opt/older", mocks.mock(CUDART, functions=(MALLOC,)))
    right = install(machine, TOOLKIT, newer)
    add_package(machine, environment.site, "cudaNewer", newer)
    install(machine, environment.site / "package", mocks.mock("libdeps.so", newer, functions=("unused",)))
    machine.env["LD_LIBRARY_PATH"] = "/opt/older"
    machine.run(environment.python, "-c", IMPORT).fails_with("cudaNewer")
    assert machine.cudashim("run", "--no-follow", environment.python, "-c", IMPORT).ok()["from"] == right


def test_a_hidden_driver_is_blamed_on_the_program_that_needs_it(machine):
    install(machine, "/usr/local/nvidia/lib64", mocks.driver())
    for name in ("a", "z"):
        App(path=f"/app/bin/{name}").install(machine)
    App(needs=(mocks.driver(),), path="/app/bin/solver").install(machine)
    (problem,) = examine(machine, "/app")["problems"]
    assert (problem["fix"], problem["detail"].count("needs: ")) == ("cudashim run /app/bin/solver", 1)
