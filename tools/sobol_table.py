"""Writes the direction numbers of Joe and Kuo, which SciPy ships as two NumPy arrays, as the rows of a C++ table."""

import argparse
import array
import ast
import zipfile
from pathlib import Path

DIMENSIONS = 20_000


def read_columns(archive: zipfile.ZipFile, name: str) -> list[list[int]]:
    """NumPy's format is a header of one line, and then the values."""
    header, _, data = archive.read(f"{name}.npy")[10:].partition(b"\n")
    description = ast.literal_eval(header.decode())
    values = array.array({"<i8": "q", "<u4": "I"}[description["descr"]], data).tolist()
    rows = description["shape"][0]
    columns = len(values) // rows
    if description["fortran_order"]:
        return [values[column * rows : (column + 1) * rows] for column in range(columns)]
    return [values[column::columns] for column in range(columns)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("numbers", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    with zipfile.ZipFile(options.numbers) as archive:
        rows = list(zip(*read_columns(archive, "poly"), *read_columns(archive, "vinit"), strict=True))
    lines = (f"{{{polynomial}, {{{', '.join(map(str, initial))}}}}},\n" for polynomial, *initial in rows[:DIMENSIONS])
    options.output.write_text("".join(lines))


if __name__ == "__main__":
    main()
