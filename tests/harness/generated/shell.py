"""Runs cudashim and the things of a layout as a user would, and keeps a transcript."""

from __future__ import annotations

import re
import subprocess
import sys
from collections.abc import Iterable

from .layout import HOME, Layout, Thing
from .outcome import Outcome

Outcomes = dict[Thing, Outcome]

# One start of Python serves every package: each is imported in a child of its own.
IMPORTS = """
import os

def import_in_threads(names):
    import _thread
    def work(name, done):
        try:
            __import__(name + ".native")
        except ImportError as error:
            errors.append(error)
        done.release()
    errors, locks = [], [_thread.allocate_lock() for name in names]
    for name, lock in zip(names, locks):
        lock.acquire()
        _thread.start_new_thread(work, (name, lock))
    for lock in locks:
        lock.acquire()
    if errors:
        raise errors[0]

for name in {names}:
    for stream in (1, 2):
        os.write(stream, b"@%s\\n" % name.encode())
    if os.fork() == 0:
        try:
            if "&" in name:
                import_in_threads(name.split("&"))
            elif name != "python":
                for package in name.split("+"):
                    __import__(package + ".native")
            else:
                import _ctypes
                try:
                    function = _ctypes.dlsym(_ctypes.dlopen("libcuda.so.1", os.RTLD_NOW), "cuInit")
                    os.write(1, b"opened=%d\\n" % _ctypes.call_function(function, (b"by-name",)))
                except OSError as error:
                    absent = "No such file" in str(error) or "wrong ELF class" in str(error)
                    os.write(1, b"opened=absent\\n" if absent else b"opened=damaged\\n")
        except ImportError as error:
            os.write(2, b"%s\\n" % str(error).encode())
            os._exit(1)
        os._exit(0)
    status = os.wait()[1]
    os.write(1, b"opened=damaged\\nstatus=0\\n" if status and name == "python" else b"status=%d\\n" % status)
os._exit(0)
"""


def _sections(output: str) -> dict[str, str]:
    parts = re.split(r"^@(.*)\n", output, flags=re.MULTILINE)
    return dict(zip(parts[1::2], parts[2::2]))


class Shell:
    def __init__(self, layout: Layout, prefix: str) -> None:
        self.layout = layout
        self.transcript: dict[str, str] = {}
        self._command = f"{prefix}/bin/cudashim"
        self._env = {
            "PATH": f"{prefix}/bin:/usr/bin:/bin",
            "HOME": HOME,
            "LC_ALL": "C",
            "PYTHONDONTWRITEBYTECODE": "1",
            **layout.variables,
        }

    def _run(self, title: str, command: list[str], stdin: str = "") -> subprocess.CompletedProcess:
        done = subprocess.run(
            command, env=self._env, cwd=HOME, input=stdin, capture_output=True, text=True, check=False
        )
        # For the harness, which looks there for a sanitizer's report.
        sys.stderr.write(done.stderr)
        stdout = re.sub(r"(?m)^(loaded=.*|returned=\w+ 0|answered=own/.*)\n", "", done.stdout)
        self.transcript[title] = f"$ {title}\n{stdout}{done.stderr}[exit {done.returncode}]"
        return done

    def cudashim(self, *arguments: str, note: str = "") -> subprocess.CompletedProcess:
        return self._run(" ".join(["cudashim", *arguments]) + note, [self._command, *arguments])

    def paste(self, line: str) -> subprocess.CompletedProcess:
        return self._run(line, ["/bin/sh", "-c", line])

    def start(
        self, title: str, commands: Iterable[tuple[Thing, str]], first: str = "", code: str = ""
    ) -> Outcomes:
        """Starts each thing by its command, in one shell that has run `first`. A Python runs `code` first."""
        commands = dict(commands)
        if self.layout.kind == "venv":
            lines = set(commands.values())
            stdin = code + IMPORTS.format(names=[thing.name for thing in commands])
        else:
            lines, stdin = [_started(thing, command) for thing, command in commands.items()], ""
        done = self._run(title, ["/bin/sh", "-c", "\n".join([first, *lines])], stdin)
        stdout, stderr = _sections(done.stdout), _sections(done.stderr)
        warnings = done.stderr.partition("@")[0]
        return {
            thing: Outcome(
                stdout.get(thing.name, ""), warnings + stderr.get(thing.name, ""), self.layout.has_driver
            )
            for thing in commands
        }


def _started(thing: Thing, command: str) -> str:
    variable = f"PLUG_IN={thing.file} " if thing.plug_in else ""
    return f"echo @{thing.name}; echo @{thing.name} >&2; {variable}{command}\necho status=$?"
