"""What the sections share about one system: its readings, members and alerts up to the date."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
import pandas as pd

from monitor.alerts.wording import shares_of_snri
from monitor.indices.decomposition import Snapshot, Split, split_change
from monitor.indices.readings import SLOPE_DECIMALS
from monitor.reports.briefing import words
from monitor.settings.rules import Rule
from monitor.store.briefing import Edition, reading_details
from monitor.store.connection import Row
from monitor.store.history import members_of

HORIZONS = {
    "day": pd.DateOffset(days=1),
    "week": pd.DateOffset(weeks=1),
    "month": pd.DateOffset(months=1),
}
LISTED_MEMBERS = 30
LONGEST_TAG = 12


@dataclass(frozen=True)
class Member:
    name: str
    label: str
    tag: str
    """Short enough for a chart: its title, its name, or else its place in the table."""
    group: str | None
    evar: float
    teres: float
    sfi: float
    shi: float
    share: float
    log_return: float | None
    net: float | None

    @property
    def is_numbered(self) -> bool:
        """Whether only the members' table explains its tag."""
        return self.tag.startswith("#")


@dataclass(frozen=True)
class Reading:
    date: str
    id: int
    snri: float
    members: list[Member]
    """Largest share of SNRI first."""
    snapshot: Snapshot
    reasons: dict[str, str]

    @cached_property
    def by_name(self) -> dict[str, Member]:
        return {member.name: member for member in self.members}


@dataclass(frozen=True)
class Episode:
    """One alert from its first firing to its resolution; `last` is its latest firing change."""

    start: str
    end: str | None
    last: Row


def episodes(changes: list[Row]) -> list[Episode]:
    def key(change: Row) -> tuple[str, str]:
        return change["rule"], change["series"]

    found = []
    for _, story in groupby(sorted(changes, key=key), key):
        firing: list[Row] = []
        for change in story:
            if change["state"] == "firing":
                firing.append(change)
            elif firing:
                found.append(Episode(firing[0]["date"], change["date"], firing[-1]))
                firing = []
        if firing:
            found.append(Episode(firing[0]["date"], None, firing[-1]))
    return sorted(found, key=lambda episode: episode.start)


class SystemFacts:
    """Anything but the title, alerts and series needs `has_reading`."""

    def __init__(self, edition: Edition, title: str, rules: dict[str, Rule]) -> None:
        self.edition, self.title, self.rules = edition, words.name(title), rules
        self.history = edition.readings()
        self.has_reading = not self.history.empty
        self.episodes = episodes(edition.alert_changes())
        self.open = [episode for episode in self.episodes if episode.end is None]
        self.series = edition.series()
        self._labels = {row["name"]: row["label"] for row in self.series}
        self._readings: dict[str, Reading] = {}

    def label(self, series: str) -> str:
        return words.name(self._labels.get(series, series))

    @property
    def date(self) -> str:
        return str(self.history.index[-1])

    @cached_property
    def today(self) -> dict[str, float]:
        return dict(self.history.iloc[-1])

    @property
    def now(self) -> Reading:
        return self.reading(self.date)

    @cached_property
    def comparable(self) -> pd.Series:
        """SNRI with the steps from changes of members taken out, ending at today's value."""
        return self.history["level"] / self.today["link"]

    def date_before(self, offset: pd.DateOffset) -> str:
        return f"{pd.Timestamp(self.date) - offset:%Y-%m-%d}"

    @cached_property
    def earlier(self) -> dict[str, str]:
        """The date of the reading a day, a week and a month ago, where there is one."""
        dates = self.history.index
        places = {
            horizon: dates.searchsorted(self.date_before(offset), side="right")
            for horizon, offset in HORIZONS.items()
        }
        return {horizon: dates[place - 1] for horizon, place in places.items() if place}

    @property
    def horizon(self) -> str | None:
        """The longest span that the history allows."""
        return next(reversed(self.earlier), None)

    def change(self, horizon: str) -> float:
        """In percent, leaving out changes of members."""
        return float(100 * (self.today["snri"] / self.comparable[self.earlier[horizon]] - 1))

    def split(self, since: str) -> Split:
        return split_change(self.reading(since).snapshot, self.now.snapshot)

    @cached_property
    def member_history(self) -> pd.DataFrame:
        return self.edition.member_history(self.date_before(pd.DateOffset(years=1)))

    def rule_on(self, measure: str) -> Rule | None:
        """The first rule that fires when this measure of the whole system is high."""
        return next((self.rules[name] for name in self._rules_on(measure)), None)

    def episodes_on(self, measure: str) -> list[Episode]:
        names = self._rules_on(measure)[:1]
        return [episode for episode in self.episodes if episode.last["rule"] in names]

    def measure_of(self, episode: Episode) -> str:
        rule = self.rules.get(episode.last["rule"])
        return rule.measure if rule else ""

    def _rules_on(self, measure: str) -> list[str]:
        return [
            name
            for name, rule in self.rules.items()
            if (rule.measure, rule.compare, rule.sign) == (measure, "level", 1)
        ]

    def reading(self, day: str) -> Reading:
        if day not in self._readings:
            self._readings[day] = self._load(day)
        return self._readings[day]

    def _load(self, day: str) -> Reading:
        reading_id = int(self.history.at[day, "id"])
        stored = members_of(self.edition.db, reading_id)
        details = reading_details(self.edition.db, reading_id)
        nets = details["members"].get("connectedness_net") or [None] * len(stored)
        ranked = sorted(
            zip(shares_of_snri(stored), nets, stored, strict=True), key=lambda one: -one[0]
        )
        members = [
            Member(
                name=row["series"],
                label=words.name(row["label"]),
                tag=_tag(row, place),
                group=row["group_name"],
                share=share,
                net=net,
                **{key: row[key] for key in ("evar", "teres", "sfi", "shi", "log_return")},
            )
            for place, (share, net, row) in enumerate(ranked, 1)
        ]
        snapshot = Snapshot(
            tuple(row["series"] for row in stored),
            np.array([row["evar"] for row in stored]),
            np.array([row["teres"] for row in stored]),
            np.reshape(details["slopes"], (len(stored), -1)) / 10**SLOPE_DECIMALS,
        )
        snri = float(self.history.at[day, "snri"])
        return Reading(day, reading_id, snri, members, snapshot, details["reasons"])


def _tag(row: Row, place: int) -> str:
    short = (
        text for text in (row["label"], row["series"]) if words.text_width(text) <= LONGEST_TAG
    )
    return words.name(next(short, f"#{place}"))
