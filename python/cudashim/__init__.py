"""Makes CUDA code load where no `cudashim run` can be put in front of Python, as in a notebook.

import cudashim
cudashim.activate()  # cures what follows, as `cudashim run` would
cudashim.doctor()    # says what is wrong with this environment
"""

import sys

from ._installation import Error, prefix
from ._report import Report, doctor

__all__ = ["Error", "Report", "activate", "doctor", "prefix"]


def activate(*, gpu_optional: bool = False) -> None:
    """Cures what this process opens and starts from now on. It loads none of NVIDIA's libraries by itself.

    `gpu_optional` is the command's --gpu-optional. Calling it again does no harm.
    """
    if sys.platform == "win32":
        from ._windows import add_directories

        add_directories(gpu_optional)
    else:
        from ._linux import follow

        follow(gpu_optional)
