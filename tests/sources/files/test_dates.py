import time

import pandas as pd
import pytest

from monitor.errors import InputError
from tests.support.files import read_text


@pytest.fixture(params=["UTC", "Pacific/Auckland", "America/Los_Angeles"])
def host_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def read_dates(folder, stamps, **settings):
    """The dates in the order of the file's rows."""
    text = "date;close\n" + "".join(f"{stamp};{row}\n" for row, stamp in enumerate(stamps))
    values = read_text(folder, text, **settings)["prices"]
    return sorted(values, key=values.get)


def iso(days):
    return list(days.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    "stamp",
    [
        *("2024-3-15", "2024/03/15", "2024.03.15", "2024. 3. 15.", "20240315", "15032024"),
        *("15/03/2024", "3/15/2024", "15.3.2024", "15-03-2024", "45366", "45366.67"),
        *("15 Mar 2024", "15-MAR-2024", "15MAR2024", "March 15th, 2024", "Mar 15 '24"),
        *("Friday, March 15, 2024", "Fri 15/03/2024", "2024-Mar-15", "15. März 2024"),
        *("15 de marzo de 2024", "ven. 15 mars 2024", "15 Maret 2024", "15 marca 2024"),
        *("15 марта 2024", "2024年3月15日", "2024년 3월 15일", "2024/03/15(金)"),
        *("2024-03-15 00:00:00", "2024-03-15T23:59:59.999", "3/15/2024 4:00:00 PM"),
        *("2024-03-15 00:00:00+09:00", "2024-03-15T20:00:00-0400", "2024-03-15T00:00:00Z"),
        *("Fri Mar 15 16:00:00 EDT 2024", "Fri, 15 Mar 2024 00:00:00 GMT", "20240315 17:30"),
        *("15/03/2024 16.00.00", "1710460800", "1710460800000", "1710460800000000000"),
    ],
)
def test_spelling(tmp_path, host_zone, stamp):
    assert read_dates(tmp_path, [stamp]) == ["2024-03-15"]


@pytest.mark.parametrize(
    "stamp", ["2024-04", "2024M04", "202404", "04/2024", "Apr 2024", "Apr-24", "2024-Q2", "Q2 2024"]
)
def test_a_period_is_dated_by_its_first_day(tmp_path, stamp):
    assert read_dates(tmp_path, [stamp]) == ["2024-04-01"]


@pytest.mark.parametrize("form", ["%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d-%b-%y", "%y-%b-%d"])
def test_the_run_of_dates_tells_where_a_short_year_stands(tmp_path, form):
    days = pd.bdate_range("2021-03-01", "2021-05-28")
    assert read_dates(tmp_path, days.strftime(form)) == iso(days)


@pytest.mark.parametrize("stamps", [["15-Mar-24"], ["15-Mar-24", "15-Apr-24"]])
def test_a_short_year_follows_a_named_month(tmp_path, stamps):
    assert read_dates(tmp_path, stamps)[0] == "2024-03-15"


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%m/%d/%y"])
def test_years_of_monthly_dates_are_not_days_of_january(tmp_path, form):
    days = pd.date_range("1947-01-01", "2024-06-01", freq="MS")
    assert read_dates(tmp_path, days.strftime(form)) == iso(days)


def test_day_or_month_first_is_never_guessed(tmp_path):
    stamps = [f"{day:02}/02/2024" for day in (1, 2, 5, 6, 7, 8, 9, 12)]
    with pytest.raises(InputError, match=r"line 2: '01/02/2024' may be .*`date_order`"):
        read_dates(tmp_path, stamps)
    assert read_dates(tmp_path, stamps, date_order="dmy")[-1] == "2024-02-12"
    assert read_dates(tmp_path, stamps, date_order="mdy")[-1] == "2024-12-02"
    assert read_dates(tmp_path, [*stamps, "13/02/2024"])[0] == "2024-02-01"


@pytest.mark.parametrize(
    ("stamps", "message"),
    [
        (["2024-02-28", "2024-02-30"], "line 3: '2024-02-30' is not a date"),
        (["2024-02-28", "0224-02-29"], "line 3: '0224-02-29' is not a date"),
        (["13/01/2024", "14/01/2024", "01/15/2024"], "line 4: .* when read day first"),
        (["2024-11-01", "2024-12-01", "15/01/2024", "16/01/2024"], "swapped day and month"),
        (["2024-01-15 10:00", "2024-01-15 11:00"], "duplicate dates that disagree"),
    ],
)
def test_impossible_dates_are_refused(tmp_path, stamps, message):
    with pytest.raises(InputError, match=message):
        read_dates(tmp_path, stamps)


@pytest.mark.parametrize(
    ("zone", "hour"),
    [
        *((zone, 0) for zone in ("Asia/Tokyo", "Asia/Kolkata", "Europe/London", "America/Lima")),
        ("Australia/Sydney", 0),
        ("Australia/Sydney", 10),
        ("America/New_York", 16),
        ("Europe/Berlin", 17.5),
    ],
)
def test_utc_stamps_keep_the_local_trading_date(tmp_path, host_zone, zone, hour):
    days = pd.bdate_range("2024-03-18", "2024-04-19")
    stamps = (days + pd.Timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC")
    assert read_dates(tmp_path, stamps.astype(str)) == iso(days)


@pytest.mark.parametrize(
    ("days", "zone", "hour"),
    [
        (pd.date_range("2024-03-04", periods=21), "Asia/Tokyo", 0),
        (pd.date_range("2024-03-05", periods=3), "Europe/Paris", 0),
        (pd.bdate_range("2024-03-03", periods=20, freq="C", weekmask="1111001"), "Asia/Riyadh", 15),
    ],
)
def test_utc_stamps_that_the_week_does_not_settle_need_a_zone(tmp_path, days, zone, hour):
    stamps = (days + pd.Timedelta(hours=hour)).tz_localize(zone).tz_convert("UTC").astype(str)
    with pytest.raises(InputError, match="`timezone`"):
        read_dates(tmp_path, stamps)
    assert read_dates(tmp_path, stamps, timezone=zone) == iso(days)
