"""HTML to PDF."""

import contextlib
import gc
import io

from monitor.errors import MonitorError


def html_to_pdf(html: str) -> bytes:
    """Render a self-contained page. Only `data:` addresses load: no network, no local files."""
    # Layout makes a great many objects that all live to its end: collecting costs a fifth more.
    gc.disable()
    try:
        return _render(html)
    finally:
        gc.enable()


def _render(html: str) -> bytes:
    try:
        # Imported here because it is slow. Without Pango it prints advice of its own, then fails.
        with contextlib.redirect_stdout(io.StringIO()):
            from weasyprint import HTML
            from weasyprint.urls import URLFetcher
    except OSError as error:
        raise MonitorError(
            "A PDF needs the Pango library, which could not be loaded. Install it with "
            "`apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 "
            "fonts-liberation` or `brew install pango`. An .html briefing needs none of these."
        ) from error

    fetcher = URLFetcher(allowed_protocols={"data"})
    return bytes(HTML(string=html, url_fetcher=fetcher).write_pdf())
