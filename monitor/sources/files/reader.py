"""Read a user's file into dated series."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from monitor.errors import InputError
from monitor.settings.files import FileFormat


@dataclass(frozen=True)
class FileTable:
    series: dict[str, pd.Series]
    unfinished: pd.Timestamp | None = None


def read_file(path: Path, settings: FileFormat) -> FileTable:
    try:
        frame = pd.read_csv(path, index_col=0, parse_dates=True).astype(float).sort_index()
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from None
    if settings.column:
        frame = frame[[settings.column]]
    if list(frame.columns) in (["close"], ["value"]):
        frame.columns = [path.stem]
    return FileTable({name: frame[name].dropna() for name in frame.columns})


def read_series(path: Path, settings: FileFormat, name: str) -> FileTable:
    series = read_file(path, settings).series
    if len(series) > 1 and name not in series:
        raise InputError(f"{path}: set column to one of {', '.join(series)}")
    return FileTable({name: series.get(name, next(iter(series.values())))})
