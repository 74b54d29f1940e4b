"""Write a table as CSV, xlsx or JSON, so that users' text stays text in a spreadsheet."""

from pathlib import Path
from typing import TextIO

import pandas as pd

from monitor.errors import InputError

FORMULA_START = r"^(?=[\t\r]|\s*[=+\-@])"
XLSX_ROWS = 1_048_575


def write_csv(table: pd.DataFrame, target: Path | TextIO, *, header: bool = True) -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    text_columns = table.select_dtypes(include=["object", "string"]).columns
    safe = table.assign(
        **{name: table[name].replace(FORMULA_START, "'", regex=True) for name in text_columns}
    )
    safe.columns = safe.columns.astype(str).str.replace(FORMULA_START, "'", regex=True)
    safe.to_csv(target, index=False, header=header, lineterminator="\n", date_format="%Y-%m-%d")


def write_table(table: pd.DataFrame, path: Path) -> None:
    """Write `table` without its index, in the format that the suffix names."""
    match path.suffix.lower():
        case ".csv":
            write_csv(table, path)
        case ".json":
            table.to_json(path, orient="records", double_precision=15, force_ascii=False)
        case ".xlsx":
            if len(table) > XLSX_ROWS:
                raise InputError(
                    f"{path}: {len(table):,} rows do not fit a worksheet. "
                    "Write a .csv file, or choose fewer dates."
                )
            options = {"strings_to_formulas": False, "strings_to_urls": False}
            table.to_excel(
                path, index=False, engine="xlsxwriter", engine_kwargs={"options": options}
            )
        case _:
            raise InputError(f"{path}: the name must end in .csv, .xlsx or .json")
