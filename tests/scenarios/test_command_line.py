"""Arguments, messages and exit statuses of the command."""

import re
import signal

import pytest
from harness import mocks, program
from harness.mocks import DRIVER, JITLINK, install
from harness.ways import App, client, which


@pytest.mark.parametrize("command", [(), ("run",), ("which",)], ids=str)
def test_help(machine, command):
    result = machine.cudashim(*command, "--help").ok()
    assert result.stderr == ""
    for name in command or ("run", "which"):
        assert name in result.stdout


def test_version(machine):
    assert re.fullmatch(r"cudashim \d+\.\d+\.\d+\n", machine.cudashim("--version").ok().stdout)


@pytest.mark.parametrize(
    ("arguments", "status", "named"),
    [
        ((), 2, "--help"),
        (("frobnicate",), 2, "frobnicate"),
        (("run",), 125, "run"),
        (("run", "--"), 125, "run"),
        (("run", "--frobnicate", "true"), 125, "--frobnicate"),
        (("which",), 2, "which"),
        (("which", "--frobnicate", "cuda"), 2, "--frobnicate"),
        (("which", "cuda", "--for"), 2, "--for"),
        (("which", "--for", "/no/such/file", "cuda"), 2, "/no/such/file"),
        (("which", "cuda", "cusparse"), 2, "which"),
        (("which", "frobnicate"), 2, "frobnicate"),
        (("which", "cuda"), 1, "cuda"),
    ],
    ids=str,
)
def test_errors(machine, arguments, status, named):
    result = machine.cudashim(*arguments).fails_with(named)
    assert (result.status, result.stdout) == (status, "")


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("missing", 127),
        ("./missing", 127),
        ("", 127),
        ("./no-interpreter", 127),
        ("./not-executable", 126),
        ("not-executable", 126),
        ("./own-interpreter", 126),
        ("./fifo", 126),
        ("./loop", 126),
        ("/usr", 126),
    ],
)
def test_a_program_that_cannot_start_gets_the_status_of_env(machine, name, status):
    machine.put(machine.cwd / "no-interpreter", "#!/no/such/interpreter\n")
    machine.put(machine.cwd / "own-interpreter", "#!./own-interpreter\n")
    machine.put(machine.cwd / "not-executable", "#!/bin/sh\n")
    machine.symlink(machine.cwd / "loop", "loop")
    machine.run("sh", "-c", "mkfifo fifo && chmod +x fifo ./*-interpreter").ok()
    machine.env["PATH"] += f":{machine.cwd}"
    assert machine.run("env", name).status == status
    assert machine.cudashim("run", name).fails_with(name).status == status


@pytest.mark.parametrize(("script", "status"), [("exit 42", 42), ("kill -TERM $$", -signal.SIGTERM)])
def test_the_programs_own_status_comes_back(machine, script, status):
    assert machine.cudashim("run", "sh", "-c", script).status == status


@pytest.mark.parametrize("separator", [(), ("--",)], ids=str)
def test_arguments_pass_untouched(machine, separator):
    arguments = ["--help", "--", "", "two words", "$(x) `y` *", "line\nbreak", "\udcff"]
    result = machine.cudashim("run", *separator, "printf", "[%s]", *arguments).ok()
    assert result.stdout == "".join(f"[{argument}]" for argument in arguments)


def test_name_input_and_descriptors_are_as_without_it(machine):
    install(machine, "/usr/lib64-nvidia", mocks.driver())
    command = (
        "sh",
        "-c",
        'echo "$0"; cat; ls /proc/self/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status; umask',
    )
    expected = machine.run(*command, stdin="input\n").ok()
    assert machine.cudashim("run", *command, stdin="input\n") == expected


def test_a_script_with_no_interpreter_line_runs_as_under_env(machine):
    machine.outside(machine.put("/app/script", "echo ran\n")).chmod(0o755)
    assert machine.cudashim("run", "/app/script").ok().stdout == "ran\n"


@pytest.mark.parametrize("kind", ["static", "unreadable"])
def test_a_program_that_cannot_be_analysed_still_runs(machine, kind):
    file = program("client.c", "-static") if kind == "static" else program("client.c")
    machine.outside(machine.put("/app/app", file)).chmod(0o755 if kind == "static" else 0o111)
    result = machine.cudashim("run", "/app/app", "environment").ok()
    assert result.stdout == machine.run("/app/app", "environment").stdout
    assert ("is not cured, since it is linked statically" in result.stderr) == (kind == "static")


def test_the_program_is_found_on_path_and_through_a_symlink(machine):
    real = install(machine, "/app/lib", mocks.mock(JITLINK))
    install(machine, "/usr/local/cuda/lib64", mocks.mock(JITLINK))
    app = App(needs=(mocks.mock(JITLINK), mocks.driver()), runpath="$ORIGIN/../lib")
    machine.symlink("/opt/bin/tool", app.install(machine))
    machine.put("/opt/earlier/tool", "not executable")
    env = {"PATH": "/opt/earlier:/opt/bin"}
    result = machine.cudashim("run", "tool", "cuInit", mocks.FUNCTION[JITLINK], env=env).ok()
    assert (result["cuInit"], result["from"]) == ("100", real)


def test_a_library_that_nothing_can_supply_is_named(machine):
    result = client(mocks.mock("libcublas.so.12", functions=("x",)), "x").run(machine)
    assert result.fails_with("libcublas.so.12").status == 127


@pytest.mark.parametrize(
    ("soname", "names"),
    [
        (DRIVER, ["cuda", "libcuda", "libcuda.so", DRIVER]),
        (JITLINK, ["nvJitLink", "nvjitlink", "libnvJitLink.so", JITLINK]),
        ("libcusparse.so.11", ["cusparse", "libcusparse.so.11"]),
        ("libcublas.so.12", ["cublas", "libcublas.so.12"]),
    ],
)
def test_which_takes_short_and_full_names(machine, soname, names):
    real = install(machine, "/usr/lib", mocks.mock(soname, functions=("x",)))
    assert {name: which(machine, name) for name in names} == {name: [real] for name in names}


def test_which_prints_one_path_unless_asked_for_all(machine):
    files = [install(machine, directory, mocks.driver()) for directory in ("/usr/lib", "/usr/lib64-nvidia")]
    assert which(machine, "cuda") == files[:1]
    assert which(machine, "--all", "cuda") == files
