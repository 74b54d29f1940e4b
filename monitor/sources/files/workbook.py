"""The sheets of an xlsx, xls, xlsb or ods workbook as grids."""

import pickle
import re
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from monitor.errors import InputError
from monitor.sources.files import limits, unpack
from monitor.sources.files.grid import Grid, listed, quoted, rectangle

DAMAGED = (
    "it cannot be opened as a workbook: it is damaged, half-written, protected by a password or "
    "another kind of archive. Save it again as xlsx or CSV."
)


def read_sheets(path: Path, wanted: str | None) -> dict[str, Grid]:
    """The sheet called `wanted`, or else every visible one that is not empty."""
    sheets = _unpack(path, wanted)
    if wanted and wanted.casefold() not in map(str.casefold, sheets):
        raise InputError(
            f"it has no sheet {quoted(wanted)}. Set `sheet` to one of {listed(list(sheets))}."
        )
    return {name: _as_grid(*sheet) for name, sheet in sheets.items() if sheet}


def _as_grid(text: str, numbers: bytes, width: int, first_row: int) -> Grid:
    cells = pc.split_pattern(pa.array([text], pa.string()), unpack.CELL_END).values
    stored = np.frombuffer(numbers, dtype=bool)
    # A sheet stores the ticker 7203 and the date 20240115 as floats.
    whole = pc.and_(stored, pc.ends_with(cells, ".0"))
    cells = pc.if_else(whole, pc.utf8_slice_codeunits(cells, 0, -2), cells)
    return rectangle(cells, stored, width, first_row)


def _unpack(path: Path, wanted: str | None) -> dict[str, unpack.Sheet | None]:
    _require_modest_archive(path)
    # -P keeps the working folder, which others may drop files into, off the import path.
    command = [sys.executable, "-P", "-m", unpack.__name__, str(path), wanted or ""]
    try:
        done = subprocess.run(command, capture_output=True, timeout=limits.WORKBOOK_SECONDS)
    except subprocess.TimeoutExpired:
        raise InputError(
            f"opening it is past the limit of {limits.WORKBOOK_SECONDS} s. Save it as CSV."
        ) from None
    if done.returncode and re.search(rb"memory allocation|MemoryError|limit exceeded", done.stderr):
        raise InputError(
            f"unpacking it is past the limit of {limits.WORKBOOK_MEMORY_MEGABYTES:,} MB of memory. "
            "Delete any stray cells far from the table, or save it as CSV."
        )
    if done.returncode:
        raise InputError(DAMAGED)
    sheets: dict[str, unpack.Sheet | None] | InputError = pickle.loads(done.stdout)
    if isinstance(sheets, InputError):
        raise sheets
    return sheets


def _require_modest_archive(path: Path) -> None:
    try:
        if not zipfile.is_zipfile(path):
            return
        with zipfile.ZipFile(path) as archive:
            unpacked = sum(entry.file_size for entry in archive.infolist())
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        raise InputError(DAMAGED) from None
    limits.require_within(unpacked / limits.MEGABYTE, limits.UNPACKED_MEGABYTES, "MB unpacked")
