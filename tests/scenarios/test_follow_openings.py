"""A library is cured when it is really opened, and a failure stays an answer."""

import pytest
from harness import library, mocks
from harness.bundles import TOOLKIT, bundle
from harness.doctor import paste
from harness.fixtures import rpath, runpath
from harness.following import broken_plug_in, follower, host, through_ctypes, trying
from harness.mocks import CUSPARSE, DRIVER, JITLINK, NVTX, USES_JITLINK, install, mock
from harness.python import IMPORT, INTERPRETER, add_wheel, venv
from harness.samples import (
    CANNOT_OPEN,
    CUDART,
    MALLOC,
    MALLOC_ASYNC,
    answering,
    caller,
    cudart,
    cudart_package,
    leaf,
    newer_cudart,
    opener,
)
from harness.ways import loaded

NO_DEVICE = "100"


def followed(machine, *command, **options):
    """With the follower alone, so that no prediction can have helped."""
    return machine.run(*command, env={"LD_PRELOAD": follower(), **options.pop("env", {})}, **options)


def assert_cured(machine, real, *command, error=CANNOT_OPEN):
    machine.run(*command).fails_with(error)
    assert answering(followed(machine, *command)) == real
    assert answering(machine.cudashim("run", *command)) == real


@pytest.mark.parametrize(
    "name", ["{}", "libplug.so", "$ORIGIN/../plugins/libplug.so", "../app/plugins/libplug.so"]
)
def test_a_plug_in(machine, name):
    plug_in, real = broken_plug_in(machine)
    assert_cured(
        machine, real, host(machine, runpath("$ORIGIN/../plugins")), f"open:{name.format(plug_in)}", "work"
    )


@pytest.mark.parametrize("name", [CUDART, "libcudart.so", "libcudart-1a2b3c4d.so.12"])
def test_nvidias_library_by_name(machine, name):
    assert_cured(
        machine, install(machine, TOOLKIT, cudart(), "12.4.127"), host(machine), f"open:{name}", MALLOC
    )


def test_a_name_with_no_version_gets_the_copy_that_the_loader_has(machine):
    install(machine, TOOLKIT, cudart())
    assert_cured(machine, install(machine, "/usr/lib", cudart()), host(machine), "open:libcudart.so", MALLOC)


def test_a_name_with_no_version_gets_the_processs_major(machine):
    install(machine, "/usr/local/cuda-13.0/lib64", cudart(13))
    real = install(machine, TOOLKIT, cudart())
    install(machine, "/usr/lib", mocks.jitlink(12, 4))
    assert_cured(machine, real, host(machine, mocks.jitlink(12, 4)), "open:libcudart.so", MALLOC)


def test_a_dependency_with_a_hashed_name(machine):
    hashed = library("mock.c", "libcudart-1a2b3c4d.so.12", mocks.listing(MALLOC))
    plug_in = install(machine, "/opt/app", caller("libplug.so", MALLOC, hashed))
    real = install(machine, TOOLKIT, cudart())
    assert_cured(machine, real, host(machine), f"open:{plug_in}", "work")
    line = f"{host(machine)} open:{plug_in}; ls -A /tmp | grep cudashim-name"
    assert machine.cudashim("run", "sh", "-c", line).stdout == ""


@pytest.mark.parametrize("reach", [rpath, runpath])
@pytest.mark.parametrize("wrong", ["old", "empty", "truncated"])
def test_a_wrong_copy_that_the_loader_would_take(machine, reach, wrong):
    whole = cudart().read_bytes()
    machine.put(f"/opt/old/{CUDART}", {"old": whole, "empty": b"", "truncated": whole[:3000]}[wrong])
    real = install(machine, TOOLKIT, newer_cudart())
    plug_in = install(
        machine, "/opt/app", caller("libplug.so", MALLOC_ASYNC, newer_cudart(), reach("/opt/old"))
    )
    assert_cured(machine, real, host(machine), f"open:{plug_in}", "work", error="")


def test_a_stub_behind_an_rpath(machine):
    machine.put("/opt/stubs/libcuda.so", mocks.link_stub())
    real = install(machine, "/usr/lib", mocks.driver())
    command = (host(machine, rpath("/opt/stubs")), "open:libcuda.so", "cuInit")
    assert machine.run(*command).ok()["cuInit"] == "34"
    assert answering(machine.cudashim("run", *command)) == real


def test_a_chain_whose_last_link_is_too_old_and_loaded_already(machine):
    install(machine, "/usr/lib", mocks.jitlink(12, 1))
    install(machine, TOOLKIT, mocks.cusparse(12, 4))
    real = install(machine, TOOLKIT, mocks.jitlink(12, 4))
    assert_cured(machine, real, host(machine), f"open:{JITLINK}", f"open:{CUSPARSE}", USES_JITLINK)


def test_symbols_that_are_not_linked(machine):
    plug_in = install(machine, "/opt/app", caller("libplug.so", MALLOC))
    assert_cured(
        machine,
        install(machine, TOOLKIT, cudart()),
        host(machine),
        f"open:{plug_in}",
        "work",
        error="undefined symbol",
    )


def test_a_symbol_that_only_looks_like_nvidias(machine):
    install(machine, TOOLKIT, cudart())
    own = install(machine, "/opt/app", mock("libown.so", functions=(MALLOC,)))
    plug_in = install(
        machine,
        "/opt/app",
        caller("libplug.so", MALLOC, mock("libown.so", functions=(MALLOC,)), runpath("$ORIGIN")),
    )
    result = followed(machine, host(machine), f"open:{plug_in}", "work", "loaded")
    assert (answering(result), loaded(result, "cudart")) == (own, [])


@pytest.mark.parametrize(
    ("head", "part"),
    [
        ("libcudnn.so.9", "libcudnn_ops.so.9"),
        ("libnvrtc.so.12", "libnvrtc-builtins.so.12.4"),
        (DRIVER, "libnvidia-ptxjitcompiler.so.1"),
    ],
)
@pytest.mark.parametrize("stray", [False, True])
def test_what_nvidias_libraries_open_themselves(machine, head, part, stray):
    directory = "/usr/local/nvidia/lib64" if head == DRIVER else TOOLKIT
    install(machine, directory, caller(head, "respond", f'-DOPENS="{part}"'))
    real = install(machine, directory, leaf(part))
    if stray:
        install(machine, "/usr/lib", leaf(part, "-g"))
    assert_cured(machine, real, host(machine), f"open:{head}", "work")


def test_a_library_that_opens_another_of_nvidias(machine):
    install(machine, "/usr/lib", opener("libcufft.so.11", "work", JITLINK, "__nvJitLinkCreate_12_0"))
    real = install(machine, TOOLKIT, mocks.jitlink(12, 4))
    command = (host(machine), "open:libcufft.so.11", "work")
    assert machine.run(*command).ok()["from"] == ""
    assert answering(followed(machine, *command)) == real


def test_what_is_loaded_ahead_gets_its_importers_dependencies(machine):
    """cuDNN would take the system's libstdc++, where PyTorch needs conda's."""
    runtime = leaf("libruntime.so.6")
    install(machine, "/usr/lib", runtime)
    own = install(machine, "/opt/app", runtime)
    cudnn = mock("libcudnn.so.9", runtime, runpath("$ORIGIN"), functions=("cudnnCreate",))
    install(machine, TOOLKIT, cudnn)
    plug_in = install(machine, "/opt/app", caller("libplug.so", "respond", cudnn, runtime, rpath("$ORIGIN")))
    assert_cured(machine, own, host(machine), f"open:{plug_in}", "work")


def test_a_copy_that_fails_to_load_is_passed_over(machine):
    plug_in, real = broken_plug_in(machine)
    install(machine, "/usr/local/cuda-12.9/lib64", mock(CUDART, leaf("libgone.so"), functions=(MALLOC,)))
    assert_cured(machine, real, host(machine), f"open:{plug_in}", "work")


def test_code_that_works_keeps_its_copy_after_a_cure(machine):
    broken, real = broken_plug_in(machine)
    own = install(machine, "/opt/own", cudart())
    working = install(machine, "/opt/own", caller("libworking.so", MALLOC, cudart(), runpath("$ORIGIN")))
    result = followed(machine, host(machine), f"open:{broken}", "work", f"open:{working}", "work")
    assert result.ok().every("from") == [real, own]


def test_cudashim_path_is_obeyed(machine):
    install(machine, "/usr/lib", cudart())
    asked = install(machine, "/opt/asked", cudart())
    assert (
        answering(
            followed(machine, host(machine), f"open:{CUDART}", MALLOC, env={"CUDASHIM_PATH": "/opt/asked"})
        )
        == asked
    )


def test_a_name_that_is_only_probed_is_left_to_fail(machine):
    newer = install(machine, "/usr/local/cuda-13.0/lib64", cudart(13))
    usual = install(machine, "/usr/lib", cudart())
    probing = trying(machine, "libcudart.so.13", CUDART)
    assert machine.cudashim("run", probing) == machine.run(probing).ok()
    assert machine.run(probing)["from"] == usual
    assert machine.cudashim("run", trying(machine, "libcudart.so.13")).ok()["from"] == newer


@pytest.mark.parametrize("name", [DRIVER, "libcuda.so", JITLINK, "libplug.so"])
def test_a_host_that_falls_back_to_the_cpu_still_does(machine, name):
    install(machine, "/usr/lib", caller("libplug.so", "cuInit", mocks.driver()))
    plain = machine.run(trying(machine, name)).ok()
    assert plain["from"] == "the CPU"
    assert machine.cudashim("run", trying(machine, name)) == plain


def test_a_plug_in_gets_nvtoolsext(machine):
    plug_in = install(
        machine, "/opt/app", caller("libplug.so", "nvtxRangePop", mock(NVTX, functions=("nvtxRangePop",)))
    )
    machine.run(host(machine), f"open:{plug_in}").fails_with(CANNOT_OPEN)
    assert followed(machine, host(machine), f"open:{plug_in}", "work").ok()["work"] == "-2"


@pytest.mark.parametrize("way", ["run", "run --no-follow", "env", "env --follow", "bundle"])
def test_gpu_optional_gives_the_drivers_stand_in_by_name(machine, way):
    app = host(machine, runpath("$ORIGIN/../lib"))
    steps = f"open:{DRIVER} cuInit"
    line = {
        "run": f'cudashim {way} {{}} "$1" {steps}',
        "env": f'eval "$(cudashim {way} {{}} "$1")"; "$1" {steps}',
        "bundle": f'cudashim bundle {{}} "$1" && cudashim bundle "$1" && "$1" {steps}',
    }[way.split()[0]]
    paste(machine, line.format(""), app).fails_with(CANNOT_OPEN)
    assert paste(machine, line.format("--gpu-optional"), app).ok()["cuInit"] == NO_DEVICE


@pytest.mark.parametrize("way", ["run", "bundle"])
def test_gpu_optional_gives_a_plug_in_its_stand_ins(machine, way):
    plug_in = install(machine, machine.work / "app/plugins", caller("libplug.so", "cuInit", mocks.driver()))
    command = (host(machine), f"open:{plug_in}", "work")
    machine.cudashim("run", *command).fails_with(CANNOT_OPEN)
    if way == "run":
        result = machine.cudashim("run", "--gpu-optional", "env", *command)
    else:
        start = machine.cudashim("bundle", "--gpu-optional", machine.work / "app").ok().lines[-1]
        result = machine.run(start, *command[1:])
    assert result.ok()["work"] == NO_DEVICE


def test_gpu_optional_in_a_bundled_venv(machine):
    environment = venv(machine)
    cudart_package(machine, environment.site, runpath("$ORIGIN"))
    install(machine, environment.site / "package", cudart())
    command = (environment.python, "-c", f"{IMPORT}, ctypes; print(ctypes.CDLL('{DRIVER}').cuInit(0))")
    bundle(machine, environment.root)
    machine.run(*command).fails_with(CANNOT_OPEN)
    machine.cudashim("bundle", "--gpu-optional", environment.root).ok()
    assert machine.run(*command).ok().lines[-1] == NO_DEVICE


def test_nvtoolsext_is_supplied_by_name_too(machine):
    code = f"import ctypes; print(ctypes.CDLL('{NVTX}').nvtxRangePop())"
    machine.run(INTERPRETER, "-c", code).fails_with(CANNOT_OPEN)
    assert machine.cudashim("run", INTERPRETER, "-c", code).ok().lines == ["-2"]


def test_a_name_that_python_computes_gets_the_venvs_wheel(machine):
    environment = venv(machine)
    install(machine, TOOLKIT, cudart())
    wheel = add_wheel(machine, environment.site, cudart())
    code = through_ctypes("libcudart.so")
    assert_cured(machine, wheel, environment.python, "-c", code)


@pytest.mark.not_under("address", reason="its runtime reads files of its own")
def test_a_healthy_python_does_not_pay_for_its_packages_or_data(machine):
    environment = venv(machine)
    job = machine.put(machine.work / "job/job.py", "pass")

    def file_operations():
        traced = machine.run(
            "strace",
            "-f",
            "-e%file,%fstat,read,pread64,getdents64",
            follower().parents[2] / "bin/cudashim",
            "run",
            environment.python,
            job,
        )
        return len(traced.ok().stderr.splitlines())

    alone = file_operations()
    for number in range(300):
        cudart_package(machine, environment.site, name=f"package{number}")
        (machine.work / f"job/sample{number}").mkdir()
    assert file_operations() <= min(alone + 2, 600)


def test_nothing_is_loaded_for_a_plug_in_that_fails_anyway(machine):
    install(machine, TOOLKIT, cudart())
    doomed = install(machine, "/opt/app", caller("libplug.so", MALLOC, cudart(), leaf("libgone.so")))
    code = (
        f"import ctypes\ntry: ctypes.CDLL('{doomed}')\nexcept OSError: print(open('/proc/self/maps').read())"
    )
    maps = followed(machine, INTERPRETER, "-c", code).ok().stdout
    assert "libc.so" in maps and CUDART not in maps


def test_a_part_of_cudnn_is_no_probe_though_another_version_is_at_hand(machine):
    graph = leaf("libcudnn_graph.so.9")
    part = caller("libcudnn_ops.so.9", "respond", graph, runpath("$ORIGIN"), export="cudnnPart")
    own = opener("libcudnn.so.9", "cudnnCreate", part.name, "cudnnPart")
    machine.put("/opt/wheel/libcudnn.so.9", own.read_bytes() + b"\0libcudnn_ops.so\0")
    real, _ = (install(machine, "/opt/wheel", file) for file in (graph, part))
    machine.symlink("/usr/lib/libcudnn_ops.so", f"/opt/wheel/{part.name}")
    machine.put(f"/opt/damaged/{graph.name}", b"")
    machine.env["LD_LIBRARY_PATH"] = "/opt/damaged"
    command = (host(machine), "open:/opt/wheel/libcudnn.so.9", "cudnnCreate")
    assert machine.run(*command).ok()["from"] == ""
    assert answering(machine.cudashim("run", *command)) == real
