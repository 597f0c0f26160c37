"""One fix serves every package and every child, and the choice among drivers and their companions."""

from harness import mocks
from harness.bundles import TOOLKIT
from harness.fixtures import rpath, runpath
from harness.mocks import CUSPARSE, DRIVER, install, mock
from harness.python import add_package, add_wheel, venv
from harness.samples import CANNOT_OPEN, answering, caller, cudart, cudart_package, importing, leaf, opener
from harness.ways import App, client, every_way
from test_doctor_driver import HABITS
from test_driver_cures import COMPAT, HOST, NEW, OLD, host_driver


def test_a_working_package_keeps_its_copy_after_a_broken_one_was_cured(machine):
    environment = venv(machine)
    in_use = install(machine, "/opt/vendor", cudart())
    wheel = add_wheel(machine, environment.site, cudart())
    cudart_package(machine, environment.site, runpath("/opt/vendor"), name="working")
    cudart_package(machine, environment.site, name="broken")
    assert answering(machine.run(*importing(environment, "working"))) == in_use
    machine.run(*importing(environment, "broken")).fails_with(CANNOT_OPEN)
    both = machine.cudashim("run", *importing(environment, "broken", "working")).ok()
    assert both.every("from") == [wheel, in_use]


def test_each_package_gets_a_copy_that_has_its_functions(machine):
    environment = venv(machine)
    calls = {"first": "cublasFirst", "second": "cublasSecond"}
    for (name, call), release in zip(calls.items(), ("12.9", "12.8")):
        partial = mock("libcublas.so.12", functions=(call,))
        install(machine, f"/usr/local/cuda-{release}/lib64", partial)
        add_package(machine, environment.site, call, partial, name=name)
        machine.run(*importing(environment, name)).fails_with(CANNOT_OPEN)
    copies = [f"/usr/local/cuda-{release}/lib64/{partial.name}" for release in ("12.9", "12.8")]
    assert machine.cudashim("run", *importing(environment, *calls)).ok().every("from") == copies


def test_each_copy_of_a_library_gets_its_own_part(machine):
    """The newest cuDNN will do for the first package, and only the other for the second."""
    environment = venv(machine)
    part = leaf("libcudnn_ops.so.9")
    flags = (*mocks.forwarding("cudnnCreate", "respond"), f'-DOPENS="{part.name}"')
    lesser = opener("libcudnn.so.9", "cudnnCreate", part.name)
    greater = mock(lesser.name, *flags, functions=("cudnnRare",))
    for directory, cudnn in (("/usr/local/cuda-12.9/lib64", lesser), (TOOLKIT, greater)):
        head, _ = (install(machine, directory, file) for file in (cudnn, part))
    install(machine, "/opt/stray", leaf(part.name, "-g"))
    machine.env["LD_LIBRARY_PATH"] = "/opt/stray"
    add_package(machine, environment.site, "cudnnCreate", lesser, name="first")
    add_package(machine, environment.site, "cudnnRare", greater, name="second")
    command = importing(environment, "first", "second")
    machine.run(*command).fails_with(CANNOT_OPEN)
    assert machine.cudashim("run", *command).ok().every("from") == [
        f"/usr/local/cuda-12.9/lib64/{part.name}",
        head,
    ]


def test_a_child_can_load_what_is_preloaded(machine):
    """Only the parent's run path leads to what the preloaded cuSPARSE needs."""
    install(machine, TOOLKIT, mocks.cusparse(12, 4))
    install(machine, "/app/bin", mocks.jitlink(12, 4))
    unlinked = caller("libextension.so", "cusparseCreate", "-Wl,-z,now")
    install(machine, "/app/bin", unlinked)
    app, start_a_child = App(needs=(unlinked,), source="starts_many.c"), ("1", "1", "/bin/true")
    app.plain(machine, *start_a_child).fails_with("undefined symbol: cusparseCreate")
    by_hand = app.plain(machine, *start_a_child, env={"LD_PRELOAD": f"{TOOLKIT}/{CUSPARSE}"}).ok()
    assert by_hand["succeeded"] == "0" and CANNOT_OPEN in by_hand.stderr
    cured = app.run(machine, *start_a_child).ok()
    assert (cured["succeeded"], cured.stderr) == ("1", "")


def test_a_stand_in_follows_the_rpath_that_a_library_inherits(machine):
    inner = caller("libinner.so", "cusparseCreate", mocks.mock(CUSPARSE))
    middle = leaf("libmiddle.so", inner)
    outer = leaf("libouter.so", middle, rpath("/opt/inherited"))
    install(machine, "/app/bin", outer)
    *_, right = (install(machine, "/opt/inherited", file) for file in (middle, inner, mocks.mock(CUSPARSE)))
    install(machine, "/opt/on-path", mocks.mock(CUSPARSE))
    machine.env["LD_LIBRARY_PATH"] = "/opt/on-path"
    app = App(needs=(outer,))
    assert answering(app.plain(machine, "work")) == right
    assert answering(app.start(machine, "preloaded", CUSPARSE, "work")) == right


@every_way
def test_a_companion_left_by_another_driver_release_is_not_taken(machine, way):
    companion, directory = leaf("libnvidia-ptxjitcompiler.so.1"), "/usr/local/nvidia/lib64"
    driver = mock(DRIVER, *mocks.forwarding("cuModuleLoadData", "respond"), f'-DOPENS="{companion.name}"')
    machine.kernel_module(HOST)
    install(machine, directory, driver, HOST)
    machine.put(f"{directory}/libnvidia-ptxjitcompiler.so.{OLD}", companion)
    right = install(machine, "/usr/lib", companion, HOST)
    app = client(driver, "cuModuleLoadData")
    app.plain(machine).fails_with(CANNOT_OPEN)
    assert answering(app.start(machine, way, DRIVER, "cuModuleLoadData")) == right


def compat_driver(machine, habit):
    """It is ahead of the host's driver, which is returned."""
    install(machine, COMPAT, mock(DRIVER, HABITS, f"-D{habit}"), NEW)
    machine.symlink(f"{COMPAT}/libcuda.so", DRIVER)
    machine.env["LD_LIBRARY_PATH"] = COMPAT
    return host_driver(machine)


def test_run_survives_and_passes_over_a_compat_driver_that_crashes(machine):
    right = compat_driver(machine, "CRASHES")
    app = client(mocks.driver())
    assert app.plain(machine, "cuInit").status != 0
    assert answering(app.run(machine, "cuInit")) == right


def test_a_compat_driver_that_has_not_answered_yet_stands(machine):
    """A large machine can take longer to start its GPUs than the command waits."""
    compat_driver(machine, "HANGS")
    assert App().run(machine, "environment") == App().plain(machine, "environment").ok()
