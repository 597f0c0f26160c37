"""The conda recipe, and with it -Dpublic_nvtx=false."""

import json
import os
import shutil
import subprocess

import pytest
from harness import package
from harness.mocks import NVTX
from main_job import does_the_main_job

SOURCE = "#include <nvToolsExt.h>\nint main(void) { return nvtxRangePop() != -2; }\n"
PROJECT = """cmake_minimum_required(VERSION 3.21)
project(app C)
find_package(cudashim REQUIRED)
add_executable(app app.c)
target_link_libraries(app cudashim::nvToolsExt)
"""


@pytest.fixture(scope="module")
def packages(clone_into, tmp_path_factory):
    folder = tmp_path_factory.mktemp("conda")
    clone_into(folder / "sources")
    tools = package("packaging")
    build = (tools / "bin/rattler-build", "build", "--recipe", folder / "sources/packaging/conda")
    options = ("--channel=conda-forge", "--output-dir", folder / "output", "--package-format=conda:1")
    env = {**os.environ, "RATTLER_CACHE_DIR": str(tools.with_name("rattler"))}
    subprocess.run([*build, *options], env=env, check=True)
    yield sorted(folder.glob("output/*/*.conda"))
    shutil.rmtree(folder)


@pytest.fixture
def client():
    return (
        shutil.which("micromamba") or shutil.which("mamba") or pytest.skip("this needs micromamba or mamba")
    )


@pytest.fixture
def root(user, packages, client):
    """A new environment with the native package."""
    client = shutil.copy(client, user.work)
    (native,) = (
        shutil.copyfile(file, user.work / file.name) for file in packages if file.parent.name != "noarch"
    )
    user.run(client, "create", "--yes", "--offline", "--prefix", user.work / "env", native).ok()
    return user.work / "env"


def test_installed_it_does_the_main_job(user, root):
    does_the_main_job(user, root)


def test_it_shares_no_file_with_nvidias_packages(root):
    def files(prefix):
        records = [json.loads(record.read_text()) for record in prefix.glob("conda-meta/*.json")]
        return {file for record in records for file in record["files"]}

    assert f"lib/{NVTX}" in files(package("nvtx-12.1"))
    assert files(root) & (files(package("nvtx-12.1")) | files(package("nvtx-headers-12.4"))) == set()
    assert [*root.glob("lib/*nvToolsExt*"), *root.glob("include/nvToolsExt*")] == []
    (record,) = root.glob("conda-meta/cudashim-*.json")
    assert [need for need in json.loads(record.read_text())["depends"] if "glibc" not in need] == []
    assert "PATH)" not in subprocess.check_output(["readelf", "-d", root / "lib/cudashim" / NVTX], text=True)


@pytest.mark.parametrize(
    "build",
    [
        '"$1/bin/cudashim" run --build cc app.c -o app -lnvToolsExt',
        'cc app.c -o app $(PKG_CONFIG_PATH="$1/lib/pkgconfig" pkg-config --cflags --libs nvToolsExt)',
        'cmake -DCMAKE_PREFIX_PATH="$1" . && make',
    ],
)
def test_builds_still_get_the_private_nvtoolsext(user, root, build):
    user.put(user.cwd / "app.c", SOURCE)
    user.put(user.cwd / "CMakeLists.txt", PROJECT)
    user.run("cc", "app.c", f"-I{root}/include", f"-L{root}/lib", "-lnvToolsExt").fails_with("nvToolsExt.h")
    user.run("sh", "-c", f"{build} && ./app", "sh", root).ok()


def test_the_python_package_uses_the_environments_tree(packages, client, tmp_path):
    root = tmp_path / "env"
    channels = ("--override-channels", "--channel", packages[0].parents[1], "--channel", "conda-forge")
    env = {**os.environ, "MAMBA_ROOT_PREFIX": str(package("packaging").with_name("mamba"))}
    create = (
        client,
        "create",
        "--quiet",
        "--yes",
        "--prefix",
        root,
        *channels,
        "cudashim-python",
        "python=3.12",
    )
    subprocess.run(create, env=env, check=True)
    code = "import cudashim; cudashim.activate(); print(cudashim.prefix(), cudashim.doctor().data['verdict'])"
    printed = subprocess.check_output([root / "bin/python", "-c", code], text=True)
    shutil.rmtree(root)
    assert printed.split()[0] == str(root)
