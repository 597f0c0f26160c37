"""def/catalogue.ini is the one place that knows a library, and a fault in it is reported with its line."""

import shutil
import subprocess
import sys

import pytest
from harness import REPOSITORY, elf, mocks, package
from harness.fixtures import SOURCES, compiled
from harness.mocks import install
from harness.ways import client

CATALOGUE = (REPOSITORY / "def/catalogue.ini").read_text()
PRODUCTS = ("library-table", "command-table", "manual")


def emit(*arguments):
    command = [sys.executable, "-B", REPOSITORY / "def/emit.py", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


def test_the_manual_lists_what_the_catalogue_has():
    stale = "write it again: python3 def/emit.py manual docs/libraries.md"
    assert emit("manual").stdout == (REPOSITORY / "docs/libraries.md").read_text(), stale


def test_line_ends_a_byte_order_mark_and_blank_lines_change_nothing(tmp_path):
    edited = tmp_path / "catalogue.ini"
    edited.write_bytes(("\ufeff" + CATALOGUE.replace("\n", " \r\n\t\r\n\r\n").rstrip()).encode())
    for product in PRODUCTS:
        assert emit("--catalogue", edited, product).stdout == emit(product).stdout != ""


# What is added to the catalogue, with "!" before the faulty line; and the complaint.
NEW = "[library zeta]\ndescription = New\n"
FAULTS = [
    ("![libary zeta]", "did you mean 'library'?"),
    ("![library zeta", "not a heading such as [library cublas]"),
    ("![library]", "not a heading"),
    ("![release 14]", "not a heading such as [release 12.9]"),
    ("![library zeta]", "description needs a value"),
    ("![library CUBLAS]\ndescription = Again", "already has a record, on line"),
    (NEW + "!version = 1", "did you mean 'versions'?"),
    (NEW + "!versions 1", "write FIELD = VALUE"),
    (NEW + "!versions =", "versions needs a value"),
    (NEW + "versions = 2\n!versions = 1", "already given on line"),
    (NEW + "!versions = 9 10", "newest first"),
    (NEW + "versions = 3\n!  2,", "'2,' does not fit versions"),
    (NEW + "!traits = fast", "'fast' does not fit traits"),
    (NEW + "!symbols = zeta[A-Z*", "does not fit symbols"),
    (NEW + '!symbols = zeta"*', "does not fit symbols"),
    (NEW + "!symbols = zeta\udcff", "does not fit symbols"),
    (NEW + "!symbols = cuZeta*", "cuda would take cuZeta*; move this record above it"),
    ("![library cudnn_zeta]\ndescription = New", "cudnn-parts would take cudnn_zeta"),
    (NEW + "!dll = a.dll b.dll", "takes one word"),
    (NEW + "!wheel = zeta", "needs the field conda too"),
    (NEW + "wheel = z\nconda = z\n!system = 10.2:z", "today's name first"),
    (NEW + "!packaged-with = nothing", "name another library"),
    (NEW + "!in-cuda = 77:1", "CUDA 77 has no record"),
    (NEW + "!parts = zeta_part", "zeta_part has no record"),
    (NEW + "!traits = spans-cuda-majors", "does not fit traits"),
    (NEW + "in-cuda = 13:2 12:1\n!cuda-told-by = code", "one SONAME in several CUDA majors"),
    (NEW + "!cuda-hinted-by = ptx@cudnn_ops", "not among the parts of zeta"),
    (NEW + "!traits = fully-replaced", "implementation go together"),
    (NEW + "symbols = z*\nversions = 2\n!stand-ins = 1", "1 is not among its versions"),
    (NEW + "symbols = z*\nversions = 2\n!stand-ins = 2", "needs def/zeta-2.txt"),
    ("[release 8.0]\nfirst-driver = 367\n!usual = yes", "the usual release already"),
]


@pytest.mark.parametrize(("added", "complaint"), FAULTS, ids=[ascii(row[0])[-30:] for row in FAULTS])
def test_a_faulty_record_is_reported_with_its_file_and_line(tmp_path, added, complaint):
    for folder in ("def", "stubs"):
        shutil.copytree(REPOSITORY / folder, tmp_path / folder)
    file, text = tmp_path / "def/catalogue.ini", CATALOGUE + added
    file.write_text(text.replace("\n!", "\n"), errors="surrogateescape")
    line = text[: text.index("\n!")].count("\n") + 2
    result = emit("--catalogue", file, "stand-ins")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"{file}:{line}: ") and complaint in result.stderr
    assert result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("fields", "spans"),
    [
        ("", True),
        ("for-cuda = 13:2 12:2,1", True),
        ("packaged-with = cusolver", True),
        ("for-cuda = 13:2 12:1", False),
        ("traits = numbered-as-cuda", False),
    ],
)
def test_a_name_spans_cuda_majors_unless_its_record_rules_that_out(tmp_path, fields, spans):
    file = tmp_path / "catalogue.ini"
    file.write_text(CATALOGUE + NEW + fields)
    (row,) = (
        line for line in emit("--catalogue", file, "library-table").stdout.split("\n") if '"zeta"' in line
    )
    assert ("SHIM_SPANS_CUDA_MAJORS" in row, "~code" in row) == (spans, spans)


def test_every_npp_library_gets_a_link_name(machine):
    real = install(machine, "/usr/local/cuda/lib64", mocks.mock("libnppig.so.12", functions=("nppiResize",)))
    build = ("cc", "-D_GNU_SOURCE", SOURCES / "client.c", mocks.listing("nppiResize"), "-o", "app", "-lnppig")
    machine.run(*build).fails_with("cannot find -lnppig")
    machine.cudashim("run", "--build", *build).ok()
    assert machine.cudashim("run", "./app", "nppiResize").ok()["from"] == real


NEW_RECORDS = """
[library quill]
description = A library and no more
versions = 3

[library zeta]
description = A library with a stand-in
versions = 12 11.0
symbols = zeta[A-Z]*
in-cuda = 12:12 11:11
stand-ins = 11.0
"""
ZETA = "libzeta.so.11.0"
ZETA_ANSWERS = """
#include "standin/standin.h"
const struct shim_answers shim_answers = {.no_library = 41, .function_missing = 42};
"""


def succeed(*command):
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.not_under("address", reason="it compiles the source itself")
def test_a_new_library_is_a_record_and_a_new_stand_in_that_with_its_list_and_answers(machine):
    source, build, tree = (machine.work / name for name in ("source", "build", "tree"))
    shutil.copytree(
        REPOSITORY, source, ignore=shutil.ignore_patterns(".*", "build", "build-*", "dist", "shared")
    )
    headers = next(package("nvtx-headers").glob("targets/*/include"))
    options = ("--libdir=lib", "-Doptimization=0", "-Dtests=disabled", f"-Dnvtx_include={headers}")
    # Configured first, so that the build must notice the change by itself.
    succeed("meson", "setup", f"--prefix={tree}", *options, build, source)
    (source / "def/catalogue.ini").write_text(CATALOGUE + NEW_RECORDS)
    (source / "stubs/answers/zeta.c").write_text(ZETA_ANSWERS)
    newer = mocks.mock(ZETA, functions=("zetaCreate", "zetaNewer"))
    succeed(sys.executable, source / "tools/refresh-exports", source / "def/zeta-11.0.txt", newer)
    succeed("meson", "install", "-C", build)

    command, ours = tree / "bin/cudashim", tree / "lib/cudashim"
    quill = install(machine, "/opt/cuda/lib64", mocks.mock("libquill.so.3", functions=("unused",)))
    assert machine.run(command, "which", "quill").ok().lines == [quill]

    assert elf.exports(ours / ZETA) == {"zetaCreate": ZETA, "zetaNewer": ZETA}
    assert "zeta_11_0" in (tree / "lib/cmake/cudashim/cudashimConfig.cmake").read_text()
    link = (f"-L{ours}/cuda11", "-lzeta", f"-Wl,-rpath,{ours}/alone/zeta-11.0")
    machine.run(
        "cc", "-D_GNU_SOURCE", SOURCES / "client.c", mocks.listing("zetaCreate", "zetaNewer"), *link
    ).ok()
    assert machine.run("./a.out", "zetaCreate").ok()["zetaCreate"] == "41"

    asker = compiled("stand_in_file.c", "asker", f"-I{source}/src", tree / "lib/libcudashim.a")
    served, others = (ZETA, "libzeta-1a2b3c4d.so.11.8.89"), ("libzeta.so.11.2", "libzeta.so.12", "libzeta.so")
    assert machine.run(asker, *served, *others).ok().lines == 2 * [ZETA] + 3 * ["none"]

    older = mocks.mock(ZETA, functions=("zetaCreate",))
    real = install(machine, "/usr/local/cuda/lib64", older, "11.8.89")
    assert machine.run("./a.out", "zetaCreate").ok()["from"] == real
    assert machine.run("./a.out", "zetaNewer").ok()["zetaNewer"] == "42"
    app = client(older, "zetaCreate").install(machine)
    assert machine.run(command, "run", app, "zetaCreate").ok()["from"] == real
