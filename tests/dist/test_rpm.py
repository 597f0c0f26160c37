"""The RPM spec, built once as a distribution would: for /usr, with debug information and with clang's LTO."""

import re
import subprocess

import pytest
from harness import REPOSITORY, package
from harness.mocks import DRIVER
from main_job import does_the_main_job

SPEC = REPOSITORY / "packaging/rpm/cudashim.spec"
VERSION = re.search(r"version: '(.*)'", (REPOSITORY / "meson.build").read_text())[1]
CALLS = {
    "libcudashim.a": "cudashim_version",
    "cudashim/static/libcuda.a": "cuInit",
    "cudashim/static/libnvToolsExt.a": "nvtxRangePop",
    "cudashim/embedded/cudashim-cuda.ld": "cuInit",
    "cudashim/embedded/cudashim-nvToolsExt.ld": "nvtxRangePop",
}


def output(*command):
    return subprocess.check_output(command, text=True)


@pytest.fixture(scope="module")
def built(origin, tmp_path_factory):
    top = tmp_path_factory.mktemp("rpm")
    (top / "SOURCES").mkdir()
    name = f"cudashim-{VERSION}"
    output("git", "-C", origin, "archive", f"--prefix={name}/", "-o", top / f"SOURCES/{name}.tar.gz", "HEAD")
    macros = {
        "_topdir": top,
        "_dbpath": top / "database",
        "_lib": "lib64",
        "nvtx_include": next(package("nvtx-headers").glob("targets/*/include")),
        "optflags": "-O0 -gdwarf-4 -flto",
        "_binary_payload": "w1.gzdio",
    }
    options = [f"--define={name} {value}" for name, value in macros.items()]
    # Fedora's own macros ask for the debug package, and Debian's do not.
    spec = top / SPEC.name
    spec.write_text(SPEC.read_text().replace("%prep", "%debug_package\n%prep"))
    env = {"PATH": "/usr/bin:/bin", "HOME": str(top), "CC": "clang", "CC_LD": "lld"}
    env["LDFLAGS"] = "-Wl,--build-id=sha1,--lto-O0"
    subprocess.run(["rpmbuild", "-bb", "--nodeps", *options, spec], env=env, check=True)
    return top / "RPMS/x86_64"


@pytest.fixture
def usr(built, user):
    user.put(user.cwd / "it.rpm", built / f"cudashim-{VERSION}-1.x86_64.rpm")
    user.run("sh", "-c", "rpm2archive - <it.rpm | tar -xz").ok()
    return user.cwd / "usr"


def test_the_recipes_have_the_projects_version():
    assert f"Version:        {VERSION}\n" in SPEC.read_text()
    assert f'version: "{VERSION}"' in (REPOSITORY / "packaging/conda/recipe.yaml").read_text()


def test_unpacked_it_does_the_main_job(user, usr):
    does_the_main_job(user, usr, libdir="lib64")


def test_it_provides_no_stand_in(built, usr):
    assert DRIVER in output("/usr/lib/rpm/elfdeps", "--provides", usr / "lib64/cudashim" / DRIVER)
    provided = output("rpm", "--query", "--provides", "--package", built / f"cudashim-{VERSION}-1.x86_64.rpm")
    assert set(re.findall(r"(?m)^lib\w+", provided)) == {"libcudashim", "libnvToolsExt"}


def test_there_is_a_debug_package(built):
    files = output("rpm", "--query", "--list", "--package", next(built.glob("*-debuginfo-*")))
    for name in ("bin/cudashim", f"cudashim/{DRIVER}", "cudashim/libcudashim-follow.so"):
        assert re.search(rf"(?m)/{re.escape(name)}\S*\.debug$", files)


def test_pkg_config_adds_no_run_path(user, usr):
    env = {"PKG_CONFIG_PATH": usr / "lib64/pkgconfig"}
    flags = user.run("pkg-config", "--libs", "cudashim", "nvToolsExt", env=env).ok().stdout
    assert "-lnvToolsExt" in flags and "rpath" not in flags


def test_gnu_ld_links_the_archives(user, usr):
    for archive, function in CALLS.items():
        user.put(user.cwd / "app.c", f"int {function}(int); int main(void) {{ {function}(0); }}\n")
        file = usr / "lib64" / archive
        user.run("gcc", "-fuse-ld=bfd", "app.c", f"-L{file.parent}", file).ok()
        user.run("./a.out").ok()
