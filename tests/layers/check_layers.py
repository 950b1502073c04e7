"""Checks every include in src/ against the table of layers in docs/architecture.md."""

import re
import sys
from pathlib import Path

root = Path(sys.argv[1])
rows = re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", (root / "docs/architecture.md").read_text(), re.MULTILINE)
may_use = {}
problems = []
for layer, cell in rows:
    named = set(re.findall(r"\w+", cell))
    problems += [f"{layer} uses {other}, which does not stand above it" for other in named - set(may_use)]
    may_use[layer] = {layer}.union(*(may_use.get(other, set()) for other in named))

for path in sorted(root.glob("src/*/**/*")):
    if path.suffix not in (".h", ".cpp", ".def"):
        continue
    layer, text = path.relative_to(root).parts[1], path.read_text()
    used = set(re.findall(r'^#include "(\w+)/', text, re.MULTILINE))
    problems += [f"{path}: {layer} may not use {other}" for other in sorted(used - may_use.get(layer, set()))]
    if "#include <llvm" in text and layer != "compiler":
        problems.append(f"{path}: only the compiler may use LLVM")

sys.exit("\n".join(problems) or None)
