"""Whatever the dialect or the damage, the reader gives the right table or an `InputError`."""

import csv
import io
from contextlib import suppress
from datetime import date

import numpy as np
import pandas as pd
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from monitor.errors import InputError
from monitor.settings.files import FileFormat
from monitor.sources.files.reader import read_file
from tests.support.files import plain, read_text, write_text

DATE_FORMS = {
    "%Y-%m-%d": None,
    "%Y%m%d": None,
    "%b %d, %Y": None,
    "%Y-%m-%d 00:00:00+08:00": None,
    "%d/%m/%Y": "dmy",
    "%m/%d/%Y": "mdy",
    "%d.%m.%y": "dmy",
    "%m-%d-%y": "mdy",
    "%y/%m/%d": "ymd",
    "%d-%b-%y": "dmy",
}


@st.composite
def exports(draw):
    """A file's text, the table that it holds, and the settings that state its dialect."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    start = draw(st.dates(date(1990, 1, 1), date(2030, 1, 1)))
    days = pd.bdate_range(start, periods=draw(st.integers(1, 70)))
    layout = draw(st.sampled_from(["one", "wide", "long", "fields"]))
    names = ["prices"] if layout == "one" else ["JPM", "Société Générale", "0005.HK"]
    form = draw(st.sampled_from(list(DATE_FORMS)))
    decimal, grouping = draw(st.sampled_from([(".", ""), (".", ","), (",", "."), (",", " ")]))
    places, sign = draw(st.integers(0, 4)), draw(st.sampled_from(["", "", "$"]))
    level = draw(st.sampled_from([2, 90, 990, 2000, 45_000, 20_200_000]))
    missing = draw(st.sampled_from(["", "NA", "-", "#N/A"]))
    walks = level * np.exp(rng.normal(0, 0.01, (len(days), len(names))).cumsum(axis=0))
    table = pd.DataFrame(walks.round(places), days, names)
    table.iloc[1:] = table.iloc[1:].mask(rng.random(walks[1:].shape) < 0.1)

    def spell(value):
        marks = str.maketrans({",": grouping, ".": decimal})
        return missing if np.isnan(value) else sign + f"{value:,.{places}f}".translate(marks)

    cells = {f"{day:{form}}": list(map(spell, row)) for day, row in table.iterrows()}
    if layout == "long":
        heading = [["Date", "Ticker", "Close"]]
        rows = [[day, *pair] for day, row in cells.items() for pair in zip(names, row, strict=True)]
    else:
        heading = {
            "one": [["Date", "Close"]],
            "wide": [["Date", *names]],
            "fields": [["Price", *["Close"] * 3], ["Ticker", *names], ["Date", "", "", ""]],
        }[layout]
        rows = [[day, *row] for day, row in cells.items()]
    rows = draw(st.sampled_from([rows, rows[::-1], rng.permutation(rows).tolist()]))
    above = draw(st.sampled_from([[], [["Closing prices"], []], [["Created", "2031-01-31"]]]))
    below = draw(st.sampled_from([[], [[], ["Source: the exchange"]]]))
    separator = draw(st.sampled_from(",;\t|"))
    # Bare 2.003 beside ISO dates in a comma-separated file is 2.003 by the documented rule.
    assume((separator, grouping, places, form[:2]) != (",", ".", 0, "%Y"))
    text = io.StringIO()
    csv.writer(
        text,
        delimiter=separator,
        quoting=draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])),
        lineterminator=draw(st.sampled_from(["\n", "\r\n"])),
    ).writerows([*above, *heading, *rows, *below])
    expected = {
        name: {f"{day:%Y-%m-%d}": value for day, value in table[name].dropna().items()}
        for name in names
    }
    return text.getvalue(), expected, {"decimal": decimal, "date_order": DATE_FORMS[form]}


@settings(max_examples=120)
@given(exports())
def test_a_file_is_read_right_or_names_a_setting_that_makes_it_so(tmp_path_factory, export):
    text, expected, dialect = export
    folder = tmp_path_factory.getbasetemp()
    assert read_text(folder, text, **dialect) == expected
    try:
        found = read_text(folder, text)
    except InputError as error:
        assert "Set `date_order`" in str(error) or "Set `decimal`" in str(error)
    else:
        assert found == expected


@settings(max_examples=60)
@given(exports(), st.floats(0, 1))
def test_a_half_written_file_holds_no_wrong_value_but_the_marked_one(
    tmp_path_factory, export, share
):
    text, expected, dialect = export
    path = write_text(tmp_path_factory.getbasetemp(), text[: int(share * len(text))])
    with suppress(InputError):
        table = read_file(path, FileFormat(**dialect))
        for name, values in plain(table).items():
            for day, value in values.items():
                assert value == expected[name][day] or pd.Timestamp(day) == table.unfinished


DAMAGE = st.sampled_from(
    [b"", b"\n", b'"', b",", b";", b"\0", b"\xff", b" ", b"9" * 30, b"-", b"e", b":", b"Close"]
) | st.text(max_size=3).map(str.encode)


@settings(max_examples=120)
@given(exports(), st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), DAMAGE), max_size=4))
def test_damage_gives_a_sound_table_or_an_input_error(tmp_path_factory, export, damage):
    content = export[0].encode()
    for share, length, insert in damage:
        at = int(share**2 * len(content))
        content = content[:at] + insert + content[at + length :]
    with suppress(InputError):
        table = read_file(write_text(tmp_path_factory.getbasetemp(), content), FileFormat())
        assert table.series
        for values in table.series.values():
            assert values.index.is_monotonic_increasing and values.index.is_unique
            assert not values.index.hasnans and np.isfinite(values).all() and len(values)
