"""A system's state in a word, and the open alerts behind it."""

from dataclasses import dataclass
from datetime import date
from itertools import groupby
from math import isnan

from monitor.indices.closes import simple_change
from monitor.reports.briefing import words
from monitor.reports.briefing.facts import Episode, SystemFacts, episodes
from monitor.settings.base import SEVERITY_RANK
from monitor.settings.rules import Rule
from monitor.store.briefing import Edition

LONGEST_HOLIDAY = 4
"""Calendar days by which a system's last reading may trail the briefing and still be current."""
HIGH_PERCENTILE = 90
STATES = {
    "critical": "Critical",
    "warning": "Warning",
    "unconfirmed": "Not confirmed",
    "info": "Notice",
    "provisional": "Provisional",
    "unranked": "No alert",
    "elevated": "Elevated",
    "calm": "Calm",
}
"""Worst first."""
RULE_TITLES = {
    "snri_spike": "SNRI spike",
    "snri_high": "SNRI high",
    "member_shock": "Sharp fall",
    "early_warning": "Early warning",
    "stale_data": "Stale data",
    "suspect_price": "Suspect price",
    "outsider_shock": "Sharp fall",
    "data_quality": "Data quality",
    "source_failed": "Source failed",
    "stage_failed": "Stage failed",
    "channel_failed": "Channel failed",
    "model_failed": "Model failed",
    "model_inputs": "Model inputs",
    "model_drift": "Model drift",
    "model_candidate": "New model",
}
_FAULTS = {
    "stale_data": "stale data",
    "source_failed": "a failed source",
    "stage_failed": "a failed stage",
    "suspect_price": "a suspect price",
    "model_failed": "a failed model",
}
_OWN_FAILURES = (("stage_failed", "briefing"), ("stage_failed", "PDF"))


@dataclass(frozen=True)
class AlertLine:
    severity: str
    title: str
    since: str
    text: str


def general_alerts(edition: Edition) -> list[Episode]:
    """The open alerts that are about no system. A briefing in hand disproves its own failure."""
    return [
        alert
        for alert in episodes(edition.alert_changes())
        if alert.end is None and (alert.last["rule"], alert.last["series"]) not in _OWN_FAILURES
    ]


def is_risk(alert: Episode) -> bool:
    """Whether an alert is about the markets, and not about the monitor or its data."""
    return not alert.last["built_in"] or alert.last["rule"] == "outsider_shock"


def is_fault(alert: Episode) -> bool:
    """Whether an alert puts the readings in doubt."""
    return alert.last["rule"] in _FAULTS


def fault_words(alerts: list[Episode]) -> str:
    """Such as "stale data and a failed source", or "" without a fault."""
    faults = dict.fromkeys(
        "stale macro data"
        if (row["system"], row["rule"]) == ("", "stale_data")
        else _FAULTS[row["rule"]]
        for row in (alert.last for alert in alerts if is_fault(alert))
    )
    return words.listed(list(faults))


def is_behind(facts: SystemFacts) -> bool:
    if not facts.has_reading:
        return True
    lag = date.fromisoformat(facts.edition.day) - date.fromisoformat(facts.date)
    return lag.days > LONGEST_HOLIDAY


def in_doubt(facts: SystemFacts) -> bool:
    return is_behind(facts) or any(is_fault(alert) for alert in facts.open)


def state_of(facts: SystemFacts) -> str:
    """One of STATES. Calm takes no firing rule, sound data, and a history to judge by."""
    states = {alert.last["severity"] for alert in facts.open if is_risk(alert)}
    if in_doubt(facts):
        states.add("unconfirmed")
    elif facts.today["provisional"]:
        states.add("provisional")
    elif isnan(facts.today["ratio"]):
        states.add("unranked")
    else:
        spike = facts.rule_on("ratio")
        raised = spike is not None and facts.today["ratio"] > (spike.clear or spike.threshold)
        high = facts.today["percentile"] >= HIGH_PERCENTILE
        states.add("elevated" if raised or high else "calm")
    return next(state for state in STATES if state in states)


def alert_lines(systems: list[SystemFacts], general: list[Episode]) -> list[AlertLine]:
    """A line for each rule that is firing in each system, most severe first."""
    found = []
    owners: list[SystemFacts | None] = [*systems, None]
    for facts in owners:
        alerts = sorted(facts.open if facts else general, key=_rule)
        for rule, same in groupby(alerts, _rule):
            group = sorted(same, key=lambda one: -SEVERITY_RANK[one.last["severity"]])
            severity, since = group[0].last["severity"], min(one.start for one in group)
            title = RULE_TITLES.get(rule, words.name(rule.replace("_", " "), 30))
            text = _text(facts, group)
            if len(systems) == 1:
                text = text.removeprefix(f"{systems[0].title}: ")
                text = text.replace("the ", "The ", 1) if text.startswith("the ") else text
            line = AlertLine(severity, title, words.short_date(since), text)
            urgency = -SEVERITY_RANK[severity], not is_risk(group[0]), bool(group[0].last["series"])
            found.append((urgency, line))
    return [line for _, line in sorted(found, key=lambda pair: pair[0])]


def sharp_falls(facts: SystemFacts) -> list[str]:
    """The members whose fall is on alert today, each with its size, largest first."""
    shocked = {one.last["series"] for one in facts.open if facts.measure_of(one) == "shock"}
    moves = [
        (simple_change(member.log_return), member.label)
        for member in (facts.now.members if facts.has_reading else ())
        if member.name in shocked and member.log_return and member.log_return < 0
    ]
    return [f"{label} ({words.signed(move, 1, '%')})" for move, label in sorted(moves)]


def _rule(alert: Episode) -> str:
    return str(alert.last["rule"])


def _text(facts: SystemFacts | None, group: list[Episode]) -> str:
    first, others = group[0].last, [one.last["series"] for one in group[1:]]
    headline = words.name(first["headline"].rstrip("."), 200)
    if facts is None:
        return headline + (f", and {len(others)} more of this kind." if others else ".")
    if facts.has_reading and facts.episodes_on("ratio")[-1:] == group:
        return _spike_text(facts, facts.rules[first["rule"]])
    falls = sharp_falls(facts) if facts.measure_of(group[0]) == "shock" else []
    if others and len(falls) == len(group):
        return f"{facts.title}: {len(falls)} members fell sharply: {words.listed(falls, 4)}."
    if is_risk(group[0]) and first["date"] != facts.edition.day:
        headline += f" (as of {words.short_date(first['date'])})"
    also = words.listed([facts.label(series) for series in others], 3)
    return f"{headline}. Also {also}." if also else f"{headline}."


def _spike_text(facts: SystemFacts, rule: Rule) -> str:
    """Today's figure, since the headline of weeks ago would contradict the table above it."""
    days = f"{rule.clear_days} straight days" if rule.clear_days > 1 else "a day"
    return (
        f"{facts.title}: SNRI is {words.multiple(facts.today['ratio'])} its norm. The rule fires "
        f"above {rule.threshold:g} and ends after {days} below {rule.clear or rule.threshold:g}."
    )
