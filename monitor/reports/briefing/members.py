"""A system's second page: who is exposed, whom the others move with, and through which links."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from monitor.reports.briefing import words
from monitor.reports.briefing.exhibits import Exhibit, Table
from monitor.reports.briefing.facts import LISTED_MEMBERS, Member, Reading, SystemFacts
from monitor.reports.briefing.member_plots import Link, network_plot, roles_plot
from monitor.reports.briefing.words import DASH, number, signed

SHOWN_LINKS, SHOWN_NODES, SHOWN_GROUPS = 12, 10, 5
ROLES = {
    (True, True): "Hub",
    (False, True): "Transmitter",
    (True, False): "Exposed",
    (False, False): "Peripheral",
}
"""By whether SFI and SHI are above the system's average."""


@dataclass(frozen=True)
class Members:
    heading: str
    lead: str
    roles: Exhibit
    network: Exhibit
    table: Exhibit
    groups: Exhibit | None


def members(facts: SystemFacts) -> Members:
    now, horizon = facts.now, facts.horizon
    then = facts.reading(facts.earlier[horizon]) if horizon else None
    groups = _groups(now)
    first, exposed = now.members[0], max(now.members, key=lambda one: one.sfi)
    # Whatever the names and groups, the page must hold the table.
    wraps = any(words.text_width(_listed_name(one)) > 36 for one in now.members)
    room = LISTED_MEMBERS - (SHOWN_GROUPS + 5 if groups else 0)
    return Members(
        heading=f"{first.label} contributes most and is the most exposed"
        if first is exposed
        else f"{first.label} contributes most; {exposed.label} is the most exposed",
        lead=_movers(now, then, horizon) + "These are same-day sensitivities, and show no cause.",
        roles=_roles(now),
        network=_network(now),
        table=_table(now, then, horizon, room // 2 if wraps else room),
        groups=groups,
    )


def roles_of(reading: Reading) -> dict[str, str]:
    sfi = fmean(one.sfi for one in reading.members)
    shi = fmean(one.shi for one in reading.members)
    return {one.name: ROLES[one.sfi > sfi, one.shi > shi] for one in reading.members}


def _movers(now: Reading, then: Reading | None, horizon: str | None) -> str:
    pairs = [(then.by_name[m.name], m) for m in now.members if then and m.name in then.by_name]
    if not pairs:
        return ""
    old, new = max(pairs, key=lambda pair: abs(pair[1].share - pair[0].share))
    was, is_now = max(pairs, key=lambda pair: abs(pair[1].sfi - pair[0].sfi))
    return (
        f"The largest movers over a {horizon}: the share of SNRI that starts from {new.label} went "
        f"from {number(100 * old.share, 1, '%')} to {number(100 * new.share, 1, '%')}, and the "
        f"exposure (SFI) of {is_now.label} from {number(was.sfi, 2)} to {number(is_now.sfi, 2)}. "
    )


def _roles(now: Reading) -> Exhibit:
    roles = list(roles_of(now).values())
    hubs, transmitters = roles.count("Hub"), roles.count("Transmitter")
    return Exhibit(
        f"The others are most sensitive to {max(now.members, key=lambda one: one.shi).label}",
        "SHI (up) against SFI (across). Dotted lines mark the averages.",
        roles_plot(now.members),
        note=f"{words.count(hubs, 'hub')} and {words.count(transmitters, 'transmitter')} "
        f"among {len(roles)} members.",
    )


def _network(now: Reading) -> Exhibit:
    snapshot = now.snapshot
    terms, names = snapshot.terms, snapshot.members
    links: list[Link] = []
    shown: set[int] = set()
    for cell in np.argsort(-terms, axis=None)[:SHOWN_LINKS]:
        receiver, source = divmod(int(cell), len(names))
        shown |= {receiver, source}
        if len(shown) > SHOWN_NODES or not terms[receiver, source]:
            break
        share = terms[receiver, source] / now.snri
        links.append(Link(names[source], names[receiver], share, snapshot.slopes[receiver, source]))
    linked = {name for link in links for name in (link.source, link.receiver)}
    nodes = [one for one in now.members if one.name in linked or len(names) <= SHOWN_NODES]
    top = links[0]
    receiver_label, source_label = now.by_name[top.receiver].label, now.by_name[top.source].label
    return Exhibit(
        f"The largest link: {receiver_label} moves {'with' if top.slope > 0 else 'against'} "
        f"{source_label}",
        "An arrow points to the member that is sensitive; width is its part of SNRI.",
        network_plot(nodes, links),
        note=f"The {words.count(len(links), 'link')} shown make up "
        f"{words.percent(min(sum(link.share for link in links), 1))} of SNRI. The largest: "
        f"{number(abs(top.slope), 2, '%')} for each 1% move.",
    )


def _listed_name(member: Member) -> str:
    return member.label if member.tag == member.label else f"{member.label} ({member.tag})"


def _table(now: Reading, then: Reading | None, horizon: str | None, room: int) -> Exhibit:
    exposed = sorted(now.members, key=lambda one: -one.sfi)[:3]
    kept = list(dict.fromkeys([*exposed, *now.members]))[:room]
    shown, roles = [one for one in now.members if one in kept], roles_of(now)
    rows = []
    for one in shown:
        old = then.by_name.get(one.name) if then else None
        rows.append(
            [
                _listed_name(one),
                number(100 * one.share, 1, "%"),
                number(one.sfi, 2),
                signed(one.sfi - old.sfi, 2) if old else DASH,
                number(one.shi, 2),
                signed(one.shi - old.shi, 2) if old else DASH,
                number(one.evar, 2),
                number(one.teres, 2),
                signed(one.net),
                roles[one.name],
            ]
        )
    leaders = now.members[: 3 if len(now.members) > 4 else 1]
    selection = (
        f"The {len(shown)} largest or most exposed of {len(now.members)} members; "
        "the series export has them all. "
        if len(shown) < len(now.members)
        else ""
    )
    figures = ("Share", "SFI", "Change", "SHI", "Change", "EVaR %", "TERES %", "Net")
    return Exhibit(
        f"{'Three members account' if len(leaders) > 1 else 'One member accounts'} for "
        f"{words.percent(sum(one.share for one in leaders))} of SNRI",
        f"{selection}By share of SNRI" + (f", with changes over a {horizon}." if horizon else "."),
        table=Table(
            [
                ("Member", 27),
                *((head, 8 if "%" in head or "C" in head else 7) for head in figures),
                ("Role", 13),
            ],
            rows,
            text_columns=(0, 9),
        ),
        note="SFI: how exposed a member is to the others. SHI: how sensitive the others are to it. "
        "Net: Diebold-Yilmaz net connectedness in points, positive for a net sender. A calm series "
        "can get a high SHI from its volatile neighbours, so trust a role more when Net agrees.",
    )


def _groups(now: Reading) -> Exhibit | None:
    if not any(one.group for one in now.members):
        return None
    groups: dict[str, list[Member]] = defaultdict(list)
    for one in now.members:
        groups[words.name(one.group or "No group")].append(one)
    ranked = sorted(groups.items(), key=lambda pair: -sum(one.share for one in pair[1]))
    if len(ranked) > SHOWN_GROUPS:
        rest = ranked[SHOWN_GROUPS - 1 :]
        others = [one for _, group in rest for one in group]
        ranked[SHOWN_GROUPS - 1 :] = [(f"{len(rest)} other groups", others)]
    rows = [
        [
            name,
            str(len(group)),
            number(100 * sum(one.share for one in group), 1, "%"),
            number(sum(one.sfi for one in group), 2),
            number(sum(one.shi for one in group), 2),
        ]
        for name, group in ranked
    ]
    return Exhibit(
        f"By group, {ranked[0][0]} has the largest share",
        "Sums over each group's members.",
        table=Table([("Group", 52), *((h, 12) for h in ("Members", "Share", "SFI", "SHI"))], rows),
    )
