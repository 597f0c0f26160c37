"""The stand-ins export all that NVIDIA's releases export, and tools/refresh-exports keeps it so."""

import re
import subprocess
import sys
from dataclasses import dataclass

import pytest
from harness import REPOSITORY, package, prefix

LISTS = REPOSITORY / "def"
SONAMES = {
    "nvtx": "libnvToolsExt.so.1",
    "nvjitlink": "libnvJitLink.so.1[23]",
    "cusparse": "libcusparse.so.1[12]",
    "driver": "libcuda.so.1",
}
RELEASE_ROW = re.compile(rf"^(({'|'.join(SONAMES)})-[\d.]+) ", re.MULTILINE)
RELEASES = {
    **{
        name: SONAMES[kind]
        for name, kind in RELEASE_ROW.findall((REPOSITORY / "tools/packages.txt").read_text())
    },
    "cudart-12.4": "libcuda.so",  # NVIDIA's link-time stub
    "torch": "libcusparse.so.11",  # from the CUDA 11.8 that it brings
}


@dataclass(frozen=True)
class Interface:
    soname: str
    functions: frozenset[str]  # NAME, or NAME@@NODE


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def interface(library):
    """Read with nm and objdump, so that neither the product nor the refresh script is its own witness."""
    symbols = (line.split() for line in output("nm", "--dynamic", "--defined-only", library).splitlines())
    functions = {name for _, kind, name in symbols if kind in "TWi" and not name.startswith("cudbg")}
    soname = re.search(r"SONAME +(\S+)", output("objdump", "--private-headers", library))[1]
    return Interface(soname, frozenset(functions - {"_init", "_fini"}))


def real(release):
    return next(package(release).rglob(RELEASES[release]))


def stand_in(soname):
    return prefix() / "lib/cudashim" / soname


def names(export_list):
    """Linux's."""
    lines = export_list.read_text().splitlines()
    return [line.split()[0] for line in lines if not line.startswith("#") and not line.endswith(" windows")]


def refresh(*arguments):
    command = [sys.executable, REPOSITORY / "tools/refresh-exports", *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)


def api_level(export_list):
    (level,) = re.findall(r"^# api-level: (\d+)$", export_list.read_text(), re.MULTILINE)
    return int(level)


@pytest.mark.parametrize("release", RELEASES)
def test_stand_in_has_every_function_with_the_same_soname_and_version_node(release):
    theirs = interface(real(release))
    ours = interface(stand_in(theirs.soname))
    assert len(theirs.functions) >= 13  # nvJitLink 12.0, the smallest
    assert ours.soname == theirs.soname
    assert sorted(theirs.functions - ours.functions) == []


@pytest.mark.parametrize("export_list", sorted(LISTS.glob("*.txt")), ids=lambda path: path.stem)
def test_stand_in_exports_its_list_and_only_future_minors_beside(export_list):
    name, major = re.fullmatch(r"(.*?)-?([\d.]*)", export_list.stem).groups()
    listed = names(export_list)
    file = prefix() / "lib/libcudashim.so" if name == "cudashim" else stand_in(f"lib{name}.so.{major or 1}")
    exported = {symbol.partition("@")[0] for symbol in interface(file).functions}
    assert listed == sorted(set(listed))
    assert sorted(set(listed) - exported) == []
    assert [
        extra for extra in exported - set(listed) if not re.fullmatch(rf"__nvJitLink\w+_{major}_\d+", extra)
    ] == []


def test_api_level_is_that_of_the_newest_driver(tmp_path):
    drivers = [real(release) for release in RELEASES if release.startswith("driver-")]
    assert refresh(tmp_path / "cuda.txt", *drivers).returncode == 0
    assert api_level(tmp_path / "cuda.txt") == api_level(LISTS / "cuda.txt")


def test_refresh_rebuilds_a_list_from_the_real_library(tmp_path):
    rebuilt = tmp_path / "nvToolsExt.txt"
    assert refresh(rebuilt, real("nvtx-12.1")).returncode == 0
    assert names(rebuilt) == names(LISTS / "nvToolsExt.txt")
    assert len(names(rebuilt)) == 64


def test_refresh_adds_and_reports_new_names_and_removes_nothing(tmp_path):
    export_list = tmp_path / "nvJitLink-12.txt"
    export_list.write_text("# A comment.\nnvJitLinkLongGone\n")
    assert refresh(export_list, real("nvjitlink-12.1")).returncode == 0
    before = names(export_list)
    assert "__nvJitLinkCreate_12_1" in before

    added = refresh(export_list, real("nvjitlink-12.4")).stdout.split()
    assert "__nvJitLinkCreate_12_4" in added
    assert names(export_list) == sorted(before + added)
    assert "nvJitLinkLongGone" in names(export_list)
    assert export_list.read_text().startswith("# A comment.\n")


def test_refresh_raises_the_api_level_and_never_lowers_it(tmp_path):
    export_list = tmp_path / "cuda.txt"
    for release, level in (
        ("driver-575", 12090),
        ("driver-595", 13020),
        ("driver-575", 13020),
        ("cudart-12.4", 13020),
    ):
        assert refresh(export_list, real(release)).returncode == 0
        assert api_level(export_list) == level
    assert [name for name in names(export_list) if not re.match("cu[A-Z]", name)] == []


@pytest.mark.parametrize(
    ("given", "complaint"),
    [
        ("missing", "is not a file"),
        ("text", "is not a whole ELF library"),
        ("truncated", "is not a whole ELF library"),
        ("other-major", "Merge it into nvJitLink-13.txt"),
        ("stand-in", "is a stand-in"),
    ],
)
def test_refresh_refuses_a_wrong_library_and_leaves_the_list_alone(tmp_path, given, complaint):
    export_list = tmp_path / "nvJitLink-12.txt"
    export_list.write_text("nvJitLinkCreate\n")
    (tmp_path / "text").write_text("INPUT(libnvJitLink.so.12)\n")
    with real("nvjitlink-12.1").open("rb") as whole:
        (tmp_path / "truncated").write_bytes(whole.read(4096))
    (tmp_path / "other-major").symlink_to(real("nvjitlink-13.0"))
    (tmp_path / "stand-in").symlink_to(stand_in("libnvJitLink.so.12"))

    result = refresh(export_list, real("nvjitlink-12.4"), tmp_path / given)
    assert result.returncode == 2
    assert complaint in result.stderr
    assert export_list.read_text() == "nvJitLinkCreate\n"
