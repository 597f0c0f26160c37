"""Doctor's text, JSON, colour and exit statuses."""

import os

import pytest
from harness import mocks
from harness.base_system import HOST
from harness.doctor import examine, only_problem, paste
from harness.mocks import CUSPARSE, install
from harness.python import IMPORT, add_package, add_wheel, venv
from harness.ways import client

HOSTILE = {
    "spaces": "my  files",
    "quotes": 'it\'s "here" \\',
    "dollar": "$(touch ran)`touch ran`$HOME",
    "newline": "one\ntouch ran\n",
    "controls": "a\tb\x1b[31m\r",
    "scripts": "данные-模型",
    "not UTF-8": os.fsdecode(b"caf\xe9\xff"),
    "option": "-rf",
}
every_name = pytest.mark.parametrize("name", HOSTILE.values(), ids=HOSTILE)


def off_the_path(machine, directory="/app"):
    right = install(machine, "/usr/local/cuda/lib64", mocks.mock(CUSPARSE))
    return client(mocks.mock(CUSPARSE), path=f"{directory}/app").install(machine), right


def printed_fix(result):
    return result.stdout.partition("\n    fix  ")[2].partition("\n     or  ")[0]


def test_the_text_has_what_is_wrong_the_evidence_and_the_fix(machine):
    app, right = off_the_path(machine)
    result = machine.cudashim("doctor", app)
    assert (result.status, result.stderr) == (1, "")
    assert result.stdout.partition("\n\n")[0].splitlines() == [
        f"problem  {CUSPARSE} is on this machine, but where the loader does not look",
        "  needs  /app/app",
        "   gets  nothing",
        f"   fits  {right}  (toolkit)",
        "    fix  cudashim run /app/app",
        "     or  cudashim bundle /app/app  # for good",
    ]


@pytest.mark.parametrize(
    ("on_terminal", "env", "coloured"),
    [
        (True, {}, True),
        (True, {"NO_COLOR": ""}, True),
        (True, {"NO_COLOR": "1"}, False),
        (True, {"TERM": "dumb"}, False),
        (False, {"TERM": "xterm"}, False),
    ],
)
def test_colour(machine, on_terminal, env, coloured):
    machine.env.update(env)
    screen, terminal = os.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb"):
        redirection = f">{HOST}{os.ttyname(terminal)}" if on_terminal else ""
        piped = paste(machine, f"cudashim doctor {redirection}").ok().stdout
        text = reader.read(4096).decode() if on_terminal else piped
    assert "no NVIDIA driver" in text and ("\x1b[" in text) == coloured


@pytest.mark.parametrize("bad", ["absent", "text", "empty", "cut short", "unreadable", "folder", "pipe"])
def test_what_cannot_be_read_gets_a_sentence_and_status_2(machine, bad):
    path = machine.work / "input"
    whole = mocks.driver().read_bytes()
    contents = {"text": b"words\n" * 20, "empty": b"", "cut short": whole[:200], "unreadable": whole}
    if bad in contents:
        machine.put(path, contents[bad])
        path.chmod(0 if bad == "unreadable" else 0o644)
    elif bad != "absent":
        (os.mkdir if bad == "folder" else os.mkfifo)(path)
    result = machine.cudashim("doctor", "--json", "/bin/true", path)
    assert (result.status, result.stdout) == (2, "")
    assert result.stderr.startswith(f"cudashim: cannot read '{path}': ")


def test_bad_usage(machine):
    assert machine.cudashim("doctor", "--jsno").fails_with("--jsno").status == 2


def test_several_paths_give_one_report(machine):
    apps = [off_the_path(machine, directory)[0] for directory in ("/one", "/two")]
    problems = examine(machine, "/bin/true", *apps, apps[0])["problems"]
    assert [problem["needed_by"] for problem in problems] == apps


def test_a_shell_script_is_not_passed_off_as_healthy(machine):
    script = machine.put("/app/start", f"#!/bin/sh\nexec {off_the_path(machine)[0]}\n")
    assert any("only its interpreter" in note for note in examine(machine, script)["notes"])


@every_name
def test_a_programs_path_stays_text(machine, name):
    app, right = off_the_path(machine, machine.cwd / name)
    machine.run(app).fails_with("cannot open shared object file")
    problem = only_problem(machine, "--", f"{name}/app")
    text = machine.cudashim("doctor", "--", f"{name}/app")
    assert problem["needed_by"] == app
    assert printed_fix(text) == problem["fix"]
    assert "\x1b" not in text.stdout
    assert paste(machine, f"{problem['fix']} cusparseCreate").ok()["from"] == right
    assert not (machine.cwd / "ran").exists()


@every_name
@pytest.mark.parametrize("part", ["root", "site"])
def test_an_environments_path_stays_text(machine, name, part):
    environment = venv(machine, name)
    add_package(machine, environment.site, "cusparseCreate", mocks.mock(CUSPARSE))
    add_wheel(machine, environment.site, mocks.mock(CUSPARSE))
    machine.run(environment.python, "-c", IMPORT).fails_with("ImportError")
    fix = only_problem(machine, getattr(environment, part))["fix"]
    line = f'{fix} -c "$2"' if part == "root" else f'{fix}; "$1" -c "$2"'
    assert f"/nvidia/cusparse/lib/{CUSPARSE}" in paste(machine, line, environment.python, IMPORT).ok().stdout
    assert not (machine.cwd / "ran").exists()
