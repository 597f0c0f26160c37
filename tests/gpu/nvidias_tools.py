"""The profiler and the checker, which get into a process by replacing dlsym."""

import shutil
from dataclasses import dataclass

import pytest
from harness import Result


@dataclass(frozen=True)
class Tool:
    command: tuple[str, ...]
    sign_of_work: str

    def run(self, host, *program, ahead=(), env=None) -> Result:
        if not shutil.which(self.command[0]):
            pytest.skip(f"{self.command[0]} is not on PATH")
        result = host.run(*ahead, *self.command, "--target-processes", "all", *program, env=env)
        if "ERR_NVGPUCTRPERM" in result.stdout:
            pytest.skip("this user may not read the GPU's performance counters (ERR_NVGPUCTRPERM)")
        assert self.sign_of_work in result.stdout, str(result)
        return result


TOOLS = (
    Tool(("ncu", "--clock-control", "none", "--metrics", "gpu__time_duration.sum"), "gpu__time_duration"),
    Tool(("compute-sanitizer",), "ERROR SUMMARY: 0 errors"),
)
each_tool = pytest.mark.parametrize("tool", TOOLS, ids=lambda tool: tool.command[0])
