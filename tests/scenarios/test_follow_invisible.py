"""A healthy process cannot tell that it is followed, and a failure of ours changes nothing."""

import collections
import os
import re
import shlex
import shutil
import subprocess

import pytest
from harness import library, mocks, prefix, program
from harness.fixtures import compiled, runpath
from harness.following import WAYS_TO_START, broken_plug_in, broken_program, follower, host, script
from harness.mocks import install
from harness.samples import CANNOT_OPEN, MALLOC, answering, cudart, leaf
from harness.ways import FOLLOWER

USUAL_LOADER = "/lib64/ld-linux-x86-64.so.2"


def assert_unseen(machine, *command, **options):
    plain = machine.run(*command, **options)
    assert machine.cudashim("run", *command, **options) == plain
    assert machine.cudashim("run", "env", *command, **options) == plain
    return plain


@pytest.mark.parametrize("way", WAYS_TO_START)
@pytest.mark.parametrize("has_cuda", [False, True])
def test_parent_and_child_see_what_they_would_have(machine, way, has_cuda):
    install(machine, "/usr/lib", cudart())
    child = program("tells_state.c", *([cudart()] if has_cuda else []))
    plain = assert_unseen(
        machine, "env", "--ignore-signal=USR1", "--block-signal=USR2", program("starter.c"), way, child, "one"
    )
    assert plain.status == 7


@pytest.mark.parametrize("way", ["system", "popen"])
@pytest.mark.parametrize(
    "line", ["echo \"$0\" 'it'\\''s' $#", "no-such-program", "exit 3", "kill -9 $$", "echo 'unclosed"]
)
def test_a_shell_line_means_the_same(machine, way, line):
    assert assert_unseen(machine, program("starter.c"), way, line)["child_signals"] == "1"


@pytest.mark.parametrize("way", ["execve", "execvp", "posix_spawn"])
@pytest.mark.parametrize("file", ["/absent", "/etc/passwd", "/usr", "bad interpreter"])
def test_a_start_that_fails_gives_the_same_error(machine, way, file):
    if file == "bad interpreter":
        file = script(machine, "", first_line="#!/absent\n")
    assert assert_unseen(machine, program("starter.c"), way, file)["error"]


@pytest.mark.parametrize("value", ["", "libm.so.6", "libm.so.6 libdl.so.2:", ":"])
def test_the_users_own_preloads_stay_as_written(machine, value):
    assert (
        f"LD_PRELOAD={value}"
        in assert_unseen(machine, "bash", "-c", "env; env", env={"LD_PRELOAD": value}).lines
    )


@pytest.mark.parametrize("value", ["{}", "{}:libm.so.6", "libm.so.6 {} {}"])
@pytest.mark.parametrize("start", [(), ("sh", "-c", '"$@"', "sh"), (prefix() / "bin/cudashim", "run")])
def test_what_the_user_has_preloaded_stays(machine, value, start):
    value = value.replace("{}", str(follower()))
    assert machine.run(*start, "printenv", "LD_PRELOAD", env={"LD_PRELOAD": value}).lines == [value]


@pytest.mark.parametrize("name", ["libown.so", "$ORIGIN/../lib/libown.so"])
def test_dlopen_still_has_its_callers_run_path(machine, name):
    own = install(machine, machine.work / "app/lib", leaf("libown.so"))
    assert (
        assert_unseen(machine, host(machine, runpath("$ORIGIN/../lib")), f"open:{name}", "respond")["from"]
        == own
    )


def unusual_child(machine, kind):
    if kind == "32-bit":
        source = machine.put(
            machine.work / "tiny.s", ".globl _start\n_start: mov $1, %eax; mov $7, %ebx; int $0x80\n"
        )
        subprocess.run(
            ["cc", "-m32", "-nostdlib", "-static", source, "-o", machine.work / "tiny"], check=True
        )
        return machine.work / "tiny"
    if kind == "musl":
        return compiled("tells_state.c", "musl", compiler="musl-gcc")
    if kind == "set-uid":
        path = machine.put(machine.work / "set-uid", program("tells_state.c"))
        os.chmod(path, 0o4755)
        return path
    return program("tells_state.c", kind)


@pytest.mark.parametrize("kind", ["-static", "-static-pie", "32-bit", "musl", "set-uid"])
def test_a_child_that_cannot_load_it_is_not_given_it(machine, kind):
    child = unusual_child(machine, kind)
    machine.cudashim("run", child).fails_with("opens or starts by itself is not cured, since")
    assert assert_unseen(machine, child, env={"CUDASHIM_QUIET": "1"}).status == 7
    traced = machine.cudashim("run", "--gpu-optional", "strace", "-v", "-s999", "-eexecve", child)
    assert (
        "execve(" in traced.stderr
        and FOLLOWER not in traced.stderr
        and "CUDASHIM_FOLLOW" not in traced.stderr
    )


def test_ldd_does_not_list_it(machine):
    assert follower().name not in machine.cudashim("run", "ldd", "/bin/true").ok().stdout


@pytest.mark.parametrize("sanitizer", ["address", "thread", "leak"])
@pytest.mark.parametrize("options", [{}, {"ASAN_OPTIONS": "detect_leaks=1"}], ids=["", "with options"])
def test_a_sanitized_program(machine, sanitizer, options):
    flag = f"-fsanitize={sanitizer}"
    # The runtimes of GCC 12 cannot start under the wider address randomisation of recent kernels.
    steady = ("setarch", "--addr-no-randomize")
    assert assert_unseen(machine, *steady, program("tells_state.c", flag), env=options).status == 7
    plug_in, real = broken_plug_in(machine)
    assert (
        answering(
            machine.cudashim("run", *steady, host(machine, flag), f"open:{plug_in}", "work", env=options)
        )
        == real
    )
    app, _ = broken_program(machine)
    assert (
        machine.cudashim(
            "run", *steady, program("starter.c", flag), "posix_spawn", app, MALLOC, env=options
        ).ok()["from"]
        == real
    )


def test_vfork_from_many_threads(machine):
    app, real = broken_program(machine)
    result = machine.cudashim("run", program("starter.c"), "threads", app, MALLOC, time_limit_s=120).ok()
    assert result.stdout.count(f"from={real}") == 225
    assert (result["leaked_pages"], result["other_children"]) == ("0", "0")


def test_a_huge_environment(machine):
    app, real = broken_program(machine)
    many = {f"V{number}": "x" for number in range(9000)}
    assert answering(machine.cudashim("run", "env", app, MALLOC, env=many)) == real


def test_it_needs_the_c_library_alone():
    dynamic = subprocess.check_output(["readelf", "-d", follower()], text=True)
    assert set(re.findall(r"NEEDED.*\[(.*)\]", dynamic)) <= {"libc.so.6", "libdl.so.2"}


@pytest.mark.parametrize(
    "loss",
    [
        "rm bin/cudashim",
        "rm bin/cudashim; cp /bin/false bin/cudashim",
        "rm bin/cudashim; cp /bin/echo bin/cudashim",
        f"rm lib/cudashim/{FOLLOWER}",
    ],
)
def test_without_the_rest_of_cudashim_the_call_goes_ahead(machine, loss):
    tree = shutil.copytree(prefix(), machine.work / "prefix", symlinks=True)
    install(machine, "/usr/lib", cudart())
    child = program("tells_state.c", cudart())
    plain = machine.run("sh", "-c", f"(cd {tree}); {child}")
    assert machine.run(tree / "bin/cudashim", "run", "sh", "-c", f"(cd {tree}; {loss}); {child}") == plain


def test_with_no_place_for_links_a_child_is_still_cured(machine):
    app, real = broken_program(machine)
    line = f"chmod 555 /tmp /var/tmp /dev/shm; HOME=/proc {app} {MALLOC}"
    machine.run("sh", "-c", line).fails_with(CANNOT_OPEN)
    assert answering(machine.cudashim("run", "sh", "-c", line)) == real


def outcomes(machine, commands):
    lines = "".join(
        f"echo outcome=$({shlex.join(map(str, command))} 2>&1; echo $?)\n" for command in commands
    )
    found = machine.run("sh", stdin=lines, time_limit_s=600).every("outcome")
    assert len(found) == len(commands) > 10
    return collections.Counter(found)


def first_words(found):
    return {outcome.split()[0] for outcome in found}


def watched_opening(machine, plug_in):
    return (
        "env",
        f"LD_PRELOAD={follower()}",
        "CUDASHIM_QUIET=1",
        program("watched_call.c", f'-DOPENS="{plug_in}"', "-DFUNCTION=work", "-rdynamic"),
    )


@pytest.mark.parametrize("lasting", [False, True])
def test_each_allocation_of_an_opening(machine, lasting):
    plug_in, real = broken_plug_in(machine)
    command = watched_opening(machine, plug_in)
    count = int(machine.run(*command).ok()["allocations"])
    found = outcomes(
        machine, [(*command, number, 10**9 if lasting else number) for number in range(1, count + 1)]
    )
    assert f"outcome=-1,0,0,{real}" in first_words(found), "after a shortage, the next call tries afresh"
    # glibc itself does not recover from the failure of two allocations in the program's own call.
    stuck = "outcome=-1,-1,0,"
    assert sum(count for outcome, count in found.items() if outcome.split()[0] == stuck) <= 2
    assert first_words(found) <= {f"outcome=-1,0,0,{real}", f"outcome=0,0,0,{real}", stuck}


CALLS = "%file,%fstat,read,pread64,getdents64,mmap,pipe2,clone"


def injections(machine, command, error, starts_at, ends_at):
    """A command for each call that lies between two marks."""
    seen, commands, inside = collections.Counter(), [], False
    for call, rest in re.findall(r"^(\w+)\((.*)", machine.run("strace", "-e", CALLS, *command).stderr, re.M):
        seen[call] += 1
        if ends_at in f"{call}({rest}" and inside:
            break
        if inside:
            commands.append(
                ("strace", "-o/dev/null", f"-einject={call}:error={error}:when={seen[call]}", *command)
            )
        inside = inside or starts_at in rest
    return commands


@pytest.mark.parametrize("error", ["EIO", "EMFILE", "ENOMEM"])
def test_each_file_operation_of_an_opening(machine, error):
    plug_in, real = broken_plug_in(machine)
    found = outcomes(
        machine, injections(machine, watched_opening(machine, plug_in), error, "MARK start", "MARK end")
    )
    assert first_words(found) == {f"outcome=-1,0,0,{real}", f"outcome=0,0,0,{real}"}


@pytest.mark.parametrize("error", ["EIO", "EMFILE", "ENOMEM"])
def test_each_operation_of_a_start(machine, error):
    own = install(machine, machine.work / "lib", cudart())
    app = program("client.c", cudart(), mocks.listing(MALLOC), runpath(machine.work / "lib"))
    command = ("env", f"LD_PRELOAD={follower()}", "env", "-C", "/usr/.", app, MALLOC)
    commands = injections(machine, command, error, '"/usr/.")', "execve(")
    assert set(outcomes(machine, commands)) == {f"{MALLOC}=0 from={own} 0"}


@pytest.mark.parametrize("habit", ["auxv", "forks", "handler", "clearenv"])
def test_unusual_habits(machine, habit):
    install(machine, "/usr/lib", cudart())
    early = library("sets_variable.c", "libearly.so")
    install(machine, "/usr/lib", early)
    app = program("habits.c", *([early] if habit == "clearenv" else []))
    assert_unseen(
        machine, app, habit, program("client.c", cudart()), env={"MALLOC_PERTURB_": "165"}, time_limit_s=60
    ).ok()


def test_the_first_child_of_a_pid_namespace():
    command = ("unshare", "-Ur", prefix() / "bin/cudashim", "run", program("habits.c"), "namespace")
    child = program("client.c", cudart(), runpath(cudart().parent))
    assert subprocess.run([*command, child], check=False).returncode == 0


def test_a_lock_on_the_started_file_is_kept(machine):
    app, real = broken_program(machine)
    locked = machine.put(machine.work / "locked", app)
    code = f"""import fcntl, os
job = {locked!r}
held = os.open(job, os.O_RDONLY); os.set_inheritable(held, True); fcntl.lockf(held, fcntl.LOCK_SH)
os.waitpid(os.posix_spawn(job, [job, 'cudaMalloc'], os.environ), 0)
print('locks=%d' % open('/proc/locks').read().count(f':{{os.stat(job).st_ino}} '))"""
    result = machine.cudashim("run", "python3", "-c", code).ok()
    assert result["from"] == real and result["locks"] == "1"
