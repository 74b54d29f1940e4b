"""Notices waiting for a channel, and the messages that carry them."""

import json
from collections.abc import Sequence
from datetime import datetime

from monitor.store.connection import Reader, Row, rows, scalar, stamp


def enqueue(db: Reader, alert_id: str, channel: str, notice: str, now: datetime) -> None:
    db.execute(
        "insert into outbox (alert_id, channel, notice, created_at) values (?, ?, ?, ?)",
        [alert_id, channel, notice, stamp(now)],
    )


def last_queued(db: Reader, change: Row, channel: str) -> str | None:
    """When a channel was last told anything about this rule, system and series."""
    found: str | None = scalar(
        db,
        "select max(created_at) from alert_changes c join outbox o on o.alert_id = c.id"
        " where c.system = ? and c.rule = ? and c.series = ? and o.channel = ?",
        [change["system"], change["rule"], change["series"], channel],
    )
    return found


def waiting_notices(db: Reader) -> list[Row]:
    """Outbox rows that are in no message yet, oldest first."""
    return rows(db, "select * from outbox where message_id is null order by id")


def save_message(
    db: Reader,
    message_id: str,
    channel: str,
    content: str,
    briefing: str | None,
    outbox_ids: Sequence[int],
    now: datetime,
) -> None:
    db.execute(
        "insert into messages (id, channel, content, briefing, status, created_at)"
        " values (?, ?, ?, ?, 'pending', ?)",
        [message_id, channel, content, briefing, stamp(now)],
    )
    db.execute(
        "update outbox set message_id = ? where id in (select value from json_each(?))",
        [message_id, json.dumps(outbox_ids)],
    )


def unsent_messages(db: Reader) -> list[Row]:
    """Pending and failed messages, oldest first. An acknowledged failure is `dismissed`."""
    return rows(
        db,
        "select *, status = 'failed' and exists ("
        "  select 1 from operator_actions a join alert_changes c on c.id = a.target"
        "  where a.action = 'ack' and c.rule = 'channel_failed' and c.series = m.channel"
        "  and a.at >= m.tried_at"
        ") as dismissed from messages m where status != 'sent' order by rowid",
    )


def record_attempt(
    db: Reader,
    message_id: str,
    status: str,
    error: str,
    recipients: dict[str, str],
    now: datetime,
    retry_at: datetime,
    not_before: datetime | None,
) -> None:
    db.execute(
        "update messages set status = ?, error = ?, recipients = ?, attempts = attempts + 1,"
        " tried_at = ?, retry_at = ?, not_before = ? where id = ?",
        [
            *(status, error, json.dumps(recipients)),
            *(stamp(now), stamp(retry_at), not_before and stamp(not_before), message_id),
        ],
    )


def messages_carrying(db: Reader, wanted: str) -> list[Row]:
    """The messages with this id, or that hold the alert with this id."""
    return rows(
        db,
        "select * from messages where id = ?1"
        " or id in (select message_id from outbox where alert_id = ?1)",
        [wanted],
    )


def requeue(db: Reader, message: Row) -> None:
    """Send again: a failed message to those who missed it, a sent one to everybody."""
    reached = {
        address: status
        for address, status in json.loads(message["recipients"]).items()
        if status == "sent" and message["status"] != "sent"
    }
    db.execute(
        "update messages set status = 'pending', recipients = ?, retry_at = null,"
        " not_before = null where id = ?",
        [json.dumps(reached), message["id"]],
    )


def delivery_counts(db: Reader) -> list[Row]:
    return rows(
        db,
        "select channel, sum(status = 'sent') as sent, sum(status = 'pending') as pending,"
        " sum(status = 'failed') as failed, max(iif(status = 'sent', tried_at, null)) as last_sent"
        " from deliveries group by channel",
    )
