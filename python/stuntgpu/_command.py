"""The `stuntgpu` command."""

import os
import shutil
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn


def command_path() -> Path:
    """The one in this package, or else the one on PATH."""
    found = shutil.which("stuntgpu", path=Path(__file__).parent / "bin") or shutil.which("stuntgpu")
    if not found:
        raise FileNotFoundError("the stuntgpu command is neither in the stuntgpu package nor on PATH")
    return Path(found)


def is_attached() -> bool:
    """Whether this process runs under `stuntgpu run` or `stuntgpu env`."""
    return "STUNTGPU_RUN_ID" in os.environ


def become_command(arguments: Sequence[str]) -> NoReturn:
    # Python ignores these, and the user's program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    path = str(command_path())
    os.execv(path, [path, *arguments])


def main() -> NoReturn:
    become_command(sys.argv[1:])
