"""Draws docs/speed.svg from the first table of docs/performance.md."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
LABEL_WIDTH, UNIT_WIDTH, ROW_HEIGHT, TOP = 200, 220, 22, 34
FASTER, SLOWER = "#2f7d4f", "#b5651d"


def steady_ratios(page: str) -> list[tuple[str, float]]:
    rows = re.findall(r"^\| ([^|]+) \|[^|]*\|[^|]*\| \**([\d.]+)\** \|(?:[^|\n]*\|){3}$", page, re.MULTILINE)
    return [(name.strip("*"), float(ratio)) for name, ratio in rows]


def bar(row: int, name: str, ratio: float) -> str:
    top, length = TOP + row * ROW_HEIGHT, round(ratio * UNIT_WIDTH)
    colour = FASTER if ratio <= 1 else SLOWER
    return (
        f'<text x="{LABEL_WIDTH - 8}" y="{top + 13}" text-anchor="end">{name}</text>'
        f'<rect x="{LABEL_WIDTH}" y="{top}" width="{length}" height="16" fill="{colour}"/>'
        f'<text x="{LABEL_WIDTH + length + 6}" y="{top + 13}">{ratio:.2f}</text>'
    )


def chart(ratios: list[tuple[str, float]]) -> str:
    width = LABEL_WIDTH + round(max(ratio for _, ratio in ratios) * UNIT_WIDTH) + 50
    height, peer = TOP + len(ratios) * ROW_HEIGHT + 8, LABEL_WIDTH + UNIT_WIDTH
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-family="sans-serif"'
        ' font-size="13">',
        '<rect width="100%" height="100%" fill="white"/>',
        f'<text x="{peer}" y="18" text-anchor="middle">time of the fastest OpenCL runtime</text>',
        f'<line x1="{peer}" y1="24" x2="{peer}" y2="{height - 6}" stroke="#999" stroke-dasharray="4 3"/>',
        *(bar(row, name, ratio) for row, (name, ratio) in enumerate(ratios)),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    (DOCS / "speed.svg").write_text(chart(steady_ratios((DOCS / "performance.md").read_text())))
