"""The whole input is read, and the inputs that people type first are understood."""

import pytest
from harness import mocks
from harness.bundles import TOOLKIT, bundle, link_program
from harness.doctor import examine, only_problem, paste
from harness.fixtures import rpath, runpath
from harness.mocks import install
from harness.python import IMPORT, INTERPRETER, add_package, conda, venv
from harness.samples import (
    CANNOT_OPEN,
    CUDART,
    MALLOC,
    answering,
    caller,
    cudart,
    cudart_package,
    cudart_program,
    importing,
    leaf,
)
from test_limits import pe

PE_CHARACTERISTICS_AT = 86
PE_EXECUTABLE = b"\x22\0"


@pytest.fixture
def root(machine):
    return machine.work / "app"


@pytest.fixture
def real(machine):
    """A runtime where the loader does not look."""
    return install(machine, TOOLKIT, cudart())


def broken_program(machine, path):
    machine.run(cudart_program(machine, path)).fails_with(CANNOT_OPEN)
    return path


def broken_environment(machine, environment):
    cudart_package(machine, environment.site)
    machine.run(*importing(environment)).fails_with(CANNOT_OPEN)
    return environment


def assert_off_path(problem, needed_by):
    assert (problem["kind"], problem["library"], problem["needed_by"]) == ("off-path", CUDART, str(needed_by))


def module_of(environment):
    return environment.site / "package/native.abi3.so"


@pytest.mark.parametrize("directory", ["libexec", "_internal", "opt/vendor/tools/x86_64/bin"])
def test_a_program_at_any_depth(machine, root, real, directory):
    link_program(machine, root / "bin/healthy")
    app = broken_program(machine, root / directory / "worker")
    problem = only_problem(machine, root)
    assert_off_path(problem, app)
    assert answering(paste(machine, f"{problem['fix']} {MALLOC}")) == real
    assert answering(machine.run(bundle(machine, root), MALLOC)).startswith(str(root))


@pytest.mark.parametrize("directory", ["lib/plugins/codecs", "_internal/package"])
def test_a_plug_in_at_any_depth(machine, root, real, directory):
    host = link_program(machine, root / "bin/host")
    plug_in = install(machine, root / directory, caller("plugin.so", MALLOC, cudart()))
    steps = (f"open:{plug_in}", "work")
    machine.run(host, *steps).fails_with(CANNOT_OPEN)
    assert answering(machine.run(host, *steps, env={"LD_LIBRARY_PATH": TOOLKIT})) == real
    assert_off_path(only_problem(machine, root), plug_in)
    assert answering(machine.run(bundle(machine, root), *steps)).startswith(str(root))


@pytest.mark.parametrize("soname", ["libcublas.so.12", "libother.so.1"])
def test_a_library_that_only_a_plug_in_misses(machine, root, soname):
    host = link_program(machine, root / "bin/host")
    plug_in = install(machine, root / "lib/plugins", leaf("plugin.so", leaf(soname)))
    machine.run(host, f"open:{plug_in}").fails_with(f"{soname}: {CANNOT_OPEN}")
    problem = only_problem(machine, root)
    assert (problem["kind"], problem["library"], problem["needed_by"]) == ("missing", soname, plug_in)


def test_a_plug_in_for_a_driver_that_the_machine_lacks_is_only_a_note(machine, root):
    host = link_program(machine, root / "bin/host")
    plug_in = install(machine, root / "lib/plugins", leaf("plugin.so", mocks.driver()))
    machine.run(host, f"open:{plug_in}").fails_with(CANNOT_OPEN)
    report = examine(machine, root)
    assert report["problems"] == []
    assert report["examined"][0]["libraries"] == 1
    assert any("driver" in note for note in report["notes"])


def test_a_library_is_judged_with_the_run_path_of_the_program_that_loads_it(machine, root):
    own = caller("libown.so", MALLOC, cudart())
    _, shipped = (install(machine, root / "lib", file) for file in (own, cudart()))
    app = link_program(machine, root / "bin/app", own, rpath("$ORIGIN/../lib"))
    assert answering(machine.run(app, "work")) == shipped
    report = examine(machine, root)
    assert report["problems"] == []
    assert report["verdict"] == "healthy"


def libtorch(machine, root):
    install(machine, root / "lib", leaf("libtorch.so"))


def windows_installer(machine, root):
    library = pe(dependencies=1).replace(b"a.dll".ljust(12, b"\0"), b"kernel32.dll")
    content = bytearray(library.ljust(2 << 20, b"\0"))
    content[PE_CHARACTERISTICS_AT : PE_CHARACTERISTICS_AT + 2] = PE_EXECUTABLE
    machine.outside(machine.put(root / "bin/a-setup.exe", bytes(content))).chmod(0o755)


def damaged_and_odd_files(machine, root):
    machine.put(root / "share/sample.so", cudart().read_bytes()[:40])
    machine.symlink(root / "share/circle", "..")
    machine.symlink(root / "share/gone", "nowhere")
    machine.run("mkfifo", root / "share/pipe").ok()


def a_link_to_python(machine, root):
    machine.symlink(root / "bin/python3", INTERPRETER)


@pytest.mark.parametrize("clutter", [libtorch, windows_installer, damaged_and_odd_files, a_link_to_python])
def test_whatever_else_lies_in_the_folder(machine, root, real, clutter):
    app = broken_program(machine, root / "bin/viewer")
    clutter(machine, root)
    problems = [problem for problem in examine(machine, root)["problems"] if problem["library"] == CUDART]
    assert len(problems) == 1
    assert_off_path(problems[0], app)
    start = machine.cudashim("bundle", root).ok().lines[-1]
    assert answering(machine.run(start, MALLOC)).startswith(str(root))


def test_a_linux_program_in_a_folder_named_as_on_windows(machine, root, real):
    a_link_to_python(machine, root)
    app = broken_program(machine, root / "Scripts/app")
    assert_off_path(only_problem(machine, app), app)
    assert answering(machine.cudashim("run", app, MALLOC)) == real


@pytest.mark.parametrize("path", ["bin/tool", "libexec/vendor/tool", "lib/libtool.so"])
def test_a_conda_prefix_is_more_than_its_packages(machine, real, path):
    file = conda(machine).root / path
    if file.suffix == ".so":
        machine.put(file, leaf(file.name, cudart()))
        machine.run(link_program(machine, machine.work / "host"), f"open:{file}").fails_with(CANNOT_OPEN)
    else:
        broken_program(machine, file)
    assert_off_path(only_problem(machine, machine.work / "conda"), file)


def test_a_program_on_path(machine, root, real):
    app = broken_program(machine, root / "bin/tool")
    machine.env["PATH"] = f"/usr/bin:{app.parent}:/bin"
    problem = only_problem(machine, "tool")
    assert_off_path(problem, app)
    assert answering(paste(machine, f"{problem['fix']} {MALLOC}")) == real


def test_python_on_path(machine, real):
    environment = broken_environment(machine, venv(machine))
    machine.env["PATH"] = f"{environment.root}/bin:/usr/bin:/bin"
    problem = only_problem(machine, "python")
    assert_off_path(problem, module_of(environment))
    assert answering(paste(machine, f'{problem["fix"]} -c "$1"', IMPORT)) == real


def test_a_file_in_the_current_directory_comes_before_one_on_path(machine, real):
    app = broken_program(machine, machine.cwd / "true")
    assert_off_path(only_problem(machine, "true"), app)


@pytest.mark.parametrize("named", [".", "PROJECT"])
def test_a_project_folder_means_its_environment(machine, real, named):
    environment = broken_environment(machine, venv(machine, "project/.venv"))
    project = environment.root.parent
    machine.put(project / "train.py", IMPORT)
    problem = only_problem(machine, named.replace("PROJECT", str(project)), cwd=project)
    assert_off_path(problem, module_of(environment))
    assert answering(paste(machine, f'{problem["fix"]} -c "$1"', IMPORT, cwd=project)) == real


@pytest.mark.parametrize(("variable", "make"), [("VIRTUAL_ENV", venv), ("CONDA_PREFIX", conda)])
def test_with_no_path_the_active_environment_is_examined(machine, real, variable, make):
    environment = broken_environment(machine, make(machine))
    assert examine(machine)["problems"] == []
    problem = only_problem(machine, env={variable: environment.root})
    assert_off_path(problem, module_of(environment))


def test_a_venv_that_is_active_inside_a_conda_prefix_is_the_one_examined(machine, real):
    outer, inner = broken_environment(machine, conda(machine)), venv(machine)
    add_package(machine, inner.site, MALLOC, cudart(), runpath(TOOLKIT))
    assert answering(machine.run(*importing(inner))) == real
    report = examine(machine, env={"VIRTUAL_ENV": inner.root, "CONDA_PREFIX": outer.root})
    assert report["problems"] == []
    paths = [entry["path"] for entry in report["examined"]]
    assert str(inner.root) in paths and str(outer.root) not in paths


def test_an_editable_namespace_package(machine, real):
    environment = venv(machine)
    cudart_package(machine, machine.work / "source/organisation")
    machine.put(environment.site / "editable.pth", f"{machine.work}/source\n")
    command = importing(environment, "organisation.package")
    machine.run(*command).fails_with(CANNOT_OPEN)
    assert answering(machine.run(*command, env={"LD_LIBRARY_PATH": TOOLKIT})) == real
    assert answering(machine.cudashim("run", *command)) == real


def test_a_script_with_crlf_line_ends_is_not_passed_off_as_healthy(machine, real):
    environment = broken_environment(machine, venv(machine))
    machine.env["PATH"] = f"{environment.root}/bin:/usr/bin:/bin"
    machine.put(machine.cwd / "train.py", f"#!/usr/bin/env python\r\n{IMPORT}\r\n")
    assert answering(machine.cudashim("run", "python", "train.py")) == real
    result = machine.cudashim("doctor", "train.py")
    assert result.status in (1, 2), result
    assert any(cause in result.stdout + result.stderr for cause in (CUDART, "line end", "CRLF")), result


@pytest.mark.parametrize("place", [".venv", "runtime/env"])
def test_an_application_and_the_venv_inside_it(machine, root, real, place):
    app = broken_program(machine, root / "bin/app")
    environment = broken_environment(machine, venv(machine, name=f"app/{place}"))
    assert examine(machine, root)["examined"][0]["packages"] == 1
    assert_off_path(only_problem(machine, root), app)
    assert answering(machine.run(bundle(machine, root), MALLOC)).startswith(str(root))
    assert answering(machine.run(*importing(environment))) == real


def test_a_projects_own_package(machine, root, real):
    environment = venv(machine, name="app/.venv")
    module = cudart_package(machine, root)
    machine.run(*importing(environment), env={"PYTHONPATH": root}).fails_with(CANNOT_OPEN)
    assert_off_path(only_problem(machine, root), module)


@pytest.mark.parametrize("sign", ["x-1.dist-info/RECORD", "share/cmake/Torch/TorchConfig.cmake"])
def test_libexec_in_a_folder_of_another_kind(machine, root, real, sign):
    machine.put(root / sign, "")
    app = broken_program(machine, root / "libexec/worker")
    assert str(app) in [problem["needed_by"] for problem in examine(machine, root)["problems"]]


def test_an_environments_program_with_a_dot_in_its_name(machine, real):
    environment = conda(machine)
    app = broken_program(machine, environment.root / "bin/pmemd.cuda")
    assert_off_path(only_problem(machine, environment.root), app)


def test_a_variant_of_a_library_that_the_program_links(machine, root, real):
    plain = leaf("libbackend.so")
    install(machine, root / "lib", plain)
    link_program(machine, root / "bin/host", plain, runpath("$ORIGIN/../lib"))
    variant = install(machine, root / "lib/cuda", leaf("libbackend.so", cudart()))
    assert_off_path(only_problem(machine, root), variant)


def test_a_plug_ins_host_is_a_program_that_calls_dlopen(machine, root, real):
    link_program(machine, root / "bin/a-tool", source="starts_sibling.c")
    link_program(machine, root / "bin/viewer")
    plug_in = install(machine, root / "plugins", caller("plugin.so", MALLOC, cudart()))
    assert bundle(machine, root) == root / "bin/viewer-cudashim"
    assert answering(machine.run(root / "bin/viewer-cudashim", f"open:{plug_in}", "work")).startswith(
        str(root)
    )


def test_pyinstallers_directory_is_on_the_library_path(machine, root, real):
    link_program(machine, root / "app")
    own = install(machine, root / "_internal", cudart())
    plug_in = install(machine, root / "_internal/package", caller("native.so", MALLOC, cudart()))
    assert_off_path(only_problem(machine, root), plug_in)
    machine.put(root / "_internal/base_library.zip", "")
    report = examine(machine, root)
    assert report["problems"] == []
    assert [library["path"] for library in report["libraries"]] == [own]


def test_an_extension_module_that_is_named_like_a_library(machine):
    environment = venv(machine)
    module = mocks.mock("libpaddle.so", mocks.driver(), functions=("PyInit_libpaddle",))
    install(machine, environment.site / "package", module)
    machine.run(environment.python, "-c", "import package.libpaddle").fails_with(CANNOT_OPEN)
    assert only_problem(machine, environment.root)["kind"] == "no-driver"


def test_a_program_whose_loader_is_not_on_the_machine(machine, root, real):
    loader = "/nix/store/gone/ld-linux.so.2"
    app = cudart_program(machine, root / "app", runpath(TOOLKIT), f"-Wl,--dynamic-linker,{loader}")
    assert machine.run("sh", "-c", '"$0"', app).status == 127
    problem = only_problem(machine, app)
    assert (problem["kind"], problem["library"]) == ("missing", loader)


def test_what_a_folder_leaves_out_is_named(machine, root, real):
    app = cudart_program(machine, root / "app", runpath(TOOLKIT))
    machine.put(root / "cut", app.read_bytes()[:3000])
    install(machine, machine.work / "store", leaf("plugin.so"))
    machine.symlink(root / "plugins", "../store")
    report = examine(machine, root)
    assert report["verdict"] == "not-verified"
    for name in ("cut", "plugins"):
        assert any(line.startswith(f"{root / name} was not examined") for line in report["unknown"])


def test_plug_ins_that_need_each_other_are_examined(machine, root, real):
    link_program(machine, root / "host")
    second = leaf("libsecond.so", leaf("libfirst.so"), cudart(), runpath("$ORIGIN"))
    install(machine, root / "plugins", leaf("libfirst.so", second, runpath("$ORIGIN")))
    needer = install(machine, root / "plugins", second)
    assert only_problem(machine, root)["needed_by"] == needer


def test_what_a_build_folder_has_built_is_examined(machine, root, real):
    machine.put(
        root / "CMakeCache.txt", "CMAKE_HOME_DIRECTORY:INTERNAL=/src\nCMAKE_GENERATOR:INTERNAL=Ninja\n"
    )
    cudart_program(machine, root / "CMakeFiles/probe")
    assert examine(machine, root)["problems"] == []
    broken_program(machine, root / "tools/app")
    problem = only_problem(machine, root)
    assert problem["needed_by"] == str(root / "tools/app")
    paste(machine, problem["fix"]).ok()


def test_a_directory_with_no_code_does_not_hide_a_name_on_the_path(machine, real):
    environment = venv(machine)
    module = cudart_package(machine, environment.site)
    machine.put(machine.work / "python/notes.txt", "")
    options = {"cwd": machine.work, "env": {"PATH": f"{environment.root}/bin"}}
    assert only_problem(machine, "python", **options)["needed_by"] == module
    app = cudart_program(machine, machine.work / "python/app")
    assert only_problem(machine, "python", **options)["needed_by"] == str(app)
