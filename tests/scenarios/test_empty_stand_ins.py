"""When a stand-in with no real library behind it is given, since it turns a failure into a success."""

from pathlib import Path

import pytest
from harness import mocks, prefix
from harness.bundles import TOOLKIT, link_program
from harness.doctor import only_problem, paste
from harness.fixtures import library, program, rpath, runpath
from harness.following import EXEC_WAYS, WAYS_TO_START, follower, script
from harness.gpus import give_gpus
from harness.mocks import CUBLAS, CUDART, DRIVER, install
from harness.python import IMPORT, add_package, conda, venv
from harness.ways import App

CREATE = "cublasCreate_v2"
GUARDED = f"try:\n    {IMPORT}; print('loaded')\nexcept ImportError: print('fell back')"
OPEN = (
    "import ctypes, sys\ntry: ctypes.CDLL(sys.argv[1]); print('loaded')\nexcept OSError: print('fell back')"
)
OPTION = "cudashim run --gpu-optional"


def user(name="libuser.so", *flags, needs=CUBLAS):
    return library("mock.c", name, mocks.mock(needs), *flags)


def gpu_build(machine, *flags, path="app/bin/gpu"):
    """It calls cuBLAS only when its argument says so."""
    flags = (mocks.mock(CUBLAS), mocks.listing(CREATE), *flags)
    return link_program(machine, machine.work / path, *flags)


def with_package(machine):
    environment = venv(machine)
    add_package(machine, environment.site, CREATE, mocks.mock(CUBLAS))
    return environment


def apply(machine, way, path, *command, options=()):
    """Runs the command with the fix for the path, applied in that way."""
    if way == "bundle":
        machine.cudashim("bundle", *options, path)
        return machine.run(*command)
    if way == "env":
        return paste(machine, f'eval "$(cudashim env {" ".join(options)} {path})"; "$@"', *command)
    return machine.cudashim(*way.split(), *options, *command)


WAYS = ["run", "run --no-follow", "env", "bundle"]


@pytest.mark.parametrize("has_gpu", [False, True])
@pytest.mark.parametrize("way", WAYS)
def test_a_guarded_import_keeps_its_fallback_unless_told_otherwise(machine, way, has_gpu):
    environment = with_package(machine)
    if has_gpu:
        give_gpus(machine)
    command = (environment.python, "-c", GUARDED)
    plain = machine.run(*command).ok()
    assert plain.lines == ["fell back"]
    assert apply(machine, way, environment.root, *command) == plain
    assert (
        apply(machine, way, environment.root, *command, options=["--gpu-optional"]).ok().lines[-1] == "loaded"
    )


@pytest.mark.parametrize("way", ["run", "bundle"])
@pytest.mark.parametrize(
    "name", ["lib/libconvolve.so", "lib/libboost.so", "SITE/p/kernels.so", "SITE/p/libk.so"]
)
def test_no_file_name_decides(machine, name, way):
    environment = conda(machine)
    place = Path(name.replace("SITE", str(environment.site)))
    path = install(machine, environment.root / place.parent, user(place.name))
    command = (environment.python, "-c", ("import p\n" if "SITE" in name else "") + OPEN, path)
    assert apply(machine, way, environment.root, *command).ok().lines == ["fell back"]
    install(machine, TOOLKIT, mocks.mock(CUBLAS))
    assert machine.run(*command).ok().lines == ["loaded" if way == "bundle" else "fell back"]
    assert apply(machine, way, environment.root, *command).ok().lines == ["loaded"]


@pytest.mark.parametrize("way", WAYS)
def test_a_script_that_tries_the_gpu_build_keeps_its_fallback(machine, way):
    app = gpu_build(machine, rpath("$ORIGIN"))
    start = script(machine, f"if {app} 2>/dev/null; then echo GPU; else echo CPU; fi", "app/start")
    plain = machine.run(start).ok()
    assert plain.lines == ["CPU"]
    assert apply(machine, way, machine.work / "app", start) == plain
    assert apply(machine, way, machine.work / "app", start, options=["--gpu-optional"]).ok().lines == (
        ["CPU"] if way == "run --no-follow" else ["GPU"]
    )


@pytest.mark.parametrize("way", WAYS_TO_START)
def test_only_the_commands_own_process_gets_one(machine, way):
    app = gpu_build(machine)
    result = machine.cudashim("run", program("starter.c"), way, app)
    assert ("cannot open shared object" not in result.stderr) == (way in (*EXEC_WAYS, "empty")), result


@pytest.mark.parametrize(
    "line",
    ["exec {app}", "exec env A=1 {app}", "exec sh -c 'exec {app}'", "{cudashim} run env {app}; exit $?"],
)
def test_it_gets_one_through_any_exec(machine, line):
    job = script(machine, line.format(app=gpu_build(machine), cudashim=prefix() / "bin/cudashim"))
    assert machine.cudashim("run", job).ok().stderr == ""


def test_so_it_does_with_a_follower_that_was_preloaded_by_hand(machine):
    app, env = gpu_build(machine), {"LD_PRELOAD": follower()}
    machine.run(script(machine, f"exec {app}"), env=env).ok()
    machine.run(script(machine, f"{app}; exit $?"), env=env).fails_with(OPTION)


@pytest.mark.parametrize("way", ["posix_spawn", "system"])
@pytest.mark.parametrize("is_preloaded", [False, True])
def test_a_child_does_not_inherit_its_parents(machine, way, is_preloaded):
    machine.put(f"/opt/bad/{CUBLAS}", b"")
    parent = program("starter.c", mocks.mock(CUBLAS), *[rpath("/opt/bad")] * is_preloaded)
    assert machine.cudashim("run", parent, way, "/bin/true").ok().stderr == ""
    assert f"{CUBLAS}: cannot open" in machine.cudashim("run", parent, way, gpu_build(machine)).stderr


def test_a_child_gets_one_in_place_of_a_stub(machine):
    install(machine, "/opt/stubs", mocks.link_stub())
    app = App(needs=(mocks.driver(),), flags=(mocks.listing("cuInit"),)).install(machine)
    command, env = ("sh", "-c", f"{app} cuInit; true"), {"LD_LIBRARY_PATH": "/opt/stubs"}
    assert machine.run(*command, env=env).ok()["cuInit"] == "34"
    assert machine.cudashim("run", *command, env=env).ok()["cuInit"] == "100"


def failing_commands(machine):
    python, app = with_package(machine).python, gpu_build(machine)
    return {
        "import": (python, "-c", IMPORT),
        "import in a child": ("sh", "-c", f"{python} -c '{IMPORT}'; exit $?"),
        "import in a grandchild": ("bash", "-c", f"""sh -c "{python} -c '{IMPORT}'; exit 4"; exit 5"""),
        "child": ("sh", "-c", f"{app}; exit $?"),
    }


@pytest.mark.parametrize("kind", ["import", "import in a child", "import in a grandchild", "child"])
def test_a_command_that_then_fails_is_told_the_ways_on(machine, kind):
    command = failing_commands(machine)[kind]
    plain, result = machine.run(*command), machine.cudashim("run", *command)
    *before, line = result.stderr.splitlines()
    assert plain.status != 0 and (result.status, before) == (plain.status, plain.stderr.splitlines())
    assert line.startswith(f"cudashim: {CUBLAS}") and "Install it" in line and OPTION in line
    assert machine.cudashim("run", *command, env={"CUDASHIM_QUIET": "1"}) == plain
    assert CUBLAS not in machine.cudashim("run", "--gpu-optional", *command).stderr.replace(
        f"no real {CUBLAS}", ""
    )


@pytest.mark.parametrize("ending", ["true", "false"])
def test_nothing_is_left_of_that_note(machine, ending):
    job = script(
        machine, f"{gpu_build(machine)} 2>/dev/null; ls /dev/shm /tmp | grep -c ^cudashim-missed; {ending}"
    )
    result = paste(machine, f"cudashim run {job}; ls /dev/shm /tmp | grep -c ^cudashim-missed")
    assert result.lines == ["1", "0"] and bool(result.stderr) == (ending == "false")


def test_the_option_is_not_offered_where_it_would_not_help(machine):
    environment = venv(machine)
    lacking = mocks.mock("libnppc.so.12", functions=("other",))
    add_package(machine, environment.site, CREATE, lacking, mocks.mock(CUBLAS))
    line = machine.cudashim("run", environment.python, "-c", IMPORT).stderr.splitlines()[-1]
    assert line.startswith("cudashim: libnppc.so.12") and "--gpu-optional" not in line
    assert "--gpu-optional" not in only_problem(machine, environment.root)["detail"]


def test_doctor_offers_the_option_and_it_works(machine):
    environment = venv(machine)
    add_package(machine, environment.site, "cuInit", mocks.driver())
    fix = only_problem(machine, environment.root)["fix"]
    assert fix.startswith(OPTION)
    paste(machine, f'{fix} "$@"', "-c", IMPORT).ok()


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("is_preloaded", [False, True])
def test_with_a_gpu_the_failure_is_only_put_off(machine, way, is_preloaded):
    give_gpus(machine)
    machine.put(f"/opt/bad/{CUBLAS}", b"")
    app = gpu_build(machine, rpath("/opt/bad" if is_preloaded else "$ORIGIN"))
    start = f"{app}-cudashim" if way == "bundle" else app
    assert apply(machine, way, app, start).ok().stderr == ""
    machine.env["CUDASHIM_QUIET"] = "1"
    result = apply(machine, way, app, start, CREATE)
    (line,) = result.stderr.splitlines()
    assert (result.status, result.stdout) == (127, "") and CUBLAS in line and CREATE in line


@pytest.mark.parametrize("reason", ["no GPU", "hidden", "option", "by hand"])
def test_otherwise_the_call_returns_its_error(machine, reason):
    app = gpu_build(machine)
    if reason == "no GPU":
        machine.kernel_module("575.57.08")
        install(machine, "/usr/lib", mocks.driver(100), "575.57.08")
    else:
        give_gpus(machine)
    env = {
        "hidden": {"CUDA_VISIBLE_DEVICES": ""},
        "by hand": {"LD_PRELOAD": prefix() / "lib/cudashim" / CUBLAS},
    }
    options = ["--gpu-optional"] * (reason == "option")
    assert machine.cudashim("run", *options, app, CREATE, env=env.get(reason)).ok()[CREATE] == "1"


def test_with_a_gpu_kernels_still_register(machine):
    give_gpus(machine)
    app = App(needs=(library("mock_runtime.c", CUDART, mocks.VERSION_NODE),), source="registers_kernels.c")
    assert app.run(machine).ok().stderr == ""
    assert app.run(machine, "launch").fails_with(CUDART).status == 127


def test_a_library_that_is_installed_later_is_used(machine):
    give_gpus(machine)
    app = gpu_build(machine, rpath("$ORIGIN"))
    assert machine.cudashim("bundle", app).status == 1
    real = install(machine, TOOLKIT, mocks.mock(CUBLAS))
    assert machine.run(f"{app}-cudashim", CREATE).ok()["from"] == real


def test_a_plain_bundle_puts_nothing_ahead_of_a_driver_that_works(machine):
    real = install(machine, "/usr/lib", mocks.driver(), "550.54.14")
    app = gpu_build(machine, mocks.driver(), rpath("$ORIGIN"))
    install(machine, TOOLKIT, mocks.mock(CUBLAS))
    machine.cudashim("bundle", app).ok()
    assert (app.parent / CUBLAS).exists() and not list(app.parent.rglob(DRIVER))
    assert real in machine.run(app, "loaded").ok().stdout


def test_what_replaces_a_parents_stub_does_not_reach_its_child(machine):
    install(machine, "/opt/stubs", mocks.link_stub())
    child = link_program(machine, machine.work / "child", mocks.driver())
    command = (program("starter.c", mocks.driver(), runpath("/opt/stubs")), "posix_spawn", child)
    for start in (machine.run(*command), machine.cudashim("run", *command)):
        assert f"{DRIVER}: cannot open" in start.stderr


def test_a_bundle_leaves_the_program_itself_failing_for_whoever_tries_it(machine):
    app = gpu_build(machine, rpath("$ORIGIN/../lib"))
    machine.run(machine.cudashim("bundle", app).lines[-1]).ok()
    machine.run(app).fails_with("cannot open")


def test_the_line_goes_into_no_file_of_data(machine):
    data = machine.work / "data"
    code = f"import os; os.close(2); os.open('{data}', os.O_WRONLY | os.O_CREAT)\n{GUARDED}; exit(1)"
    assert machine.cudashim("run", with_package(machine).python, "-c", code).status == 1
    assert data.read_text() == ""


def test_the_note_of_a_killed_command_is_removed_by_the_next(machine):
    app, count = gpu_build(machine), "ls /dev/shm /tmp | grep -c ^cudashim-missed"
    killed, whole = (f"cudashim run sh -c '{app}; {ending}'" for ending in ("kill -KILL $$", "true"))
    assert paste(machine, f"{killed}; {count}; {whole}; {count}").lines == ["1", "0"]


def test_with_a_gpu_doctor_does_not_promise_a_run_without_one(machine):
    app = link_program(machine, machine.work / "app/app", mocks.mock(CUDART))
    assert "runs as with no GPU" in only_problem(machine, app)["detail"]
    give_gpus(machine)
    assert "runs until it calls" in only_problem(machine, app)["detail"]
