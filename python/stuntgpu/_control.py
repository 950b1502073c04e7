"""The control API of <stuntgpu/control.h>."""

import ctypes
import functools
from dataclasses import astuple, dataclass, fields

from stuntgpu._command import is_attached

NOT_READY = 600
LONGEST_WAIT_MS = 2**32 - 1


class StuntgpuError(RuntimeError):
    pass


@dataclass(frozen=True)
class Counts:
    """What the devices have seen. The fields are those of StuntgpuCounts, in its order."""

    inits: int
    contexts: int
    contexts_live: int
    green_contexts: int
    green_contexts_live: int
    modules_loaded: int
    modules_unloaded: int
    modules_live: int
    streams_created: int
    streams_destroyed: int
    launches: int
    launches_running: int
    allocations: int
    frees: int
    allocations_live: int
    bytes_live: int
    host_ranges: int
    host_ranges_live: int
    memsets: int
    limits_set: int
    shared_opt_ins: int

    def __sub__(self, earlier: "Counts") -> "Counts":
        return Counts(*(now - then for now, then in zip(astuple(self), astuple(earlier), strict=True)))


@functools.cache
def core() -> ctypes.CDLL:
    if not is_attached():
        raise StuntgpuError("this process is not on a virtual GPU; start it with `stuntgpu run` or `pytest --stuntgpu`")
    library = ctypes.CDLL("libstuntgpu.so")
    library.stuntgpuLastProblem.restype = ctypes.c_char_p
    return library


def check(code: int) -> None:
    if code != 0:
        raise StuntgpuError(core().stuntgpuLastProblem().decode(errors="replace"))


def add_rule(rule: str) -> None:
    """Takes what --rule takes: "call=cuLaunchKernel nth=3 device-fault=ecc"."""
    check(core().stuntgpuAddRule(rule.encode()))


def fail(call: str, error: int | str, *, nth: int | None = 1) -> None:
    """Makes the nth call from now return the error. With None, each one does."""
    code = error if isinstance(error, str) else int(error)
    add_rule(f"call={call} error={code}" + ("" if nth is None else f" nth={nth}"))


def clear_rules() -> None:
    """Ends what `fail` and `add_rule` have added."""
    check(core().stuntgpuClearRules())


def counts() -> Counts:
    numbers = (ctypes.c_uint64 * len(fields(Counts)))()
    check(core().stuntgpuGetCounts(numbers))
    return Counts(*numbers)


def count_calls(call: str) -> int:
    """Failed calls count too. `call` is a name as C programs write it, or a shell pattern."""
    count = ctypes.c_uint64()
    check(core().stuntgpuCountCalls(call.encode(), ctypes.byref(count)))
    return count.value


def wait_idle(seconds: float) -> bool:
    """Waits for the work that all streams have now. Gives False if the time runs out first."""
    code: int = core().stuntgpuWaitIdle(ctypes.c_uint(int(min(max(seconds, 0) * 1000, LONGEST_WAIT_MS))))
    if code != NOT_READY:
        check(code)
    return code == 0


def take_findings() -> str:
    """What --check has found since the last call, as it is printed."""
    text = ctypes.c_char_p()
    check(core().stuntgpuTakeFindings(ctypes.byref(text)))
    return (text.value or b"").decode(errors="replace")
