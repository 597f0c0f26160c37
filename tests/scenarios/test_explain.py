"""`cudashim explain`: from an error as people have it, to the causes that fit this machine."""

import re
import subprocess
import sys

import pytest
from harness import REPOSITORY, mocks
from harness.doctor import paste
from harness.gpus import give_gpus

TRACEBACK = """\
Traceback (most recent call last):
  File "/srv/train.py", line 100, in <module>
    model(batch)
  File "/srv/model.py", line 35, in forward
RuntimeError: CUDA error: no kernel image is available for
  execution on the device
"""


def explain(machine, *arguments, **options):
    return machine.cudashim("explain", *arguments, **options).ok().stdout


@pytest.mark.parametrize(
    "words",
    [
        ["cudaErrorNoKernelImageForDevice"],
        ["CUDA_ERROR_NO_BINARY_FOR_GPU"],
        ["CUDA", "error", "209"],
        ["failed with status=209."],
        [TRACEBACK],
        [TRACEBACK.upper()],
        ["no kernel im\r\nage is available"],
        ["error\N{NO-BREAK SPACE}\x1b[1;31m209\x1b[0m"],
    ],
)
def test_a_number_a_name_and_a_traceback_are_one_error(machine, words):
    give_gpus(machine)
    expected = explain(machine, "209")
    assert "neither machine code nor PTX" in expected
    assert explain(machine, *words) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_log_on_standard_input(machine, encoding):
    log = machine.put(machine.work / "log", f"\n\n{TRACEBACK}".replace("\n", "\r\n").encode(encoding))
    assert paste(machine, 'cudashim explain <"$1"', log).ok().stdout == explain(machine, "209")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("nvcc fatal   : Unsupported gpu architecture 'compute_35'", "has dropped"),
        ("nvcc fatal   : Unsupported gpu architecture 'compute_120'", "older than the GPU"),
        ("cudaErrorInitializationError", "forked"),
        ("Library libcublas.so.12 is not found or cannot be loaded", "where the loader does not look"),
        ("failed call to cuInit: UNKNOWN ERROR (303)", "no driver"),
    ],
)
def test_other_programs_words(machine, text, cause):
    assert cause in explain(machine, text)


def test_a_broken_driver_is_not_said_to_work(machine):
    give_gpus(machine, "580.65.06", "90", "-DSTATUS=999")
    text = explain(machine, "100")
    assert "does not start" in text and not re.search(r"(?m)^ *cause ", text)


def test_the_causes_are_those_of_this_machine(machine):
    assert "this machine has no NVIDIA driver" in explain(machine, "100")
    give_gpus(machine)
    healthy = explain(machine, "100")
    assert "maybe" in healthy and not re.search(r"(?m)^ *cause ", healthy)
    hidden = explain(machine, "100", env={"CUDA_VISIBLE_DEVICES": ""})
    assert "hides every GPU" in hidden and "maybe" not in hidden


@pytest.mark.parametrize(("gpu", "is_a_cause"), [("61", True), ("90", False)])
def test_only_an_old_gpu_can_have_been_dropped(machine, gpu, is_a_cause):
    give_gpus(machine, gpus=gpu)
    assert ("no longer supports this GPU" in explain(machine, "209")) == is_a_cause


def test_a_library_that_the_message_names_is_looked_for(machine):
    message = f"ImportError: {mocks.CUBLAS}: cannot open shared object file: No such file or directory"
    assert "is in none of the usual places" in explain(machine, message)
    copy = mocks.install(machine, "/usr/local/cuda/lib64", mocks.mock(mocks.CUBLAS))
    assert f"{copy}, where the loader does not look" in explain(machine, message)


@pytest.mark.parametrize(
    "text",
    [
        "12345",
        'File "cuda.py", line 209, in main',
        "libfoo.so.1: cannot open shared object file",
        "Command 'train --cuda' returned non-zero exit status 3",
        "Sub-process dpkg returned an error code (100)",
        "undefined symbol: curl_easy_init",
    ],
)
def test_it_does_not_guess(machine, text):
    result = machine.cudashim("explain", text)
    assert (result.status, result.stdout) == (1, "") and "cudashim doctor" in result.stderr


@pytest.mark.parametrize(("size", "reason"), [(0, "no error given"), ((1 << 20) + 1, "longer than 1 MiB")])
def test_no_text_and_too_much(machine, size, reason):
    log = machine.put(machine.work / "log", "x" * size)
    assert paste(machine, 'cudashim explain <"$1"', log).fails_with(reason).status == 2


def test_the_manual_is_made_from_the_same_table(tmp_path):
    page = tmp_path / "errors.md"
    subprocess.run([sys.executable, "-B", REPOSITORY / "def/emit.py", "error-manual", page], check=True)
    assert page.read_text() == (REPOSITORY / "docs/errors.md").read_text()
