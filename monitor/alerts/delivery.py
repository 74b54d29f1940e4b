"""Send pending messages: channels side by side, each marked only after the attempt."""

import json
import logging
import mimetypes
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import datetime, timedelta
from pathlib import Path

from monitor.alerts.compose import mark_if_late
from monitor.alerts.ledger import Condition
from monitor.alerts.message import Attachment, Message, Outcome
from monitor.config import Config
from monitor.settings.channels import Channel
from monitor.store import outbox
from monitor.store.connection import Reader, Row, stamp

FIRST_BACK_OFF, LONGEST_BACK_OFF = timedelta(minutes=1), timedelta(hours=1)
ATTEMPTS_BEFORE_ALERT, WAIT_BEFORE_ALERT = 3, timedelta(hours=1)

logger = logging.getLogger(__name__)


def send_pending(db: Reader, config: Config, now: datetime, *, ignore_back_off: bool) -> None:
    """A cycle tries every pending message; only a receiver's own `Retry-After` holds it back."""
    pending: dict[str, list[Row]] = defaultdict(list)
    resting = set()
    for row in outbox.unsent_messages(db):
        if row["status"] == "pending" and row["channel"] in config.channels:
            if (row["not_before"] or "") > stamp(now):
                resting.add(row["channel"])
            if ignore_back_off or (row["retry_at"] or "") <= stamp(now):
                pending[row["channel"]].append(row)
    with ThreadPoolExecutor(max(len(pending), 1)) as pool:
        work = [
            pool.submit(_send_all, config.channels[name], messages, config.state, now)
            for name, messages in pending.items()
            if name not in resting
        ]
        for done in as_completed(work):
            for row, outcome in done.result():
                _record(db, row, outcome, now)


def undelivered(db: Reader, config: Config) -> list[Row]:
    """The messages that someone should still get."""
    unsent = outbox.unsent_messages(db)
    return [row for row in unsent if row["channel"] in config.channels and not row["dismissed"]]


def failing_channels(db: Reader, config: Config, now: datetime) -> list[Condition]:
    conditions = {}
    for row in undelivered(db, config):
        name = row["channel"]
        waited = row["attempts"] > 0 and row["created_at"] <= stamp(now - WAIT_BEFORE_ALERT)
        if row["status"] == "failed":
            headline = f"Channel {name} refused a message for good"
            remedy = "Mend the cause, then run `monitor alerts resend`."
        elif row["attempts"] >= ATTEMPTS_BEFORE_ALERT or waited:
            headline = f"Channel {name} is not taking messages"
            remedy = "They are kept and tried again."
        else:
            continue
        detail = f"{row['error'].rstrip('.')}. {remedy}"
        conditions[name] = Condition(headline, detail, subject=name, severity="critical")
    return list(conditions.values())


def _send_all(
    channel: Channel, messages: list[Row], state: Path, now: datetime
) -> list[tuple[Row, Outcome]]:
    """Oldest first. A failure does not hold up later messages unless the receiver is slow."""
    from monitor.alerts.channels.dispatch import send  # Most days need no HTTP client.

    results = []
    for row in messages:
        message, attachments = _unpack(row, state, now)
        recipients = json.loads(row["recipients"])
        settled = {address: status for address, status in recipients.items() if status != "pending"}
        started = time.monotonic()
        outcome = send(channel, message, attachments, settled=settled, now=now)
        results.append((row, outcome))
        slow = time.monotonic() - started > channel.timeout / 2
        if outcome.status == "pending" and (outcome.retry_after or slow):
            break
    return results


def _unpack(row: Row, state: Path, now: datetime) -> tuple[Message, list[Attachment]]:
    message = Message.model_validate_json(row["content"])
    message.notices = [mark_if_late(notice, row["created_at"], now) for notice in message.notices]
    if row["briefing"] is None:
        return message, []
    path = state / row["briefing"]
    try:
        content = path.read_bytes()
    except OSError as error:
        message.note = f"The briefing could not be attached: {error.strerror}."
        return message, []
    return message, [Attachment(path.name, mimetypes.types_map[path.suffix], content)]


def _record(db: Reader, row: Row, outcome: Outcome, now: datetime) -> None:
    recipients = json.loads(row["recipients"]) | outcome.recipients
    refused = [address for address, status in recipients.items() if status == "failed"]
    status, error = outcome.status, outcome.error
    if status == "sent" and refused:
        status, error = "failed", f"refused for {', '.join(refused)}"
    wait = min(FIRST_BACK_OFF * 2 ** min(row["attempts"], 20), LONGEST_BACK_OFF)
    not_before = now + outcome.retry_after if outcome.retry_after else None
    outbox.record_attempt(
        db, row["id"], status, error, recipients, now, not_before or now + wait, not_before
    )
    if status == "sent":
        logger.info("sent %s to %s", row["id"], row["channel"])
    else:
        logger.warning("%s to %s is %s: %s", row["id"], row["channel"], status, error)
