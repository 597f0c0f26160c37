"""Why a machine that has a GPU does not show it, in doctor's words and in explain's."""

import pytest
from harness import mocks
from harness.doctor import examine, only_problem, paste
from harness.fixtures import SOURCES
from harness.gpus import give_gpus
from harness.mocks import DRIVER, install
from harness.ways import App
from test_driver_cures import SYSTEM

NAMES_THE_DRIVER = (str(SOURCES / "marked.c"), f'-DTEXT="{DRIVER}"')
CARD = "/sys/bus/pci/devices/0000:01:00.0"


def card(machine, holder="", vendor="0x10de"):
    machine.put(f"{CARD}/vendor", f"{vendor}\n")
    machine.put(f"{CARD}/class", "0x030000\n")
    if holder:
        machine.symlink(f"{CARD}/driver", f"../../drivers/{holder}")


def unloaded(machine):
    card(machine)
    install(machine, SYSTEM, mocks.driver(100))
    machine.symlink(f"{SYSTEM}/libcuda.so", DRIVER)


def hidden(machine, value=""):
    give_gpus(machine)
    machine.env["CUDA_VISIBLE_DEVICES"] = value


def failing(machine, status, *lost):
    give_gpus(machine, "580.65.06", "90", f"-DSTATUS={status}")
    for device in lost:
        machine.outside(f"/dev/{device}").unlink()


def denied(machine, device="nvidiactl"):
    failing(machine, 100)
    machine.outside(f"/dev/{device}").chmod(0)


def container(machine):
    machine.put("/.dockerenv", "")
    machine.kernel_module("580.65.06")


# The set-up, the error that programs get, and a part of the fix.
STATES = {
    "hidden-gpus": (hidden, "100", "unset CUDA_VISIBLE_DEVICES"),
    "no-kernel-module": (unloaded, "100", "modprobe nvidia"),
    "nouveau": (lambda machine: card(machine, "nouveau"), "35", "driver"),
    "no-device-files": (
        lambda machine: failing(machine, 100, "nvidiactl", "nvidia0"),
        "100",
        "nvidia-modprobe",
    ),
    "no-uvm": (lambda machine: failing(machine, 999, "nvidia-uvm"), "999", "nvidia-modprobe -u"),
    "device-denied": (denied, "100", "usermod"),
    "container-without-gpu": (container, "35", "--gpus all"),
    "no-fabric-manager": (lambda machine: failing(machine, 802), "802", "nvidia-fabricmanager"),
}


@pytest.mark.parametrize("kind", STATES)
def test_each_state_has_its_sentence_and_next_step(machine, kind):
    set_up, error, fix = STATES[kind]
    set_up(machine)
    problem = only_problem(machine)
    assert problem["kind"] == kind and fix in problem["fix"]
    assert only_problem(machine, App(flags=NAMES_THE_DRIVER).install(machine))["kind"] == kind
    explanation = machine.cudashim("explain", error).ok()
    causes = [line.split(maxsplit=1)[1] for line in explanation.lines if line.lstrip().startswith("cause")]
    assert causes == problem["detail"].splitlines()[:1]


@pytest.mark.parametrize("value", ["", "3", "-1", "none"])
def test_unsetting_the_variable_cures(machine, value):
    hidden(machine, value)
    start = f"{App().install(machine)} open:{DRIVER} cuInit"
    assert paste(machine, start)["cuInit"] == "100"
    problem = only_problem(machine)
    assert f'"{value}"' in problem["detail"]
    assert paste(machine, f"{problem['fix']}; {start}")["cuInit"] == "0"


def test_the_variable_is_not_blamed_for_a_gpu_that_is_not_there(machine):
    failing(machine, 100)
    assert examine(machine, env={"CUDA_VISIBLE_DEVICES": "0"})["problems"] == []


@pytest.mark.parametrize("device", ["nvidia-uvm", "nvidia0"])
def test_any_device_may_be_the_one_that_is_denied(machine, device):
    denied(machine, device)
    assert only_problem(machine)["kind"] == "device-denied"


@pytest.mark.parametrize(("holder", "vendor"), [("vfio-pci", "0x10de"), ("", "0x1002")])
def test_a_card_that_is_not_meant_for_cuda_here(machine, holder, vendor):
    card(machine, holder, vendor)
    assert examine(machine)["problems"] == []


@pytest.mark.parametrize("kind", ["nouveau", "hidden-gpus"])
def test_a_program_without_cuda_is_not_troubled(machine, kind):
    STATES[kind][0](machine)
    assert examine(machine, App().install(machine))["problems"] == []
