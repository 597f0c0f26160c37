"""Real launchers, debuggers and language runtimes under `cudashim run`."""

import json

import pytest
from harness import library, mocks, package, program
from harness.bundles import TOOLKIT
from harness.following import broken_plug_in, broken_program, follower, host, script
from harness.python import IMPORT, venv
from harness.samples import CANNOT_OPEN, MALLOC, cudart, cudart_package
from test_real_applications import TIME_LIMIT_S


@pytest.fixture
def tools(machine):
    directory = machine.share(package("launchers")) / "bin"
    machine.env["PATH"] += f":{directory}"
    machine.env["PYTHONDONTWRITEBYTECODE"] = "1"
    return directory


def assert_cured(machine, real, *command, times=1):
    plain = machine.run(*command, time_limit_s=TIME_LIMIT_S)
    assert CANNOT_OPEN in plain.stdout + plain.stderr, plain
    cured = machine.cudashim("run", *command, time_limit_s=TIME_LIMIT_S).ok()
    assert cured.stdout.count(f"from={real}") == times, cured


def broken_venv(machine):
    environment = venv(machine, ".venv")
    cudart_package(machine, environment.site)
    return environment, mocks.install(machine, TOOLKIT, cudart())


@pytest.mark.parametrize(
    "tool", [("gdb", "-q", "-batch", "-ex", "run", "--args"), ("valgrind", "-q")], ids=lambda tool: tool[0]
)
def test_debuggers(machine, tool):
    app, real = broken_program(machine)
    assert_cured(machine, real, *tool, app, MALLOC)


def test_valgrind_with_the_follower_inside(machine):
    """Its launcher starts a static program, so the follower gets in only if that is started directly."""
    plug_in, real = broken_plug_in(machine)
    memcheck = ("/usr/libexec/valgrind/memcheck-amd64-linux", "-q", "--leak-check=full", "--error-exitcode=9")
    env = {"LD_PRELOAD": follower(), "VALGRIND_LAUNCHER": "/usr/bin/valgrind"}
    for command in ((host(machine), f"open:{plug_in}", "work"), ("env", broken_program(machine)[0], MALLOC)):
        result = machine.run(*memcheck, *command, env=env, time_limit_s=TIME_LIMIT_S)
        assert (result.ok()["from"], result.stderr) == (real, "")


def test_uv_run(machine, tools):
    _, real = broken_venv(machine)
    assert_cured(
        machine,
        real,
        "uv",
        "run",
        "--offline",
        "--no-project",
        "--directory",
        machine.work,
        "python",
        "-c",
        IMPORT,
    )


def test_mpirun(machine, tools):
    app, real = broken_program(machine)
    mpirun = ("mpirun", "--allow-run-as-root", "--oversubscribe", "--prtemca", "plm_ssh_agent", "", "-n", "2")
    assert_cured(machine, real, *mpirun, script(machine, f"{app} {MALLOC}"), times=2)


NOTEBOOK = """
from jupyter_client import KernelManager
manager = KernelManager(kernel_name="other", transport="ipc")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready(60)
client.execute_interactive({code!r}, timeout=60)
manager.shutdown_kernel(now=True)
"""


def test_jupyter_with_another_environments_kernel(machine, tools):
    root = machine.work / "other"
    machine.run(tools / "python", "-m", "venv", "--without-pip", "--system-site-packages", root).ok()
    cudart_package(machine, next(root.glob("lib/python3*/site-packages")))
    real = mocks.install(machine, TOOLKIT, cudart())
    kernel = {
        "argv": [f"{root}/bin/python", "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": "other",
        "language": "python",
    }
    machine.put(machine.home / ".local/share/jupyter/kernels/other/kernel.json", json.dumps(kernel))
    code = f"{IMPORT}; print(open('/proc/self/maps').read())"
    command = (tools / "python", "-c", NOTEBOOK.format(code=code))
    assert CANNOT_OPEN in machine.run(*command, time_limit_s=TIME_LIMIT_S).stderr
    assert real in machine.cudashim("run", *command, time_limit_s=TIME_LIMIT_S).ok().stdout


def test_torchrun(machine):
    root = machine.share(package("torch"))
    app, real = broken_program(machine)
    machine.put("/etc/hosts", "127.0.0.1 localhost\n")
    job = machine.put(machine.work / "job.py", f"import os; os.execl('{app}', 'app', '{MALLOC}')")
    torchrun = (
        root / "bin/python",
        "-B",
        root / "bin/torchrun",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    )
    assert_cured(machine, real, *torchrun, job, times=2)


def test_llama_cpp_in_a_script_that_enters_its_environment(machine):
    root = machine.share(package("llama"))
    job = script(machine, f"export CONDA_PREFIX={root} PATH={root}/bin:$PATH; llama-cli --version")
    machine.run(job).fails_with(CANNOT_OPEN)
    machine.cudashim("run", job).fails_with("cudashim run --gpu-optional")
    assert "version" in machine.cudashim("run", "--gpu-optional", job).ok().stderr


def add_on(machine, name):
    real = mocks.install(machine, TOOLKIT, cudart())
    return mocks.install(machine, machine.work / "native", library("add_on.c", name, cudart())), real


@pytest.mark.parametrize("loading", ['System.loadLibrary("gpu")', "System.load(words[0])"])
def test_java(machine, tools, loading):
    path, real = add_on(machine, "libgpu.so")
    source = machine.put(
        machine.work / "Main.java",
        f"class Main {{ public static void main(String[] words) {{ {loading}; }} }}",
    )
    assert_cured(machine, real, tools / "java", f"-Djava.library.path={machine.work}/native", source, path)


def test_node(machine, tools):
    path, real = add_on(machine, "gpu.node")
    assert_cured(machine, real, tools / "node", "-e", f"require('{path}')")
    code = f"child_process.execFileSync('{broken_program(machine)[0]}', ['{MALLOC}'], {{stdio: 'inherit'}})"
    assert_cured(machine, real, tools / "node", "-e", code)


def test_a_frozen_python_application(machine, tools):
    cudart_package(machine, machine.cwd)
    machine.put(machine.cwd / "frozen.py", IMPORT)
    machine.run(
        tools / "python", "-m", "PyInstaller", "--onefile", "frozen.py", time_limit_s=TIME_LIMIT_S
    ).ok()
    assert_cured(machine, mocks.install(machine, TOOLKIT, cudart()), "dist/frozen")


GO_PARENT = """package main
import ("fmt"; "os"; "os/exec")
func main() {
    fmt.Println(os.Environ(), os.Getpagesize())
    child := exec.Command(os.Args[1], os.Args[2:]...)
    child.Stdout, child.Stderr = os.Stdout, os.Stderr
    if child.Run() != nil { os.Exit(1) }
}
"""


@pytest.mark.parametrize("mode", ["exe", "pie"])
def test_go(machine, tools, mode):
    machine.put(machine.cwd / "parent.go", GO_PARENT)
    machine.run(
        "go", "build", f"-buildmode={mode}", "parent.go", env={"CGO_ENABLED": "0"}, time_limit_s=TIME_LIMIT_S
    ).ok()
    assert machine.cudashim("run", "./parent", "env").stdout == machine.run("./parent", "env").ok().stdout
    app, real = broken_program(machine)
    assert_cured(machine, real, "env", "./parent", app, MALLOC)


def test_jemalloc(machine, tools):
    machine.env["LD_PRELOAD"] = tools.parent / "lib/libjemalloc.so.2"
    plug_in, real = broken_plug_in(machine)
    assert_cured(machine, real, "env", host(machine), f"open:{plug_in}", "work")
    assert machine.cudashim("run", "env", program("tells_state.c")) == machine.run(program("tells_state.c"))


def test_a_program_with_its_own_older_glibc(machine):
    system = machine.share(next(package("glibc-2.17-x86_64").glob("*/sysroot")))
    own = (f"--sysroot={system}", f"-B{system}/usr/lib64", f"-L{system}/lib64", f"-L{system}/usr/lib64")
    loader = (
        f"-Wl,--dynamic-linker={system}/lib64/ld-linux-x86-64.so.2,--disable-new-dtags,-rpath,{system}/lib64"
    )
    app = program("tells_state.c", *own, loader)
    plain = machine.run(app)
    assert plain.status == 7
    assert machine.cudashim("run", "env", app) == plain
    direct = machine.cudashim("run", app).fails_with("is older than the one that cudashim was built for")
    assert (direct.status, direct.stdout) == (plain.status, plain.stdout)
