"""The briefing for a stored date, as one self-contained HTML page."""

from markupsafe import escape

from monitor.config import Config
from monitor.store.connection import Reader
from monitor.store.history import latest_date


def briefing_html(
    db: Reader,
    config: Config,
    day: str,
    *,
    systems: tuple[str, ...] | None = None,
    as_published: bool = False,
) -> str:
    shown = [name for name in config.systems if systems is None or name in systems]
    lines = "".join(f"<p>{escape(config.title(name))}: {latest_date(db, name)}" for name in shown)
    return f"<h1>Briefing on {escape(day)}</h1>{lines}"
