"""HTML to PDF."""


def html_to_pdf(html: str) -> bytes:
    """Render a self-contained page. Only `data:` addresses load: no network, no local files."""
    # Imported here because it is slow, and fails where Pango is missing.
    from weasyprint import HTML
    from weasyprint.urls import URLFetcher

    fetcher = URLFetcher(allowed_protocols={"data"})
    return bytes(HTML(string=html, url_fetcher=fetcher).write_pdf())
