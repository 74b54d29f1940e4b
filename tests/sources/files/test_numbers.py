import pytest

from monitor.errors import InputError
from tests.support.files import read_text


def read_values(folder, cells, **settings):
    rows = "".join(f"2024-01-{day:02};{cell}\n" for day, cell in enumerate(cells, start=1))
    return list(read_text(folder, "date;close;volume\n" + rows, **settings)["prices"].values())


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *((cell, 1234.5) for cell in ("1234.5", "1234,5", "1,234.50", "1.234,50", "1'234.5")),
        *((cell, 1234.5) for cell in ("1 234,5", "1\u202f234,5", "1\u2019234.5", "1.2345E+03")),
        *((cell, 1234.5) for cell in ("$1,234.5", "1.234,5 €", "R$ 1.234,5", "CHF 1'234.50")),
        *((cell, 1234.5) for cell in ("Rp1.234,50", "1234.5p", "+1234.5", "1,2345e3")),
        *((cell, -0.25) for cell in ("-0.25", "\u22120,25", "(0.25)", "0,25-", "-.25", "-0.25%")),
        ("12,34,567.5", 1234567.5),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("1234.567", 1234.567),
        ("\uff11\uff12.\uff15", 12.5),
        ("0", 0),
    ],
)
def test_spelling(tmp_path, cell, value):
    assert read_values(tmp_path, [cell]) == [value]


@pytest.mark.parametrize(
    "mark",
    ["", ".", "-", "--", "\u2014", "..", ":", "NA", "n/a", "n.a.", "ND", "NaN", "null", "#N/A N/A"],
)
@pytest.mark.parametrize("number", ["1.5", "1,5"])
def test_a_no_value_mark_is_a_gap(tmp_path, mark, number):
    assert read_values(tmp_path, [number, mark, number]) == [1.5, 1.5]


@pytest.mark.parametrize("cell", ["inf", "1e999", "1.5M", "1.5²", "1.2.3", "12 5", "1,5", "0x10"])
def test_anything_else_is_refused(tmp_path, cell):
    with pytest.raises(InputError, match=f"line 4: '{cell}' is not a number"):
        read_values(tmp_path, ["1.5", "2.5", cell])


@pytest.mark.parametrize(("mark", "other"), [(".", ","), (",", ".")])
def test_thousands_or_decimals_is_never_guessed(tmp_path, mark, other):
    cells = ["975", f"8{mark}700"]
    with pytest.raises(InputError, match=f"line 3: '8{mark}700' may be .*`decimal`"):
        read_values(tmp_path, cells)
    assert read_values(tmp_path, cells, decimal=mark) == [975, 8.7]
    assert read_values(tmp_path, cells, decimal=other) == [975, 8700]


def test_another_number_settles_the_mark(tmp_path):
    assert read_values(tmp_path, ["8.700", "8.71"]) == [8.7, 8.71]
    assert read_values(tmp_path, ["8.700;44,9M"]) == [8700]
    assert read_values(tmp_path, ["8.700;1.250.000"]) == [8700]
    assert read_values(tmp_path, ["8.700;1,250,000"]) == [8.7]


def test_a_programs_plain_csv_has_decimal_points(tmp_path):
    text = "date,value\n" + "".join(
        f"2024-{month:02}-01,309.6{month:02}\n" for month in range(1, 13)
    )
    assert read_text(tmp_path, text)["prices"]["2024-02-01"] == 309.602


@pytest.mark.parametrize(
    ("row", "cells"),
    [
        ("2024-01-{:02},{}", ["8.700", "8.725"] * 8),
        ("2024-01-{:02},{}", ["8.700", "8.750"] * 8),
        ("2024-01-{:02},{}", ["998", "1.002"] * 8),
        ("2024-01-{:02},{}", ["7.224", "7.242"]),
        ("{:02}/01/2024,{}", ["7.224", "7.242"] * 8),
        ('2024-01-{:02},"{}"', ["7.224", "7.242"] * 8),
    ],
)
def test_a_csv_that_may_have_grouped_digits_still_asks(tmp_path, row, cells):
    rows = [row.format(day, cell) + "\n" for day, cell in enumerate(cells, start=1)]
    with pytest.raises(InputError, match="`decimal`"):
        read_text(tmp_path, "date,close\n" + "".join(rows))
