"""The plan, the manifest and --undo; and bundles that are stopped half way."""

import itertools
import shutil
import subprocess

import pytest
from harness import REPOSITORY, Result, mocks, prefix
from harness.bundles import MANIFEST, TOOLKIT, bundle, install_toolkit, link_program, snapshot
from harness.fixtures import rpath
from harness.mocks import NVTX, USES_JITLINK, install, listing
from harness.python import IMPORT, add_package, venv
from harness.ways import stand_in

FORMAT_1 = REPOSITORY / "tests/bundles/format-1.txt"
CHANGING_CALLS = ("?mkdir,?mkdirat", "write", "?symlink,?symlinkat", "?rename,?renameat,?renameat2")
REMOVING_CALLS = ("?unlink,?unlinkat", "?rmdir")
either_reach = pytest.mark.parametrize("reach", ["$ORIGIN/../lib", "/nowhere"])
needs_strace = pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")


@pytest.fixture
def root(machine):
    return machine.work / "app"


def application(machine, root, reach="/nowhere"):
    """It works on this machine, with libraries from outside its tree and one from a corner of it."""
    install_toolkit(machine)
    install(machine, "/usr/lib", mocks.driver())
    cudart = mocks.mock("libcudart.so.12", functions=("cudaMalloc",))
    install(machine, root / "corner", cudart)
    machine.env["LD_LIBRARY_PATH"] = f"{TOOLKIT}:{root}/corner"
    needs = (mocks.driver(), mocks.cusparse(12, 4), cudart)
    return link_program(machine, root / "bin/app", *needs, listing("cuInit", USES_JITLINK), rpath(reach))


def assert_works(machine, app):
    result = machine.run(app, "cuInit", USES_JITLINK).ok()
    assert (result["cuInit"], result[USES_JITLINK]) == ("0", "0")


def with_fault(machine, calls, fault, count, *arguments):
    """Returns None if the command ends before its count'th such call."""
    log = machine.work / "calls"
    injection = f"inject={calls}:{fault}:when={count}"
    command = (prefix() / "bin/cudashim", "bundle", *arguments)
    result = machine.run("strace", "-o", log, "-e", f"trace={calls}", "-e", injection, *command)
    return result if "INJECTED" in log.read_text() or "SIGKILL" in log.read_text() else None


@either_reach
def test_a_dry_run_shows_the_plan_and_undo_restores_the_tree(machine, root, reach):
    app = application(machine, root, reach)
    before = snapshot(root)
    plan = machine.cudashim("bundle", "--dry-run", app).ok().stdout
    assert snapshot(root) == before and "would add" in plan
    assert machine.cudashim("bundle", app).ok().stdout == plan.replace("would add", "added")
    bundled = snapshot(root)
    plan = machine.cudashim("bundle", "--undo", "--dry-run", app).ok().stdout
    assert snapshot(root) == bundled
    assert machine.cudashim("bundle", "--undo", app).ok().stdout == plan.replace("would remove", "removed")
    assert snapshot(root) == before
    assert machine.cudashim("bundle", "--undo", app).ok().lines == ["nothing to undo", str(app)]


def test_what_the_user_changed_or_added_is_kept(machine, root):
    app = application(machine, root, "$ORIGIN/../lib")
    before = snapshot(root)
    bundle(machine, app)
    changed = root / "lib" / mocks.CUSPARSE
    changed.write_text("mine")
    (root / "lib/notes").write_text("mine too")
    assert machine.cudashim("bundle", "--undo", app).fails_with(f"kept '{changed}'").status == 1
    assert snapshot(root).keys() - before.keys() == {MANIFEST, "lib", "lib/notes", f"lib/{changed.name}"}
    shutil.rmtree(root / "lib")
    machine.cudashim("bundle", "--undo", app).ok()
    assert snapshot(root) == before


def test_a_file_in_the_way_is_not_replaced(machine, root):
    app = application(machine, root)
    machine.put(f"{app}-cudashim", "mine")
    before = snapshot(root)
    assert machine.cudashim("bundle", app).fails_with("is in the way").status == 1
    assert snapshot(root) == before


def lay_out_format_1(machine, root, manifest):
    machine.put(root / "mine", "kept")
    before = snapshot(root)
    machine.put(root / "my lib/libcuda.so.1", "a")
    machine.symlink(root / "my lib/libcuda.so", "libcuda.so.1")
    machine.put(root / "100% é", "foobar")
    machine.put(root / MANIFEST, manifest)
    return before


@pytest.mark.parametrize(("mark", "line_end"), [("", "\n"), ("\ufeff", "\r\n")])
def test_every_release_undoes_format_1(machine, root, mark, line_end):
    before = lay_out_format_1(machine, root, mark + FORMAT_1.read_text().replace("\n", line_end))
    machine.cudashim("bundle", "--undo", root).ok()
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("100%25%20%c3%a9", "../outside", "damaged"),
        ("100%25%20%c3%a9", "%2e%2e/outside", "damaged"),
        ("100%25%20%c3%a9", "/outside", "damaged"),
        ("%c3%a9", "%c", "damaged"),
        ("85944171f73967e8", "8594", "damaged"),
        ("link ", "pipe ", "damaged"),
        ("\nend\n", "\n", "cut short"),
        ("bundle 1", "bundle 2", "newer cudashim"),
        ("bundle 1", "bundle 1.1", "newer cudashim"),
        ("cudashim bundle 1", "notes", "not a manifest"),
        ("\n", "\0", "not UTF-8"),
    ],
)
def test_a_bad_manifest_is_refused_whole(machine, root, old, new, cause):
    app = application(machine, root)
    machine.put(machine.work / "outside", "foobar")
    lay_out_format_1(machine, root, FORMAT_1.read_text().replace(old, new))
    before = snapshot(machine.work)
    for arguments in (["--undo"], []):
        assert machine.cudashim("bundle", *arguments, app).fails_with(cause).status == 2
    assert snapshot(machine.work) == before


def test_undo_follows_no_link_out_of_the_tree(machine, root):
    lay_out_format_1(machine, root, FORMAT_1.read_text())
    outside = (root / "my lib").rename(machine.work / "outside")
    machine.symlink(root / "my lib", outside)
    before = snapshot(outside)
    assert machine.cudashim("bundle", "--undo", root).fails_with("out of the application").status == 1
    assert snapshot(outside) == before


@pytest.mark.parametrize("folder", [".", "bin"])
def test_a_read_only_folder(machine, root, folder):
    app = application(machine, root)
    (root / folder).chmod(0o555)
    before = snapshot(root)
    assert machine.cudashim("bundle", app).fails_with("Permission denied").status == 1
    assert snapshot(root) == before
    (root / folder).chmod(0o755)
    assert_works(machine, bundle(machine, app))


@needs_strace
@either_reach
@pytest.mark.parametrize("calls", [*CHANGING_CALLS, "fsync"])
def test_a_disk_that_fills_at_any_step(machine, root, reach, calls):
    app = application(machine, root, reach)
    before = snapshot(root)
    for count in itertools.count(1):
        result = with_fault(machine, calls, "error=ENOSPC", count, app)
        # The last write is of the report.
        if not result or (calls == "write" and (root / MANIFEST).exists() and not result.stdout):
            break
        assert result.fails_with("No space left on device").status == 1
        assert snapshot(root) == before
    assert count > 1
    assert_works(machine, bundle(machine, app))


@needs_strace
@either_reach
@pytest.mark.parametrize("calls", CHANGING_CALLS)
def test_a_kill_at_any_step_can_be_undone_or_finished(machine, root, reach, calls):
    app = application(machine, root, reach)
    before = snapshot(root)
    for count in itertools.count(1):
        if not with_fault(machine, calls, "signal=KILL", count, app):
            break
        assert_works(machine, app)
        machine.cudashim("bundle", "--undo", app).ok()
        assert snapshot(root) == before
        assert with_fault(machine, calls, "signal=KILL", count, app)
        start = bundle(machine, app)
        assert (
            machine.run(start, USES_JITLINK, env={"LD_LIBRARY_PATH": ""}).ok()["from"].startswith(str(root))
        )
        assert not list(root.rglob("*.cudashim-part"))
        machine.cudashim("bundle", "--undo", app).ok()
        assert snapshot(root) == before
    assert count > 1


@needs_strace
@pytest.mark.parametrize("calls", ["write", CHANGING_CALLS[-1]])
def test_python_starts_cleanly_after_a_kill_at_any_step(machine, calls):
    environment = venv(machine)
    add_package(machine, environment.site, "nvtxRangePop", stand_in(NVTX))
    before = snapshot(environment.root)
    for count in itertools.count(1):
        if not with_fault(machine, calls, "signal=KILL", count, environment.root):
            break
        assert machine.run(environment.python, "-c", "").ok().stderr == ""
        machine.run(bundle(machine, environment.root), "-B", "-c", IMPORT).ok()
        machine.cudashim("bundle", "--undo", environment.root).ok()
        assert snapshot(environment.root) == before
    assert count > 1


@needs_strace
def test_a_killed_undo_can_be_finished(machine, root):
    app = application(machine, root, "$ORIGIN/../lib")
    before = snapshot(root)
    for count in itertools.count(1):
        bundle(machine, app)
        if not with_fault(machine, ",".join(REMOVING_CALLS), "signal=KILL", count, "--undo", app):
            break
        assert_works(machine, app)
        machine.cudashim("bundle", "--undo", app).ok()
        assert snapshot(root) == before
    assert count > 1


def test_a_small_disk(machine, root):
    application(machine, root)
    script = """
        mount -t tmpfs -o size=$(($(du -sk "$1" | cut -f1) + 16))k small "$2" && cp -a "$1/." "$2" || exit
        "$3" bundle "$2/bin/app"; echo "status=$?"; diff -r "$1" "$2" && "$2/bin/app" cuInit
    """
    (machine.work / "disk").mkdir()
    # On the host, since a simulated machine may mount nothing. Its own libraries are named by path.
    path = ":".join(map(str, (machine.outside(TOOLKIT), machine.outside("/usr/lib"), root / "corner")))
    done = subprocess.run(
        ["unshare", "-Urm", "sh", "-c", script, "sh", root, machine.work / "disk", prefix() / "bin/cudashim"],
        env={**machine.env, "LD_LIBRARY_PATH": path},
        capture_output=True,
        text=True,
        check=False,
    )
    result = Result(done.returncode, done.stdout, done.stderr).ok()
    assert (result["status"], result["cuInit"]) == ("1", "0")
    assert "No space left on device" in result.stderr
