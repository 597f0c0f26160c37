"""`cudashim doctor`, as a value."""

import os
import sys
from typing import Any, Dict, List, Optional, Union

from ._installation import output_of


class Report:
    """Shows as the command's text. `data` is the object that `doctor --json` prints."""

    def __init__(self, text: str, data: Dict[str, Any]) -> None:
        self.text = text
        self.data = data
        self.problems: List[Dict[str, Any]] = data["problems"]
        self.healthy: bool = data["verdict"] == "healthy"

    def __repr__(self) -> str:
        # A path need not be UTF-8, and what a notebook shows must be.
        return self.text.rstrip("\n").encode("utf-8", "backslashreplace").decode("utf-8")


def doctor(
    *paths: "Union[str, os.PathLike[str]]", gpu: Optional[str] = None, driver: Optional[str] = None
) -> Report:
    """Examines the paths, or else this Python and its packages, as they are without activate().

    `gpu` and `driver` are the command's --gpu and --driver. Raises Error for a path that cannot be read.
    """
    import json

    arguments = [] if gpu is None else ["--gpu", str(gpu)]
    arguments += [] if driver is None else ["--driver", str(driver)]
    arguments += ["--", *map(os.fsdecode, paths or [sys.executable])]
    return Report(output_of(["doctor", *arguments]), json.loads(output_of(["doctor", "--json", *arguments])))
