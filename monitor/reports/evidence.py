"""An evidence report: sections of text, tables and charts, written as one PDF and CSV files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from monitor.reports.figures import svg_uri
from monitor.reports.pdf import html_to_pdf
from monitor.tables import write_csv
from monitor.templating import render


@dataclass(frozen=True)
class Section:
    """A heading that states the finding, then paragraphs, tables (without index) and charts."""

    title: str
    text: Sequence[str] = ()
    tables: Sequence[pd.DataFrame] = ()
    figures: Sequence[Figure] = ()


def write_report(
    folder: Path,
    name: str,
    title: str,
    sections: Sequence[Section],
    data: Mapping[str, pd.DataFrame],
) -> Path:
    """Write `<key>.csv` for each table in `data`, then `<name>.pdf`, whose path is returned."""
    folder.mkdir(parents=True, exist_ok=True)
    for key, table in data.items():
        write_csv(table, folder / f"{key}.csv")
    context = {"title": title, "sections": sections, "cell": _cell, "svg_uri": svg_uri}
    path = folder / f"{name}.pdf"
    path.write_bytes(html_to_pdf(render("evidence.html", context)))
    return path


def _cell(value: Any) -> str:
    if pd.isna(value):
        return "\N{EN DASH}"
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) < 100 else f"{value:,.1f}"
    if isinstance(value, pd.Timestamp):
        return f"{value:%Y-%m-%d}"
    return str(value)
