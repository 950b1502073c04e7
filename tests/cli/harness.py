"""What the tests of the command share. CMake names the programs under test in the environment."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

STUNTGPU = Path(os.environ["TEST_STUNTGPU"])
IS_SANITIZED = "TEST_SANITIZER" in os.environ
NVCC = Path(__file__).resolve().parents[1] / "sanitizers/nvcc" if IS_SANITIZED else os.environ["TEST_NVCC"]
CC = os.environ["TEST_CC"]
CUDA_ROOT = Path(os.environ["TEST_CUDA_ROOT"])
LIBRARIES = STUNTGPU.parent.parent / "lib/stuntgpu"
PROGRAMS = Path(__file__).resolve().parent / "programs"
SQUARE = PROGRAMS / "square.cu"
MAIN = PROGRAMS / "main.c"
SQUARED = "49, status 0\n"
HEADER = ".version 8.0\n.target sm_80\n.address_size 64\n"

needs_memory_cap = unittest.skipIf(IS_SANITIZED, "a sanitizer's shadow memory passes any cap")


def temporary_folder(add_cleanup):
    folder = tempfile.TemporaryDirectory()
    add_cleanup(folder.cleanup)
    return Path(folder.name).resolve()


class CommandTest(unittest.TestCase):
    """Each test works in an empty folder, which is also its home, and sees none of the developer's options."""

    def setUp(self):
        self.folder = temporary_folder(self.addCleanup)

    def call(self, *command, **variables):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(("STUNTGPU_", "XDG_"))}
        environment = inherited | {"HOME": str(self.folder)} | variables
        return subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, errors="replace", timeout=120
        )

    def stuntgpu(self, *arguments, **variables):
        return self.call(STUNTGPU, *arguments, **variables)

    def run_program(self, *command, **variables):
        return self.stuntgpu("run", "--", *command, **variables)

    def build(self, *command):
        result = self.call(*command, LD_PRELOAD="")  # CMake hangs beside TSan's runtime
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def read_report(self):
        return json.loads((self.folder / "report.json").read_bytes())

    def assert_prints(self, result, output):
        """The command passed, printed `output`, and had nothing to report."""
        self.assertEqual((result.returncode, result.stdout, result.stderr), (0, output, ""))

    def assert_inspection(self, arguments, status, *phrases):
        result = self.stuntgpu("inspect", *arguments)
        self.assertEqual(result.returncode, status, result.stdout + result.stderr)
        for phrase in phrases:
            self.assertIn(phrase, result.stdout)
