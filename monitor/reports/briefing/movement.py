"""A system's first page: where SNRI stands in its own history, and why it moved."""

from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import isnan, log

import pandas as pd

from monitor.indices.decomposition import split_change
from monitor.reports.briefing import words
from monitor.reports.briefing.exhibits import FULL_WIDTH, HALF_WIDTH, Exhibit, Plot, Table, bars
from monitor.reports.briefing.facts import SystemFacts
from monitor.reports.briefing.timeline import Timeline
from monitor.reports.briefing.words import number, signed

SHOWN_MOVERS, SHOWN_EPISODES = 6, 5
FLAT = 2.0
"""A change under this many percent reads as none."""
MANIFOLD = 400
"""A rise of this many percent reads better as a multiple."""
LOG_RANGE, YEAR_OF_READINGS = 8, 262
FACTORS = {
    "tail_depth": "Tail depth",
    "link_strength": "Link strength",
    "membership": "Membership",
}


@dataclass(frozen=True)
class Movement:
    heading: str
    year: Exhibit
    history: Exhibit | None
    why: str
    factors: Exhibit | None
    movers: Exhibit | None
    episodes: Exhibit
    tails: Exhibit


def movement(facts: SystemFacts) -> Movement:
    horizon = facts.horizon
    return Movement(
        heading=f"SNRI {level_words(facts)}",
        year=recent_chart(facts, 12, Plot(FULL_WIDTH, 140)),
        history=_history_chart(facts) if len(facts.history) > YEAR_OF_READINGS else None,
        why=_why(facts, horizon) if horizon else "This is the first reading.",
        factors=_factors(facts, horizon) if horizon else None,
        movers=_movers(facts, horizon) if horizon else None,
        episodes=_nearest_episodes(facts),
        tails=_tails(facts),
    )


def level_words(facts: SystemFacts) -> str:
    """Completes "SNRI ..."."""
    percentile = facts.today["percentile"]
    if isnan(percentile):
        return f"is {number(facts.today['snri'])}, with too short a history to rank it"
    if percentile == 100:
        return "is the highest on record"
    if percentile < 50:
        return f"is lower than on {words.rank(min(100 - percentile, 99))}% of earlier days"
    return f"is higher than on {words.rank(percentile)}% of earlier days"


def change_words(facts: SystemFacts, horizon: str) -> str:
    change = facts.change(horizon)
    if abs(change) < FLAT:
        return f"little changed in a {horizon}"
    if change >= MANIFOLD:
        return f"up {number(1 + change / 100, 0 if change >= 900 else 1)}-fold in a {horizon}"
    return f"{'up' if change > 0 else 'down'} {number(abs(change), 0, '%')} in a {horizon}"


def main_factor(facts: SystemFacts, horizon: str) -> str:
    """The factor that moved most in the direction of the change."""
    split = facts.split(facts.earlier[horizon])
    rising = split.tail_depth + split.link_strength + split.membership > 0
    parts = {
        "deeper tails" if rising else "shallower tails": split.tail_depth,
        "stronger links" if rising else "weaker links": split.link_strength,
        "the change of members": split.membership,
    }
    return max(parts, key=lambda factor: parts[factor] if rising else -parts[factor])


def recent_chart(facts: SystemFacts, months: int, plot: Plot) -> Exhibit:
    since = facts.date_before(pd.DateOffset(months=months))
    snri = facts.comparable.loc[since:]
    norm = facts.history["baseline"].loc[since:] / facts.today["link"]
    rule, lines, wide = facts.rule_on("ratio"), [], plot.width == FULL_WIDTH
    if rule:
        lines.append(("threshold", rule.threshold, "Alert"))
        lines[:0] = [("critical", rule.critical, "Critical")] if rule.critical else []
    # On a linear scale, a crisis would flatten the thresholds against the axis.
    log_scale = bool(snri.max() > LOG_RANGE * snri.min()) and all(line[1] > 0 for line in lines)
    chart = Timeline(plot, [snri, *(norm * times for _, times, _ in lines)], log=log_scale)
    chart.shade(_spans(facts, "ratio"), "Spike alert open" if wide else "Alert open")
    chart.axes()
    for pen, times, meaning in lines:
        chart.line(
            pen, norm * times, f"{meaning}: {times:g} {words.TIMES} norm" if wide else meaning
        )
    chart.line("main", snri, "SNRI")
    chart.mark_last(snri)
    ratio = facts.today["ratio"]
    subtitle = f"SNRI since {words.long_date(snri.index[0])}{', log scale' * log_scale}."
    return Exhibit(
        "SNRI has too short a history for a norm"
        if isnan(ratio)
        else f"SNRI is {words.multiple(ratio)} its recent norm",
        subtitle + " The norm is the median of the previous 60 readings." * wide,
        plot,
    )


def last_as_high(facts: SystemFacts) -> str | None:
    """The last date with SNRI as high as today's, before the present spike or else this month."""
    spike = [episode.start for episode in facts.episodes_on("ratio") if episode.end is None]
    before = facts.comparable[facts.comparable.index < min(spike, default=facts.date)]
    return max(before.index[before >= facts.today["snri"]], default=None)


def _spans(facts: SystemFacts, measure: str) -> list[tuple[str, str]]:
    return [(one.start, one.end or facts.date) for one in facts.episodes_on(measure)]


def _history_chart(facts: SystemFacts) -> Exhibit:
    snri, plot = facts.comparable, Plot(FULL_WIDTH, 140)
    chart = Timeline(plot, [snri], log=True)
    chart.shade(_spans(facts, "ratio"), "Spike alert open")
    chart.axes()
    if high := _spans(facts, "percentile"):
        edges = (chart.x(span) for span in high)
        plot.draw("strip", ([(a, 3), (max(b, a + 1.2), 3)] for a, b in edges))
        plot.key["strip"] = "High-level alert open"
    rule = facts.rule_on("percentile")
    if rule and 0 < rule.threshold < 100 and not isnan(facts.today["percentile"]):
        level = pd.Series(snri.quantile(rule.threshold / 100), snri.index[[0, -1]])
        chart.line("threshold", level, f"High: above {rule.threshold:g}% of days so far")
    chart.line("thin", snri, "SNRI")
    chart.mark_last(snri)
    peak = snri.idxmax()
    title = (
        "No earlier reading was as high as today's"
        if peak == facts.date
        else f"Today's reading is {words.percent(snri.iloc[-1] / snri[peak])} of the record, "
        f"{number(snri[peak])} on {words.long_date(peak)}"
    )
    restated = (
        " Earlier values are restated for today's members."
        if facts.history["link"].nunique() > 1
        else ""
    )
    return Exhibit(title, f"SNRI since {words.month_of(snri.index[0])}, log scale.{restated}", plot)


def _why(facts: SystemFacts, horizon: str) -> str:
    since = facts.earlier[horizon]
    then, now = facts.reading(since), facts.now
    sentences = [f"SNRI is {change_words(facts, horizon)}."]
    joined = [one.label for one in now.members if one.name not in then.by_name]
    left = [one.label for one in then.members if one.name not in now.by_name]
    if joined or left:
        moves = [
            f"{words.listed(names, 3)} {verb}"
            for names, verb in ((joined, "joined"), (left, "left"))
            if names
        ]
        sentences.append(
            f"That leaves out the step made when {words.listed(moves)}; the split below is of SNRI "
            "as measured on each day, with that step in it."
        )
    fits = facts.history["fit_id"].loc[since:]
    refits = [(eve, day) for eve, day in pairwise(fits.index) if fits[eve] != fits[day]]
    if not refits:
        return " ".join([*sentences, "The model was not refitted in that time."])
    step = sum(
        split_change(facts.reading(eve).snapshot, facts.reading(day).snapshot).link_strength
        for eve, day in refits
    )
    dates = words.listed([words.long_date(day) for _, day in refits], 3)
    if abs(step) < max(FLAT / 100 * then.snri, abs(now.snri - then.snri) / 10):
        sentences.append(f"The model's refit on {dates} made little difference.")
    else:
        sentences.append(
            f"The refit of the model on {dates} moved it: link strength "
            f"{'added' if step > 0 else 'took off'} {number(abs(step))} points at the refit, "
            "which reflects new estimates as well as that day's prices."
        )
    return " ".join(sentences)


def _printed(facts: SystemFacts, since: str, parts: list[float]) -> list[str]:
    """SNRI then, the parts of its change, and SNRI now, rounded so that they still add up."""
    start, end = facts.reading(since).snri, facts.now.snri
    places = int(end < 1000)
    scale = 10**places
    units = [round(scale * part) for part in parts]
    while gap := round(scale * (round(end, places) - round(start, places))) - sum(units):
        way = 1 if gap > 0 else -1
        movable = [at for at, part in enumerate(parts) if part] or [0]
        units[max(movable, key=lambda at: way * (scale * parts[at] - units[at]))] += way
    steps = (signed(unit / scale, places) for unit in units)
    return [number(start, places), *steps, number(end, places)]


def _factors(facts: SystemFacts, horizon: str) -> Exhibit:
    columns, now = [], facts.now.snri
    for since in facts.earlier.values():
        split, start = facts.split(since), facts.reading(since).snri
        exact = [getattr(split, factor) for factor in FACTORS]
        columns.append(_printed(facts, since, exact))
    drawn = bars([(0, start), *pairwise(accumulate([start, *exact])), (0, now)], totals=(0, 4))
    names = ["SNRI then", *FACTORS.values(), "SNRI now"]
    heads = [(name.capitalize(), 16) for name in facts.earlier]
    moved = abs(facts.change(horizon)) >= FLAT
    return Exhibit(
        f"The {'rise' if now > start else 'fall'} comes mostly from {main_factor(facts, horizon)}"
        if moved
        else f"The factors left SNRI much as it was a {horizon} ago",
        f"Change in points, split exactly by factor. Bars show the {horizon}.",
        table=Table(
            [("Over a", 27), *heads, ("", 73 - 16 * len(heads))],
            list(zip(names, *columns, drawn, strict=True)),
            strong_rows=(0, 4),
        ),
    )


def _movers(facts: SystemFacts, horizon: str) -> Exhibit:
    since = facts.earlier[horizon]
    changes = sorted(facts.split(since).by_member.items(), key=lambda pair: -abs(pair[1]))
    members = facts.reading(since).by_name | facts.now.by_name
    parts = [(members[name].label, change) for name, change in changes]
    leader, lead = parts[0]
    if len(parts) > SHOWN_MOVERS:
        rest = parts[SHOWN_MOVERS - 1 :]
        parts[SHOWN_MOVERS - 1 :] = [(f"{len(rest)} others", sum(change for _, change in rest))]
    start, *printed, end = _printed(facts, since, [change for _, change in parts])
    # The sum of many small members would dwarf the named ones, so it has no bar.
    named = parts if len(changes) <= SHOWN_MOVERS else parts[:-1]
    drawn = [*bars([(0, change) for _, change in named]), ""][: len(parts)]
    rows = zip((words.name(label, 32) for label, _ in parts), printed, drawn, strict=True)
    wide = max(words.text_width(label) for label, _ in parts) > 14
    return Exhibit(
        f"{leader} {'added' if lead > 0 else 'took off'} the most",
        f"The {horizon}'s move from {start} to {end}, by member.",
        table=Table(
            [("Member", 58 if wide else 30), ("Points", 17), ("", 25 if wide else 53)], list(rows)
        ),
    )


def _nearest_episodes(facts: SystemFacts) -> Exhibit:
    past = [
        (one, facts.comparable.loc[one.start : one.end])
        for one in facts.episodes_on("ratio")
        if one.end is not None
    ]
    past = [(one, snri) for one, snri in past if len(snri)]
    if not past:
        return Exhibit(
            "There is no past episode to compare with", "No spike alert has yet run its course."
        )
    latest = past[-1][0]
    past.sort(key=lambda pair: abs(log(pair[1].max() / facts.today["snri"])))
    rows = [
        [
            words.short_date(one.start),
            number(snri.max()),
            number(facts.history["ratio"][snri.index].max(), 2),
            str(len(snri) - 1),
        ]
        for one, snri in past[:SHOWN_EPISODES]
    ]
    below = facts.today["snri"] < min(snri.max() for _, snri in past)
    return Exhibit(
        "Every past episode peaked above today's level"
        if below
        else f"The nearest past episode began in {words.month_of(past[0][0].start)}",
        f"Past spike alerts whose peak was nearest to today's {number(facts.today['snri'])}.",
        table=Table(
            [
                ("Began", 26),
                ("Peak SNRI", 22),
                (f"Peak {words.TIMES} norm", 26),
                ("Trading days", 26),
            ],
            rows,
        ),
        note=f"Of {words.count(len(past), 'past episode')}, the last ended on "
        f"{words.long_date(latest.end or '')}. A likeness in level is no forecast.",
    )


def _tails(facts: SystemFacts) -> Exhibit:
    means = facts.member_history.groupby("date")[["evar", "teres"]].mean()
    plot = Plot(HALF_WIDTH, 105)
    chart = Timeline(plot, [means["evar"], means["teres"]], unit="%")
    chart.axes()
    chart.line("second", means["teres"], "TERES: when all others have one")
    chart.line("main", means["evar"], "EVaR: a bad day")
    return Exhibit(
        f"A bad day now means a return of about {number(means['evar'].iloc[-1], 1, '%')}",
        f"Average over members. The median here is {number(means['evar'].median(), 1, '%')}.",
        plot,
    )
