"""NVIDIA's tools see the kernels of a program that reaches its libraries through stand-ins."""

import pytest
from harness import prefix
from nvidias_tools import each_tool
from workloads import NATIVE


@each_tool
@pytest.mark.parametrize("workload", NATIVE, ids=str)
def test_linked_with_them(host, tool, workload):
    workload.check(tool.run(host, *workload.command(link_against=prefix() / "lib/cudashim")))
