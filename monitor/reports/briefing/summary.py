"""Page one, which must stand alone: the state in a line, and the story in a few sentences."""

from dataclasses import dataclass, replace
from math import ceil, isnan

from monitor.indices.closes import simple_change
from monitor.reports.briefing import words
from monitor.reports.briefing.exhibits import HALF_WIDTH, Exhibit, Plot, Table, bars
from monitor.reports.briefing.facts import HORIZONS, Episode, SystemFacts
from monitor.reports.briefing.movement import (
    FLAT,
    change_words,
    last_as_high,
    level_words,
    main_factor,
    recent_chart,
)
from monitor.reports.briefing.provenance import data_problem, fault_words
from monitor.reports.briefing.standing import (
    STATES,
    AlertLine,
    alert_lines,
    in_doubt,
    is_risk,
    state_of,
)
from monitor.reports.briefing.words import DASH, number, signed

SHOWN_ALERTS, SHOWN_SHARES = 5, 10
ROOM_IN_LINES = 23.5
PLAIN_FACTORS = {
    "deeper tails": "larger expected losses on a bad day",
    "shallower tails": "smaller expected losses on a bad day",
    "stronger links": "closer links between members",
    "weaker links": "looser links between members",
}


@dataclass(frozen=True)
class SystemLine:
    title: str
    state: str
    dated: str
    """The reading's date, where that is not the briefing's."""
    snri: str
    earlier: list[tuple[str, str]]
    """The value a day, a week and a month ago, each with the change since."""
    ratio: str
    percentile: str


@dataclass(frozen=True)
class Summary:
    state: str
    headline: str
    sentences: list[str]
    lines: list[SystemLine]
    restated: bool
    charts: list[Exhibit]
    alerts: list[AlertLine]
    more_alerts: list[AlertLine]
    data_complete: bool
    other_faults: str
    roomy: bool = False
    """Whether there is room for larger type."""


def summary(systems: list[SystemFacts], general: list[Episode], verdicts: list[str]) -> Summary:
    """`verdicts` are those of each system's cross-checks."""
    order = list(STATES)
    ranked = sorted(
        zip(systems, verdicts, strict=True),
        key=lambda pair: (
            order.index(state_of(pair[0])),
            -pair[0].today["ratio"] if pair[0].has_reading else 0,
        ),
    )
    state = state_of(ranked[0][0])
    if fault_words(general):
        state = min(state, "unconfirmed", key=order.index)
    read = [pair for pair in ranked if pair[0].has_reading]
    alerts = alert_lines(systems, general)
    page = Summary(
        state=state,
        headline=_headline(state, [facts for facts, _ in ranked], general),
        sentences=_sentences(*read[0], [facts for facts, _ in read[1:]]),
        lines=[_line(facts) for facts in systems],
        restated=any(
            facts.history.at[day, "link"] != facts.today["link"]
            for facts, _ in read
            for day in facts.earlier.values()
        ),
        charts=_charts([facts for facts in systems if any(facts is one for one, _ in read[:2])]),
        alerts=alerts[:SHOWN_ALERTS],
        more_alerts=alerts[SHOWN_ALERTS:],
        data_complete=not fault_words(general) and not any(map(data_problem, systems)),
        other_faults=fault_words(general),
    )
    spare = _spare_lines(page)
    return replace(page, charts=page.charts if spare >= 0 else [], roomy=spare >= 4)


def _headline(state: str, systems: list[SystemFacts], general: list[Episode]) -> str:
    lead = systems[0]
    if state == "calm":
        where = {1: f"{lead.title}: conditions are calm", 2: "Conditions are calm in both systems"}
        return where.get(len(systems), f"Conditions are calm in all {len(systems)} systems")
    if state == "unconfirmed":
        if not in_doubt(lead):
            return f"No risk alert is open, but the monitor reports {fault_words(general)}"
        cause = fault_words(lead.open) or "missing readings"
        return f"{lead.title}: the state of risk is unknown because of {cause}"
    quiet = {
        "provisional": "no risk alert is open, but the reading is provisional",
        "unranked": "no risk alert is open, but the history is too short to judge",
        "elevated": "systemic risk is elevated, though no risk alert is open",
    }
    if state in quiet:
        return f"{lead.title}: {quiet[state]}"
    finding = _finding(lead)
    alike = [facts for facts in systems if _finding(facts) == finding]
    if len(alike) > 1 and finding.startswith("systemic risk"):
        where = "both" if len(systems) == 2 else f"{len(alike)} of {len(systems)}"
        return f"{finding.capitalize()} in {where} systems"
    return f"{lead.title}: {finding}"


def _finding(facts: SystemFacts) -> str:
    alerts = [alert for alert in facts.open if is_risk(alert)]
    measures = [facts.measure_of(alert) for alert in alerts]
    spike = facts.rule_on("ratio")
    if spike and "ratio" in measures and facts.has_reading:
        if facts.today["ratio"] > spike.threshold:
            return "systemic risk has risen sharply"
        return "systemic risk is still on alert after a spike"
    if "percentile" in measures:
        return "systemic risk remains high"
    if shocked := [one.last["series"] for one in alerts if facts.measure_of(one) == "shock"]:
        who = facts.label(shocked[0]) if len(shocked) == 1 else f"{len(shocked)} members"
        return f"{who} fell sharply"
    if "warning_margin" in measures:
        return "the early-warning model signals stress ahead"
    return f"{words.count(len(alerts), 'risk alert')} {'is' if len(alerts) == 1 else 'are'} open"


def _sentences(lead: SystemFacts, verdict: str, others: list[SystemFacts]) -> list[str]:
    moved = _what_moved(lead, "the systemic risk index (SNRI)")
    sentences = [f"{moved}{_why(lead)}.", _how_unusual(lead, verdict), _since(lead), _who(lead)]
    if len(others) == 1:
        other = others[0]
        first, exposed = other.now.members[0], max(other.now.members, key=lambda one: one.sfi)
        sentences.append(
            f"{_what_moved(other, 'SNRI')}; "
            f"{first.label} contributes most ({words.percent(first.share)}) and "
            f"{'' if exposed is first else exposed.label + ' '}is the most exposed."
        )
    elif others:
        states = [f"{facts.title} ({STATES[state_of(facts)].lower()})" for facts in others]
        sentences.append(f"The other systems are {words.listed(states, 4)}.")
    return [sentence for sentence in sentences if sentence]


def _what_moved(facts: SystemFacts, index: str) -> str:
    value = number(facts.today["snri"])
    old = facts.date != facts.edition.through and in_doubt(facts)
    stands = f"last stood at {value} on {words.long_date(facts.date)}" if old else f"is {value}"
    spans = [horizon for horizon in ("day", "month") if horizon in facts.earlier]
    changes = [change_words(facts, horizon) for horizon in spans]
    if len(spans) == 2 and all(abs(facts.change(horizon)) < FLAT for horizon in spans):
        changes = ["little changed in a day or a month"]
    return f"{facts.title}: {index} {stands}{', ' * bool(changes)}{words.listed(changes)}"


def _why(facts: SystemFacts) -> str:
    if facts.horizon != "month" or abs(facts.change("month")) < FLAT:
        return ""
    factor = main_factor(facts, "month")
    return f", mostly through {PLAIN_FACTORS.get(factor, factor)}"


def _how_unusual(facts: SystemFacts, verdict: str) -> str:
    ratio, clauses = facts.today["ratio"], []
    if not isnan(ratio):
        clauses.append(f"{words.multiple(ratio)} its recent norm")
    if not isnan(facts.today["percentile"]):
        clauses.append(level_words(facts).removeprefix("is "))
    if not clauses:
        return "Its history is too short to say how unusual that is."
    verdict = verdict or "the history is too short for a percentile" * isnan(
        facts.today["percentile"]
    )
    return f"That is {words.listed(clauses)}{'; ' * bool(verdict)}{verdict}."


def _since(facts: SystemFacts) -> str:
    spikes = facts.episodes_on("ratio")
    on_index = [*spikes, *facts.episodes_on("percentile")]
    starts = [one.start for one in on_index if one.end is None]
    if not starts:
        if last := max((one.end or "" for one in on_index), default=""):
            return f"The last alert on the index ended on {words.long_date(last)}."
        return "The index has never been on alert."
    since = (
        "The alert was raised on this reading"
        if min(starts) == facts.date
        else f"The index has been on alert since {words.long_date(min(starts))}"
    )
    if not any(one.end is None for one in spikes):
        return f"{since}."
    before = last_as_high(facts)
    when = (
        f"last this high in {words.month_of(before)}"
        if before
        else f"never this high in readings since {words.month_of(facts.history.index[0])}"
    )
    return (
        f"{since}; before this spike, {'SNRI' if min(starts) == facts.date else 'it'} was {when}."
    )


def _who(facts: SystemFacts) -> str:
    members = facts.now.members
    wordy = sum(words.text_width(one.label) for one in members[:3]) > 70
    shown = 1 if len(members) < 4 else 2 if wordy or len(members) < 8 else 3
    largest = [f"{one.label} ({words.percent(one.share)})" for one in members[:shown]]
    exposed = [one.label for one in sorted(members, key=lambda one: -one.sfi)[:shown]]
    many = shown > 1
    return (
        f"{words.listed(largest)} contribute{'s' * (not many)} most to the index; "
        f"{words.listed(exposed)} {'are' if many else 'is'} the most exposed, that is, the most "
        "sensitive to the others' bad days."
    )


def _line(facts: SystemFacts) -> SystemLine:
    state = state_of(facts)
    if not facts.has_reading:
        return SystemLine(facts.title, state, "no reading", DASH, [(DASH, "")] * 3, DASH, DASH)
    return SystemLine(
        facts.title,
        state,
        "" if facts.date == facts.edition.day else f"on {words.short_date(facts.date)}",
        number(facts.today["snri"]),
        [
            (number(facts.comparable[facts.earlier[span]]), _short_change(facts.change(span)))
            if span in facts.earlier
            else (DASH, "")
            for span in HORIZONS
        ],
        number(facts.today["ratio"], 2),
        words.rank(facts.today["percentile"]),
    )


def _short_change(change: float) -> str:
    return signed(change, 0, "%") if change < 900 else f"{words.TIMES}{1 + change / 100:.0f}"


def _spare_lines(page: Summary) -> float:
    """About how many lines are left beside the charts. Page one must never run over."""

    def lines(text: str, letters: int) -> int:
        return ceil(words.text_width(text) / letters)

    used = (
        2 * lines(page.headline, 52)
        + sum(lines(sentence, 98) for sentence in page.sentences)
        + sum(max(lines(line.title, 24), 2) for line in page.lines)
        + sum(0.9 * max(lines(alert.text, 88), 2) for alert in page.alerts)
    )
    return (ROOM_IN_LINES if len(page.lines) > 1 else ROOM_IN_LINES - 4) - used


def _charts(systems: list[SystemFacts]) -> list[Exhibit]:
    """Two systems side by side, or one beside its members."""
    alone = len(systems) == 1
    charts = []
    for facts in systems:
        chart = recent_chart(facts, 3, Plot(HALF_WIDTH, 168 if alone else 96))
        moved = f"SNRI is {change_words(facts, facts.horizon)}" if facts.horizon else "SNRI"
        charts.append(replace(chart, title=moved if alone else facts.title))
    return [*charts, _shares(systems[0])] if alone else charts


def _shares(facts: SystemFacts) -> Exhibit:
    members = facts.now.members
    shown = members[:SHOWN_SHARES]
    wide = max(words.text_width(one.label) for one in shown) > 14
    return Exhibit(
        f"{shown[0].label} contributes most",
        f"The {len(shown)} largest of {len(members)} shares of SNRI."
        if len(members) > len(shown)
        else "Each member's share of SNRI.",
        table=Table(
            [
                ("Member", 52 if wide else 28),
                ("Day's return", 20),
                ("Share", 14),
                ("", 14 if wide else 38),
            ],
            [
                [
                    words.name(one.label, 24),
                    signed(one.log_return and simple_change(one.log_return), 1, "%"),
                    number(100 * one.share, 1, "%"),
                    bar,
                ]
                for one, bar in zip(
                    shown, bars([(0, one.share) for one in shown], range(len(shown))), strict=True
                )
            ],
        ),
    )
