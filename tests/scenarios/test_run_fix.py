"""What `cudashim run` changes in a program's environment: as little as works."""

import os
import shutil
from pathlib import Path

import pytest
from harness import mocks, prefix, program
from harness.mocks import DRIVER, FUNCTION, JITLINK, install
from harness.ways import App, client, environment

TOOLKIT = "/usr/local/cuda-12.4/lib64"
NEW_CALL = "__nvJitLinkCreate_12_4"
ODD_NAMES = ["with space", "co:lon", "semi;colon", "$LIB", "quo'te\"s", "accént"]


@pytest.fixture
def fit(machine):
    """nvJitLink 12.4, where the loader does not look."""
    return install(machine, TOOLKIT, mocks.jitlink(12, 4), "12.4.127")


def application(**fields):
    return client(mocks.jitlink(12, 4), NEW_CALL, **fields)


def changes(machine, result):
    return {name: value for name, value in environment(result).items() if machine.env.get(name) != value}


def link_directory(machine, app):
    return Path(changes(machine, app.run(machine, "environment").ok())["LD_LIBRARY_PATH"])


@pytest.mark.parametrize("variables", [{}, {"LD_LIBRARY_PATH": ":/opt/a::", "LD_PRELOAD": "libm.so.6"}])
@pytest.mark.parametrize("has_driver", [False, True])
def test_a_healthy_program_gets_its_environment_untouched(machine, fit, has_driver, variables):
    machine.env.update(variables)
    if has_driver:
        machine.kernel_module("575.57.08")
        install(machine, "/usr/lib", mocks.driver(), "575.57.08")
        machine.symlink("/usr/lib/libcuda.so", DRIVER)
    result = application(rpath=TOOLKIT).run(machine, NEW_CALL, "environment").ok()
    assert (result["from"], environment(result), result.stderr) == (fit, machine.env, "")
    assert list(machine.home.iterdir()) == []


def test_a_missing_library_goes_last_on_the_path_and_alone(machine, fit):
    install(machine, TOOLKIT, mocks.cusparse(12, 4))
    install(machine, TOOLKIT, mocks.mock("libstdc++.so.6", functions=("unrelated",)))
    machine.env["LD_LIBRARY_PATH"] = "/opt/a:/opt/b"
    result = application().run(machine, NEW_CALL, "environment").ok()
    assert result["from"] == fit
    assert list(changes(machine, result)) == ["LD_LIBRARY_PATH"]
    *users, ours = environment(result)["LD_LIBRARY_PATH"].split(":")
    assert users == ["/opt/a", "/opt/b"]
    assert [link.name for link in Path(ours).iterdir()] == [JITLINK]


@pytest.mark.usefixtures("fit")
def test_an_empty_path_does_not_become_the_current_directory(machine):
    result = application().run(machine, "environment", env={"LD_LIBRARY_PATH": ""}).ok()
    assert "" not in environment(result)["LD_LIBRARY_PATH"].split(":")


def test_it_goes_first_to_beat_a_wrong_copy_on_the_path(machine, fit):
    install(machine, "/opt/old", mocks.jitlink(12, 1))
    machine.env["LD_LIBRARY_PATH"] = "/opt/old"
    application().plain(machine, NEW_CALL).fails_with("undefined symbol")
    result = application().run(machine, NEW_CALL, "environment").ok()
    assert (result["from"], list(changes(machine, result))) == (fit, ["LD_LIBRARY_PATH"])
    assert environment(result)["LD_LIBRARY_PATH"].split(":")[1:] == ["/opt/old"]


@pytest.mark.parametrize(("tag", "preloads"), [("runpath", False), ("rpath", True)])
def test_only_a_wrong_copy_behind_rpath_needs_a_preload(machine, fit, tag, preloads):
    install(machine, "/opt/old", mocks.jitlink(12, 1))
    machine.env["LD_PRELOAD"] = "libm.so.6"
    app = application(**{tag: "/opt/old"})
    app.plain(machine, NEW_CALL).fails_with("undefined symbol")
    result = app.run(machine, NEW_CALL, "environment").ok()
    assert (result["from"], result.stderr) == (fit, "")
    assert ("LD_PRELOAD" in machine.cudashim("env", app.path).ok().stdout) == preloads
    assert environment(result)["LD_PRELOAD"] == "libm.so.6"


@pytest.mark.parametrize("use", ["links", "opens"])
def test_a_stub_driver_behind_rpath(machine, use):
    install(machine, "/app/bin", mocks.link_stub())
    real = install(machine, "/usr/lib", mocks.driver())
    app, steps = client(mocks.driver()) if use == "links" else App(), (f"open:{DRIVER}", "cuInit")
    assert app.plain(machine, *steps)["cuInit"] == "34"
    assert app.run(machine, *steps).ok()["from"] == real


@pytest.mark.parametrize("soname", [DRIVER, JITLINK])
def test_a_dlopen_never_gets_a_stand_in(machine, soname):
    App().run(machine, f"open:{soname}").fails_with(f"client: {soname}: cannot open shared object file")


@pytest.mark.parametrize("fix", ["path", "preload"])
@pytest.mark.parametrize("sanitizer", ["address", "thread", "undefined"])
def test_a_sanitized_program_still_starts(machine, fit, fix, sanitizer):
    if fix == "preload":
        install(machine, "/app/bin", mocks.jitlink(12, 1))
    app = App(needs=(mocks.jitlink(12, 4),), flags=(mocks.listing(NEW_CALL), f"-fsanitize={sanitizer}"))
    app.plain(machine, NEW_CALL).fails_with("nvJitLink")
    command = (prefix() / "bin/cudashim", "run", app.path, NEW_CALL)
    assert machine.run("setarch", "--addr-no-randomize", *command).ok()["from"] == fit


@pytest.mark.parametrize(
    ("soname", "sibling", "how"),
    [
        ("libcublas.so.12", "libcublasLt.so.12", "links"),
        ("libcudnn.so.9", "libcudnn_graph.so.9", "opens"),
        ("libnvrtc.so.12", "libnvrtc-builtins.so.12.4", "opens"),
    ],
)
def test_a_library_comes_with_its_family(machine, soname, sibling, how):
    helper = mocks.mock(sibling, functions=("help",))
    reach = helper if how == "links" else f'-DOPENS="{sibling}"'
    main = mocks.mock(
        soname, *mocks.forwarding("work", "help"), reach, "-Wl,-rpath,$ORIGIN", functions=("x",)
    )
    install(machine, TOOLKIT, main)
    own = install(machine, TOOLKIT, helper)
    install(machine, "/usr/local/cuda-12.9/lib64", helper)
    app = client(main, "work")
    app.plain(machine).fails_with(f"{soname}: cannot open shared object file")
    assert app.run(machine, "work").ok()["from"] == own


@pytest.mark.usefixtures("fit")
def test_a_child_keeps_its_own_working_library(machine):
    own = install(machine, "/opt/child", mocks.cusparse(12, 4))
    install(machine, TOOLKIT, mocks.cusparse(12, 1))
    child = client(mocks.cusparse(12, 4), runpath="/opt/child", path="/opt/child/app")
    inherited = changes(machine, application().run(machine, "environment").ok())
    assert child.plain(machine, "cusparseCreate", env=inherited).ok()["from"] == own


@pytest.mark.usefixtures("fit")
def test_a_second_run_inside_the_first_adds_nothing(machine):
    first = environment(application().run(machine, "environment").ok())
    assert environment(application().run(machine, "environment", env=first).ok()) == first


def test_a_script_is_followed_to_its_interpreter(machine, fit):
    script = machine.put(machine.cwd / "script", f"#!{application().install(machine)} {NEW_CALL}\n")
    Path(script).chmod(0o755)
    machine.run(script).fails_with("cannot open shared object file")
    assert machine.cudashim("run", script)["from"] == fit


@pytest.mark.usefixtures("fit")
@pytest.mark.parametrize("variable", ["XDG_CACHE_HOME", "HOME", "XDG_RUNTIME_DIR", "TMPDIR"])
def test_links_lie_four_levels_inside_a_private_directory(machine, variable):
    order = ["XDG_CACHE_HOME", "HOME", "XDG_RUNTIME_DIR", "TMPDIR"]
    for name in order:
        machine.env[name] = str(machine.work / name)
        (machine.work / name).mkdir(mode=0o500 if order.index(name) < order.index(variable) else 0o755)
    directory = link_directory(machine, application())
    inside = [parent for parent in directory.parents if machine.work / variable in parent.parents]
    assert [parent for parent in inside[3:] if parent.stat().st_mode & 0o777 == 0o700] != []


def test_the_link_directory_is_repaired_and_named_by_its_contents(machine, fit):
    directory = link_directory(machine, application())
    (directory / JITLINK).unlink()
    assert application().run(machine, NEW_CALL).ok()["from"] == fit
    assert link_directory(machine, application()) == directory
    newer = install(machine, "/usr/local/cuda-12.9/lib64", mocks.jitlink(12, 9))
    assert application().run(machine, NEW_CALL).ok()["from"] == newer
    assert link_directory(machine, application()) != directory
    assert (directory / JITLINK).is_symlink(), "a running program may still use the old links"


@pytest.mark.not_under("address", reason="a thousand shadow memories are too many")
def test_a_thousand_parallel_starts_on_a_cold_cache(machine, fit):
    command = (prefix() / "bin/cudashim", "run", application().install(machine), NEW_CALL)
    result = machine.run(program("starts_many.c"), "1000", "1000", *command, time_limit_s=300).ok()
    assert (result["succeeded"], result.every("from"), result.stderr) == ("1000", [fit] * 1000, "")
    assert len(list((machine.home / ".cache/cudashim/links/v1").iterdir())) == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a directory to another user")
@pytest.mark.parametrize("variable", ["HOME", "XDG_CACHE_HOME"])
def test_root_writes_nothing_into_a_users_home(machine, fit, variable):
    os.chown(machine.home, 1000, 1000)
    machine.env[variable] = str(machine.home if variable == "HOME" else machine.home / "cache")
    assert application().run(machine, NEW_CALL).ok()["from"] == fit
    assert list(machine.home.iterdir()) == []


@pytest.mark.parametrize("home", ["read-only", "missing", "a file", "unset"])
def test_a_home_that_cannot_be_used(machine, fit, home):
    machine.home.chmod(0o500)
    if home != "read-only":
        machine.env["HOME"] = machine.put("/opt/file", "") if home == "a file" else "/nowhere/user"
    if home == "unset":
        del machine.env["HOME"]
    result = application().run(machine, NEW_CALL, "environment").ok()
    assert (result["from"], result.stderr) == (fit, "")
    assert environment(result)["LD_LIBRARY_PATH"].startswith("/tmp/cudashim-")


TAMPERINGS = {
    "link redirected": 'ln -sfn "$2" "$1/libnvJitLink.so.12"',
    "link replaced": 'cp --remove-destination "$2" "$1/libnvJitLink.so.12"',
    "link made a FIFO": 'rm "$1"/*; mkfifo "$1/libnvJitLink.so.12"',
    "library added": 'cp "$2" "$1/libc.so.6"',
    "subdirectory added": 'mkdir -p "$1/glibc-hwcaps/x86-64-v2"; cp "$2" "$_/libnvJitLink.so.12"',
    "directory redirected": 'rm -r "$1"; ln -s "${2%/*}" "$1"',
    "directory made a file": 'rm -r "$1"; touch "$1"',
    "directory emptied and locked": 'rm "$1"/*; chmod 0 "$1"',
    "parent deleted": 'rm -r "${1%/*/*}"',
    "opened to everyone": "chmod -R go+w ~/.cache/cudashim",
}


@pytest.mark.parametrize("tampering", TAMPERINGS)
def test_a_cache_that_was_tampered_with(machine, fit, tampering):
    wrong = install(machine, "/opt/wrong", mocks.jitlink(12, 9))
    machine.run(
        "bash", "-ec", TAMPERINGS[tampering], "sh", link_directory(machine, application()), wrong
    ).ok()
    result = application().run(machine, NEW_CALL, "environment").ok()
    assert (result["from"], result.stderr) == (fit, "")
    directory = Path(environment(result)["LD_LIBRARY_PATH"])
    assert tampering != "opened to everyone" or not directory.is_relative_to(machine.home)


@pytest.mark.parametrize("fix", ["path", "preload"])
@pytest.mark.parametrize("name", ODD_NAMES)
def test_odd_characters_in_every_path(machine, name, fix):
    real = install(machine, f"/sw/{name}/lib64", mocks.jitlink(12, 4))
    if fix == "preload":
        install(machine, "/opt/old", mocks.jitlink(12, 1))
    machine.symlink("/usr/local/cuda", f"/sw/{name}")
    (machine.work / name).mkdir()
    app = application(rpath="/opt/old", path=f"/srv/{name}/app")
    result = app.run(machine, NEW_CALL, env={"HOME": machine.work / name}).ok()
    assert (result["from"], result.stderr) == (real, "")


@pytest.mark.parametrize("through", ["its path", "PATH", "a symlink"])
def test_a_moved_tree_uses_its_own_stand_ins(machine, through):
    moved = machine.work / "moved to: here"
    shutil.copytree(prefix(), moved, symlinks=True)
    machine.unshare(prefix())
    command = moved / "bin/cudashim"
    if through != "its path":
        command = machine.symlink("/usr/local/bin/cudashim", command)
        machine.env["PATH"] += ":/usr/local/bin"
    app = machine.put("/app/app", program("client.c", mocks.driver(), mocks.mock(JITLINK)))
    steps = ("cuInit", FUNCTION[JITLINK], "loaded")
    result = machine.run("cudashim" if through == "PATH" else command, "run", app, *steps).ok()
    assert (result["cuInit"], result[FUNCTION[JITLINK]]) == ("100", "6")
    assert f"{moved}/lib/cudashim/{DRIVER}" in result.every("loaded")
