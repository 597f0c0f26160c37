"""Python under run: finding the packages, and curing what their modules would meet."""

import shutil
from pathlib import Path

import pytest
from harness import mocks
from harness.doctor import examine, only_problem, paste
from harness.fixtures import rpath, runpath
from harness.mocks import CUSPARSE, DRIVER, JITLINK, NVTX, USES_JITLINK, install
from harness.python import IMPORT, INTERPRETER, SITE, add_package, add_wheel, conda, venv
from harness.ways import stand_in

CANNOT_OPEN = "cannot open shared object file"
PRINT_ENVIRONMENT = "import os; print(sorted(os.environ.items()))"
PRINT_MAPS = "print(open('/proc/self/maps').read())"


def broken_package(machine, site):
    """It has no run path to its wheel, whose file is returned."""
    add_package(machine, site, "cusparseCreate", mocks.mock(CUSPARSE))
    return add_wheel(machine, site, mocks.mock(CUSPARSE))


def assert_cured(machine, command, right, symptom=CANNOT_OPEN):
    assert symptom in machine.run(*command).stderr
    after = machine.cudashim("run", *command).ok()
    assert (after["from"], after.stderr) == (right, "")


def script(machine, path, text):
    machine.outside(machine.put(path, f"{text}\n{IMPORT}\n")).chmod(0o755)
    return path


FIRST_LINES = {
    "path": "#!{python}",
    "path and option": "#! {python} -u",
    "env": "#!/usr/bin/env python3",
    "env -S": "#!/usr/bin/env -S python -u",
    "pip": "#!/bin/sh\n'''exec' {python} \"$0\" \"$@\"\n' '''",
    "pip, quoted": "#!/bin/sh\n'''exec' \"{python}\" \"$0\" \"$@\"\n' '''",
    "uv, relocatable": "#!/bin/sh\n"
    "'''exec' \"$(dirname -- \"$(realpath -- \"$0\")\")\"/'python' \"$0\"\n' '''",
}


@pytest.mark.parametrize("form", FIRST_LINES)
def test_a_script_is_followed_to_its_packages(machine, form):
    environment = venv(machine, "my venv" if "," in form else "venv")
    right = broken_package(machine, environment.site)
    if "env" in form:
        machine.env["PATH"] = f"{environment.root}/bin:/usr/bin:/bin"
    tool = script(machine, environment.root / "bin/tool", FIRST_LINES[form].format(python=environment.python))
    link = machine.symlink(machine.work / "link", tool)
    assert_cured(machine, [link], right)
    assert paste(machine, only_problem(machine, link)["fix"]).ok()["from"] == right


@pytest.mark.parametrize("first_line", ["", "#!/usr/bin/env python"])
def test_doctor_takes_a_file_that_is_given_to_python(machine, first_line):
    environment = venv(machine)
    right = broken_package(machine, environment.site)
    machine.env["PATH"] = f"{environment.root}/bin:/usr/bin:/bin"
    machine.put(machine.cwd / "train.py", f"{first_line}\n{IMPORT}\n")
    machine.run("python", "train.py").fails_with(CANNOT_OPEN)
    assert paste(machine, only_problem(machine, "train.py")["fix"]).ok()["from"] == right


# Each returns an interpreter, and a directory that it imports from.
def in_venv(machine):
    environment = venv(machine)
    return environment.python, environment.site


def in_conda(machine):
    environment = conda(machine)
    return environment.python, environment.site


def system_python(machine):
    """A copy, since a link would lead it to the host's packages."""
    return machine.put(INTERPRETER, Path(INTERPRETER))


def in_system_site(machine):
    return system_python(machine), Path("/usr/local", SITE).with_name("dist-packages")


def in_user_site(machine):
    return system_python(machine), machine.home / ".local" / SITE


def in_user_base(machine):
    machine.env["PYTHONUSERBASE"] = "/srv/user"
    return system_python(machine), Path("/srv/user", SITE)


def on_pythonpath(machine):
    machine.env["PYTHONPATH"] = "/srv/none:/srv/target"
    return venv(machine).python, "/srv/target"


def in_path_file(machine):
    python, site = in_venv(machine)
    machine.put(site / "editable.pth", "# comment\r\nimport os\r\n../../../../source\r\n")
    return python, machine.work / "source"


def in_current_directory(machine):
    return venv(machine).python, machine.cwd


PLACES = [in_venv, in_conda, in_system_site, in_user_site, in_user_base, on_pythonpath, in_path_file]


@pytest.mark.parametrize("place", [*PLACES, in_current_directory], ids=lambda place: place.__name__)
def test_packages_are_found_where_python_finds_them(machine, place):
    python, site = place(machine)
    assert_cured(machine, [python, "-c", IMPORT], broken_package(machine, site))


@pytest.mark.parametrize(
    "arguments",
    [["-m", "main"], ["-um", "main"], ["-W", "ignore", "-X", "utf8", "sub/main.py", "-I"]],
    ids=str,
)
def test_the_interpreters_arguments(machine, arguments):
    directory = machine.cwd / "sub" if "sub/main.py" in arguments else machine.cwd
    script(machine, directory / "main.py", "")
    assert_cured(machine, [venv(machine).python, *arguments], broken_package(machine, directory))


@pytest.mark.parametrize(
    ("place", "option"),
    [(in_user_site, "-s"), (in_user_site, "-I"), (on_pythonpath, "-E"), (in_venv, "-S")],
)
def test_what_python_cannot_import_changes_nothing(machine, place, option):
    python, site = place(machine)
    broken_package(machine, site)
    machine.run(python, option, "-c", IMPORT).fails_with("No module named")
    command = (python, option, "-c", PRINT_ENVIRONMENT)
    assert machine.cudashim("run", *command) == machine.run(*command).ok()


@pytest.mark.parametrize("ahead", [in_user_site, on_pythonpath])
def test_a_package_that_another_hides_is_no_problem(machine, ahead):
    broken_package(machine, in_system_site(machine)[1])
    assert only_problem(machine, INTERPRETER)["kind"] == "off-path"
    site = ahead(machine)[1]
    add_package(machine, site, "getpid")
    machine.put(f"{site}/package-2.dist-info/METADATA", "")
    machine.run(INTERPRETER, "-c", IMPORT).ok()
    assert examine(machine, INTERPRETER)["problems"] == []


SPELLINGS = {
    "plain": str,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "byte-order mark": lambda text: "\ufeff" + text,
    "other case": str.upper,
}


@pytest.mark.parametrize("shares", [True, False])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_pyvenv_cfg_reads_the_same(machine, spelling, shares):
    environment = venv(machine)
    broken_package(machine, in_user_site(machine)[1])
    text = f"include-system-site-packages = {str(shares).lower()}\nversion = 3\n"
    machine.put(environment.root / "pyvenv.cfg", SPELLINGS[spelling](text))
    assert len(examine(machine, environment.root)["problems"]) == shares


# Each returns the symptom, doctor's kind, and the file that should answer.
def wheels_off_the_path(machine, site):
    add_package(machine, site, USES_JITLINK, mocks.cusparse(12, 4))
    add_wheel(machine, site, mocks.cusparse(12, 4))
    install(machine, "/usr/local/cuda-12.9/lib64", mocks.jitlink(12, 9))
    return CANNOT_OPEN, "off-path", add_wheel(machine, site, mocks.jitlink(12, 4))


def a_system_copy_shadows_the_wheels(machine, site):
    path = runpath("$ORIGIN/../nvidia/cusparse/lib")
    add_package(machine, site, USES_JITLINK, mocks.cusparse(12, 4), path)
    add_wheel(machine, site, mocks.cusparse(12, 4))
    install(machine, "/usr/local/cuda-12.1/lib64", mocks.jitlink(12, 1))
    machine.env["LD_LIBRARY_PATH"] = "/usr/local/cuda-12.1/lib64"
    return "undefined symbol", "shadowed", add_wheel(machine, site, mocks.jitlink(12, 4))


def an_old_copy_behind_rpath(machine, site):
    add_package(machine, site, USES_JITLINK, mocks.cusparse(12, 4), rpath("/opt/old"))
    install(machine, "/opt/old", mocks.cusparse(12, 4))
    install(machine, "/opt/old", mocks.jitlink(12, 1))
    return "undefined symbol", "shadowed", add_wheel(machine, site, mocks.jitlink(12, 4))


def nvtx_is_not_linked(machine, site):
    add_package(machine, site, "nvtxRangePushA")
    return "undefined symbol: nvtxRangePushA", "unlinked", ""


def the_driver_is_not_linked(machine, site):
    add_package(machine, site, "cuInit")
    return "undefined symbol: cuInit", "unlinked", install(machine, "/usr/lib", mocks.driver())


def cublas(soname):
    return mocks.library("mock.c", soname, mocks.listing("cublasCreate_v2"))


def a_hashed_name_is_needed(machine, site):
    add_package(machine, site, "cublasCreate_v2", cublas("libcublas-1a2b3c4d.so.12"))
    return CANNOT_OPEN, "off-path", add_wheel(machine, site, cublas("libcublas.so.12"))


def a_hashed_name_is_there(machine, site):
    add_package(machine, site, "cublasCreate_v2", cublas("libcublas.so.12"))
    return (
        CANNOT_OPEN,
        "off-path",
        install(machine, site / "other.libs", cublas("libcublas-1a2b3c4d.so.12.4")),
    )


def nvtoolsext_is_gone(machine, site):
    add_package(machine, site, "nvtxRangePop", mocks.mock(NVTX, functions=("nvtxRangePop",)))
    return CANNOT_OPEN, "missing", ""


FAULTS = [
    wheels_off_the_path,
    a_system_copy_shadows_the_wheels,
    an_old_copy_behind_rpath,
    nvtx_is_not_linked,
    the_driver_is_not_linked,
    a_hashed_name_is_needed,
    a_hashed_name_is_there,
    nvtoolsext_is_gone,
]


@pytest.mark.parametrize("set_up", FAULTS, ids=lambda set_up: set_up.__name__)
def test_a_fault_is_named_and_the_fix_cures_it(machine, set_up):
    environment = venv(machine)
    symptom, kind, right = set_up(machine, environment.site)
    machine.run(environment.python, "-c", IMPORT).fails_with(symptom)
    problems = examine(machine, environment.root)["problems"]
    assert {problem["kind"] for problem in problems} == {kind}
    # With no real file to name, our nvToolsExt answers.
    evidence = f"fits: {right}" if right else NVTX
    assert any(evidence in problem["detail"] for problem in problems)
    for problem in problems:
        assert problem["needed_by"].startswith((str(environment.site), "/opt/old/"))
        assert f"needs: {problem['needed_by']}" in problem["detail"]
        cured = paste(machine, f'{problem["fix"]} -c "$1"', f"{IMPORT}; {PRINT_MAPS}").ok()
        assert (cured["from"], cured.stderr) == (right, "")
        assert f" {right or stand_in(NVTX).resolve()}\n" in cured.stdout


@pytest.mark.parametrize("opener", ["module", "script", "package"])
def test_a_library_that_is_opened_by_name(machine, opener):
    environment = venv(machine)
    code = IMPORT
    if opener == "module":
        add_package(machine, environment.site, "cusparseCreate", f'-DOPENS="{CUSPARSE}"')
    else:
        code = f"import ctypes as c; w = c.create_string_buffer(4096); c.CDLL('{CUSPARSE}').cusparseCreate(w)"
        code += "; print('from=' + w.value.decode())"
    if opener == "package":
        machine.put(environment.site / "pure.py", code)
        code, right = "import pure", add_wheel(machine, environment.site, mocks.mock(CUSPARSE))
    else:
        right = install(machine, "/usr/local/cuda/lib64", mocks.mock(CUSPARSE))
    assert_cured(machine, [environment.python, "-c", code], right)


@pytest.mark.parametrize("soname", [DRIVER, JITLINK])
def test_opening_by_name_never_gets_a_stand_in(machine, soname):
    code = f"import ctypes; ctypes.CDLL('{soname}')"
    machine.cudashim("run", venv(machine).python, "-c", code).fails_with(CANNOT_OPEN)


def test_a_healthy_environment_gets_no_problem_and_no_change(machine):
    environment = venv(machine)
    path = runpath("$ORIGIN/../nvidia/cusparse/lib")
    add_package(machine, environment.site, "cusparseCreate", mocks.mock(CUSPARSE), path)
    right = add_wheel(machine, environment.site, mocks.mock(CUSPARSE))
    install(machine, "/usr/local/cuda/lib64", mocks.mock(CUSPARSE))
    report = examine(machine, environment.root)
    assert report["problems"] == []
    assert [library["path"] for library in report["libraries"]] == [right]
    command = (environment.python, "-c", f"{IMPORT}; {PRINT_ENVIRONMENT}")
    assert machine.cudashim("run", *command) == machine.run(*command).ok()


def test_nothing_is_stale_after_a_package_is_added_or_removed(machine):
    environment = venv(machine)
    untouched = (environment.python, "-c", PRINT_ENVIRONMENT)
    imports = (environment.python, "-c", IMPORT)
    toolkit = install(machine, "/usr/local/cuda/lib64", mocks.mock(CUSPARSE))
    assert machine.cudashim("run", *untouched) == machine.run(*untouched)
    add_package(machine, environment.site, "cusparseCreate", mocks.mock(CUSPARSE))
    assert_cured(machine, imports, toolkit)
    assert_cured(machine, imports, add_wheel(machine, environment.site, mocks.mock(CUSPARSE)))
    shutil.rmtree(environment.site / "nvidia")
    assert_cured(machine, imports, toolkit)
    shutil.rmtree(environment.site / "package")
    assert machine.cudashim("run", *untouched) == machine.run(*untouched)


def test_another_modules_missing_library_does_not_hold_up_the_cure(machine):
    environment = venv(machine)
    right = broken_package(machine, environment.site)
    optional = mocks.mock(
        "extra.abi3.so", mocks.mock("libextra.so.1", functions=("a",)), functions=("PyInit_extra",)
    )
    install(machine, environment.site / "package", optional)
    fixes = {each["library"]: each["fix"] for each in examine(machine, environment.python)["problems"]}
    advice, _, command = fixes[CUSPARSE].partition(": ")
    assert advice == "# this leaves the problem with libextra.so.1, but cures this one"
    assert paste(machine, f'{command} "$@"', "-c", IMPORT).ok()["from"] == right
