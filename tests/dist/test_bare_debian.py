"""The Debian package and ./dev, in a Debian system that has only its essential packages."""

from __future__ import annotations

import os
import shutil
import subprocess
from pathlib import Path

import main_job
import pytest
from harness import Result, mocks, program
from harness.mocks import DRIVER

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can install a Debian system")

ENTER = 'mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev" && exec chroot "$0" "$@"'
ENVIRONMENT = {"PATH": "/usr/sbin:/usr/bin", "HOME": "/root"}
SYSTEM_LIBRARIES = "/usr/lib/x86_64-linux-gnu"
HEADER = "/usr/include/nvToolsExt.h"


@pytest.fixture(scope="module")
def pristine(tmp_path_factory):
    """The release that this machine has, from where this machine gets it."""
    query = ("indextargets", "--format", "$(CODENAME) $(REPO_URI)", "Label: Debian", "Created-By: Packages")
    sources = sorted(
        line.split() for line in subprocess.check_output(["apt-get", *query], text=True).splitlines()
    )
    if not sources:
        pytest.skip("apt knows no source of Debian's own; run apt-get update")
    (release, mirror), root = sources[0], tmp_path_factory.mktemp("debian")
    subprocess.run(["/usr/sbin/debootstrap", "--variant=minbase", release, root, mirror], check=True)
    yield root
    shutil.rmtree(root)


class System:
    def __init__(self, root: Path) -> None:
        self.root = root

    def put(self, path: str, content: Path | str) -> None:
        target = Path(f"{self.root}{path}")
        target.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            shutil.copy(content, target)
        else:
            target.write_text(content)

    def run(self, *command: str) -> Result:
        enter = ("unshare", "--mount", "sh", "-c", ENTER, self.root)
        done = subprocess.run(
            [*enter, *command], env=ENVIRONMENT, capture_output=True, errors="replace", check=False
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def contents(self) -> list[str]:
        return sorted(self.run("find", "/usr", "/etc", "-not", "-type", "d").ok().lines)


@pytest.fixture
def debian(pristine, tmp_path):
    subprocess.run(["cp", "-a", pristine, tmp_path / "root"], check=True)
    (tmp_path / "root").chmod(0o755)
    yield System(tmp_path / "root")
    shutil.rmtree(tmp_path / "root")


def install(debian, dist):
    debian.put("/tmp/cudashim.deb", next(dist.glob("*_amd64.deb")))
    debian.run("dpkg", "--install", "/tmp/cudashim.deb").ok()


def test_installed_it_does_the_main_job_and_removed_it_leaves_nothing(debian, dist):
    for path, content in main_job.files().items():
        debian.put(path, content)
    before = debian.contents()
    debian.run("/app/app").fails_with("cannot open shared object file")
    install(debian, dist)
    assert main_job.answers(debian.run("cudashim", "run", "/app/app", *main_job.STEPS)) == main_job.ANSWERS
    debian.run("test", "-f", HEADER).ok()
    assert "rpath" not in debian.run("sh", "-c", "cat /usr/lib/pkgconfig/*.pc").ok().stdout
    debian.run("dpkg", "--purge", "cudashim").ok()
    assert debian.contents() == before


def test_it_leaves_the_systems_driver_alone(debian, dist):
    debian.put(f"{SYSTEM_LIBRARIES}/{DRIVER}", mocks.driver(55))
    debian.put("/app", program("client.c"))
    debian.run("ldconfig").ok()
    before = set(debian.run("ldconfig", "-p").ok().lines[1:])
    install(debian, dist)
    after = set(debian.run("ldconfig", "-p").ok().lines[1:])
    assert {line.split(".so")[0].strip() for line in after ^ before} == {"libnvToolsExt", "libcudashim"}
    result = debian.run("/app", f"open:{DRIVER}", "cuInit").ok()
    assert (result["cuInit"], result["from"]) == ("55", f"{SYSTEM_LIBRARIES}/{DRIVER}")


@pytest.mark.parametrize("toolkit_first", [False, True])
def test_its_headers_give_way_to_a_packaged_toolkits(debian, dist, toolkit_first):
    debian.put(f"/tmp/toolkit{HEADER}", "theirs")
    debian.put("/tmp/toolkit/DEBIAN/control", "Package: toolkit\nVersion: 1\nArchitecture: all\n")
    toolkit = ("sh", "-c", "dpkg-deb --build /tmp/toolkit && dpkg --install /tmp/toolkit.deb")
    if toolkit_first:
        debian.run(*toolkit).ok()
    install(debian, dist)
    if not toolkit_first:
        debian.run(*toolkit).ok()
    assert debian.run("cat", HEADER).stdout == "theirs"
    debian.run("dpkg", "--purge", "cudashim").ok()
    assert debian.run("cat", HEADER).stdout == "theirs"


@pytest.mark.parametrize(("command", "needed"), [("demo", "meson"), ("test", "libcriterion-dev")])
def test_dev_says_what_to_install_where_it_may_not(debian, clone_into, command, needed):
    clone_into(debian.root / "cudashim")
    result = debian.run(
        "setpriv", "--reuid=65534", "--clear-groups", "--regid=65534", "/cudashim/dev", command
    )
    assert needed in result.fails_with("As root, run: apt-get install gcc ").stderr.split()
