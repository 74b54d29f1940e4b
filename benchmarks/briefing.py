"""Briefings: the whole `monitor brief` process, and one more in a process that is warm."""

import io
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from pypdf import PdfReader

from benchmarks.cycle import banks, command, early_warning, markets, simulated, typical, update
from monitor.config import load_config
from monitor.reports.briefing.document import briefing_html
from monitor.reports.pdf import html_to_pdf
from monitor.store.connection import read_database

DAYS = ("2017-06-30", "2020-03-16", "2023-03-13")


def _whole_process(config: Path, days: tuple[str, ...], suffix: str) -> str:
    out = config.with_suffix(suffix)
    cost = typical([command(config, "brief", "--date", day, "--out", str(out)) for day in days])
    content = out.read_bytes()
    pages = f"{len(PdfReader(io.BytesIO(content)).pages)} pages, " if suffix == ".pdf" else ""
    return f"{cost}; {pages}{len(content) / 1000:.0f} kB"


def _warm(path: Path, systems: tuple[str, ...]) -> str:
    config, seconds = load_config(path), []
    with read_database(path.with_suffix("") / config.database.name) as db:
        for day in (DAYS[0], *DAYS):
            start = time.process_time()
            html_to_pdf(briefing_html(db, config, day, systems=systems))
            seconds.append(time.process_time() - start)
    return f"{median(seconds[1:]):.2f} s of CPU"


def run(data: Path) -> Iterator[tuple[str, str]]:
    with TemporaryDirectory() as scratch:
        both, many = Path(scratch, "both.toml"), Path(scratch, "many.toml")
        both.write_text(markets(data) + banks(data) + early_warning(data), encoding="utf-8")
        update(both, DAYS[-1])
        yield "five markets and 29 banks as a PDF", _whole_process(both, DAYS, ".pdf")
        yield "the same as HTML", _whole_process(both, DAYS, ".html")
        for systems in (("markets",), ("banks",), ("markets", "banks")):
            yield f"a PDF of {' and '.join(systems)} in a running process", _warm(both, systems)

        many.write_text(simulated(Path(scratch), 100), encoding="utf-8")
        update(many, "2026-02-27")
        yield "100 simulated members as a PDF", _whole_process(many, ("2026-02-27",), ".pdf")
