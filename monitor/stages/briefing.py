"""Queue the scheduled briefings, and archive the briefing that a message carries."""

from itertools import count

from monitor.alerts.ledger import stable_id
from monitor.alerts.message import Notice
from monitor.stages.context import Context
from monitor.stages.guard import guarded
from monitor.store.alerts import open_alerts
from monitor.store.database import transaction
from monitor.store.history import latest_date, reading_on
from monitor.store.outbox import enqueue
from monitor.store.runs import get_mark, set_mark


def briefing_day(context: Context, systems: tuple[str, ...] | None = None) -> str:
    """The date of the newest reading of these systems, or "" if there is none."""
    names = context.config.systems if systems is None else systems
    return max((latest_date(context.db, system) for system in names), default="")


def queue_scheduled(context: Context) -> None:
    """Once for each new reading date, week or month. A week or month counts from the next one."""
    db = context.db
    for name, channel in context.config.channels.items():
        day = briefing_day(context, channel.systems)
        if channel.briefing == "none" or not day:
            continue
        period = {
            "daily": day,
            "weekly": f"{context.through:%G-%V}",
            "monthly": f"{context.through:%Y-%m}",
        }[channel.briefing]
        with transaction(db):
            last = get_mark(db, "briefing", name, channel.briefing)
            if period > (last or ""):
                set_mark(db, "briefing", name, channel.briefing, value=period)
                if last is not None or channel.briefing == "daily":
                    notice = _notice(context, channel.briefing, period, day, channel.systems)
                    enqueue(db, notice.id, name, notice.model_dump_json(), context.now)


def archive(context: Context, systems: tuple[str, ...] | None) -> str | None:
    """Write the newest briefing on these systems, and give its path within the state folder.

    When no PDF can be made, that raises an alert and the HTML page takes its place.
    """
    from monitor.reports.briefing.document import briefing_html  # Slow, and seldom needed.
    from monitor.reports.pdf import html_to_pdf

    day = briefing_day(context, systems)
    if not day:
        return None
    html = briefing_html(context.db, context.config, day, systems=systems)
    content, suffix = html.encode(), ".html"
    with guarded(context, "PDF"):
        content, suffix = html_to_pdf(html), ".pdf"
    folder = context.config.state / "briefings"
    folder.mkdir(exist_ok=True)
    names = (f"briefing-{day}{f'-{n}' if n > 1 else ''}{suffix}" for n in count(1))
    name = next(name for name in names if not (folder / name).exists())
    draft = folder / "draft.part"
    draft.write_bytes(content)
    draft.replace(folder / name)
    return f"{folder.name}/{name}"


def _notice(
    context: Context, schedule: str, period: str, day: str, systems: tuple[str, ...] | None
) -> Notice:
    firing = [
        row for row in open_alerts(context.db) if systems is None or row["system"] in ("", *systems)
    ]
    state = {0: "no alert is open", 1: "1 alert is open"}.get(
        len(firing), f"{len(firing)} alerts are open"
    )
    return Notice(
        id=stable_id("briefing", schedule, period),
        kind="briefing",
        date=day,
        headline=f"{schedule.capitalize()} briefing on {day}: {state}",
        detail=" ".join(_level(context, name) for name in systems or context.config.systems),
    )


def _level(context: Context, system: str) -> str:
    title, day = context.config.title(system), latest_date(context.db, system)
    if not day:
        return f"{title}: no reading."
    reading = reading_on(context.db, system, day)
    against = f", {reading['ratio']:.2f} times its recent norm" if reading["ratio"] else ""
    return f"{title}: SNRI {reading['snri']:,.1f} on {day}{against}."
