"""A stand-in is never given to code that imports something which it lacks."""

from pathlib import Path

import pytest
from harness import mocks
from harness.mocks import CUSPARSE, DRIVER, NVTX
from harness.platforms import Windows, platform_named
from harness.windows import by_ordinal, report

NEW = "cuFromTheFuture"
LEFT_OUT = "was left out, since it lacks"


@pytest.fixture(params=["linux", "mingw"])
def system(request, machine):
    with platform_named(request.param, machine) as platform:
        yield platform


def newer_driver(system):
    return system.mock(DRIVER, "-DSTATUS=55", functions=("cuInit", NEW))


def install(system, driver):
    if isinstance(system, Windows):
        system.put_in_system32(driver)
    else:
        mocks.install(system.machine, "/usr/lib", driver)


def drivers_in(folder):
    return [path for path in folder.rglob("*") if path.name in (DRIVER, "nvcuda.dll")]


def test_bundle_keeps_the_real_driver_and_supplies_the_rest(system):
    driver, nvtx = newer_driver(system), system.mock(NVTX, functions=("nvtxRangePop",))
    install(system, driver)
    app = system.put("app", system.program("client.c", mocks.listing(NEW, "nvtxRangePop"), driver, nvtx))
    assert system.run(app, NEW).status != 0
    assert f"{LEFT_OUT} {NEW}" in system.cudashim("bundle", "--gpu-optional", app).ok().stderr
    assert drivers_in(app.parent) == []
    result = system.run(app, NEW, "nvtxRangePop").ok()
    assert (result[NEW], result["nvtxRangePop"]) == ("55", "-2")


@pytest.mark.parametrize("names_the_folder", [False, True])
def test_bundle_thinks_of_a_plug_in(system, names_the_folder):
    driver = newer_driver(system)
    install(system, driver)
    app = system.put("app", system.client(driver, "cuInit"))
    plug_in = system.put(
        "app/plugins", system.mock("libplug.so", driver, *mocks.forwarding("work", NEW), functions=("a",))
    )
    assert (
        plug_in.name
        in system.cudashim("bundle", "--gpu-optional", app.parent if names_the_folder else app).ok().stderr
    )
    assert system.run(app, f"open:{system.native(plug_in)}", "work").ok()["work"] == "55"


@pytest.mark.parametrize(
    ("soname", "function", "kind"),
    [(DRIVER, NEW, "stand-in-too-old"), (CUSPARSE, "notNamedLikeNvidias", "missing")],
)
def test_with_no_real_library_nothing_is_placed(system, soname, function, kind):
    app = system.put("app", system.client(system.mock(soname, functions=(function,)), function))
    reason = f"{LEFT_OUT} {function}"
    assert system.cudashim("run", app).fails_with(reason).status == system.run(app).status
    env = system.cudashim("env", app).ok()
    assert (env.stdout, reason in env.stderr) == ("", True)
    assert system.cudashim("bundle", app).fails_with(reason).status == 1
    assert list(app.parent.iterdir()) == [app]
    (problem,) = report(system, app)["problems"]
    assert (problem["kind"], function in problem["detail"]) == (kind, True)


def test_a_plug_in_that_failed_to_load_is_not_made_to_crash(machine):
    with platform_named("linux", machine) as linux:
        driver = newer_driver(linux)
        app = linux.put("app", linux.client(driver, "cuInit"))
        linux.put("app", linux.mock("libplug.so", driver, *mocks.forwarding("work", NEW), functions=("a",)))
        assert linux.cudashim("env", app.parent).ok().stdout == ""
        details = [each["detail"] for each in report(linux, app.parent)["problems"]]
        assert any(f"libplug.so needs {NEW}, which cudashim" in detail for detail in details)


def test_an_ordinal_would_lead_to_another_function(windows):
    install(windows, windows.mock(DRIVER, "-DSTATUS=55"))
    app = windows.put("app", windows.client(by_ordinal("nvcuda.dll", "cuInit", 1), "cuInit"))
    assert windows.run(app, "cuInit").ok()["cuInit"] == "55"
    assert f"{LEFT_OUT} ordinal 1" in windows.cudashim("bundle", "--gpu-optional", app).ok().stderr
    assert Path(windows.run(app, "cuInit").ok()["from"].replace("\\", "/")).parent.name == "system32"
