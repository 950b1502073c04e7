"""Scripts the virtual GPU that this process runs on. docs/python.md is the reference."""

from stuntgpu._command import command_path, is_attached
from stuntgpu._control import (
    Counts,
    StuntgpuError,
    add_rule,
    clear_rules,
    count_calls,
    counts,
    fail,
    take_findings,
    wait_idle,
)

__all__ = [
    "Counts",
    "StuntgpuError",
    "add_rule",
    "clear_rules",
    "command_path",
    "count_calls",
    "counts",
    "fail",
    "is_attached",
    "take_findings",
    "wait_idle",
]
