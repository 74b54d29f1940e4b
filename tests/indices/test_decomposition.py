from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitor.indices.decomposition import Snapshot, split_change
from monitor.indices.readings import Spillovers

MEMBERS = st.lists(st.sampled_from("ABCDEF"), min_size=2, unique=True)


def snapshot(members, seed):
    random, size = np.random.default_rng(seed), len(members)
    slopes = random.normal(size=(size, size)) * (1 - np.eye(size))
    return Snapshot(tuple(members), *random.normal(-2, 2, (2, size)), slopes)


def snri(day):
    return Spillovers(day.evar[None], day.teres[None], day.slopes[None]).snri[0]


def pairs(day):
    """Each pair's link and depth, straight from the definition."""
    return {
        (receiver, source): (
            abs(day.slopes[j, i]),
            (1 + abs(day.evar[i])) * (1 + abs(day.teres[j])),
        )
        for j, receiver in enumerate(day.members)
        for i, source in enumerate(day.members)
    }


@given(MEMBERS, MEMBERS, st.integers(0, 1000))
def test_the_parts_are_shapley_values_and_add_up(old, new, seed):
    before, after = snapshot(old, seed), snapshot(new, seed + 1)
    then, now = pairs(before), pairs(after)

    def value(changed):
        links, depths = (then | now if name in changed else now | then for name in ("link", "tail"))
        return sum(links[p][0] * depths[p][1] for p in (now if "members" in changed else then))

    orders = list(permutations(("tail", "link", "members")))
    expected = dict.fromkeys(orders[0], 0.0)
    for order in orders:
        for at, factor in enumerate(order):
            expected[factor] += (value(order[: at + 1]) - value(order[:at])) / len(orders)

    split = split_change(before, after)
    parts = [split.tail_depth, split.link_strength, split.membership]
    assert parts == pytest.approx(list(expected.values()), abs=1e-9)
    assert sum(parts) == pytest.approx(snri(after) - snri(before), abs=1e-9)
    assert sum(split.by_member.values()) == pytest.approx(sum(parts), abs=1e-9)
    assert set(split.by_member) == {*old, *new}


def test_a_case_worked_by_hand():
    # One link, from A to B: its slope goes from 0.5 to -1 and its depth from 2 x 3 to 4 x 3.
    def day(evar, slope):
        slopes = np.array([[0, 0], [slope, 0]])
        return Snapshot(("A", "B"), np.array([evar, -9]), np.array([-9, -2]), slopes)

    split = split_change(day(-1, 0.5), day(-3, -1.0))
    assert (split.tail_depth, split.link_strength, split.membership) == (4.5, 4.5, 0)
    assert split.by_member == {"A": 9, "B": 0}
