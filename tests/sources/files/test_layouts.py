"""Kinds of table, each written after a real export's layout. Lines are parted by `|`."""

import numpy as np
import pandas as pd
import pytest

from monitor.errors import InputError
from monitor.settings.files import FileFormat
from monitor.sources.files.reader import read_series
from tests.support.files import plain, read_text, write_text

A = {"2024-01-15": 10.5, "2024-01-16": 11.25}
B = {"2024-01-15": 20.5, "2024-01-16": 21.75}
ONE, TWO = {"prices": A}, {"A": A, "B": B}


def lines(text):
    return text.replace("D1", "2024-01-15").replace("D2", "2024-01-16").replace("|", "\n") + "\n"


LAYOUTS = {
    "plain": ("date,close|D1,10.5|D2,11.25", ONE),
    "no heading": ("D1,10.5|D2,11.25", ONE),
    "newest first": ("date,close|D2,11.25|D1,10.5", ONE),
    "date last": ("close,date|10.5,D1|11.25,D2", ONE),
    "byte-order mark": ("\ufeffdate,close|D1,10.5|D2,11.25", ONE),
    "old Mac lines": ("date,close\rD1,10.5\rD2,11.25", ONE),
    "sep line": ("sep=~|date~close|D1~10.5|D2~11.25", ONE),
    "padded lines": ("date,close|D1,10.5|D2,11.25|".replace("|", "," * 16_382 + "|"), ONE),
    "tabs": ("date\tclose|D1\t10,5|D2\t11,25", ONE),
    "aligned with spaces": ("DATE        VALUE|D1   10.5|D2  11.25", ONE),
    "quotes after spaces": ('"date", "close"|"D1", "10.5"|"D2", "11.25"', ONE),
    "whole lines quoted": ('"date,close"|"D1,""10.5"""|"D2,""11.25"""', ONE),
    "adjusted close": ("Date,Close,Adj Close|D1,1.5,10.5|D2,2.5,11.25", ONE),
    "empty adjusted close": ("Date,Close,Adj Close|D1,10.5,|D2,11.25,", ONE),
    "close before last": ("Date,Prev Close,Last,Close|D1,1,2,10.5|D2,3,4,11.25", ONE),
    "numbered headings": ("date,1. open,4. close,5. volume|D1,1,10.5,7|D2,2,11.25,8", ONE),
    "unit in heading": ("Date,Open (USD),Close (USD)|D1,1,10.5|D2,2,11.25", ONE),
    "heading on two lines": ('Date,Close,"Adj|Close"|D1,1,10.5|D2,2,11.25', ONE),
    "Japanese": ("日付,始値,終値|2024年1月15日,1,10.5|2024年1月16日,2,11.25", ONE),
    "Turkish": ("Tarih;Şimdi;Aç\u0131l\u0131ş|15.01.2024;10,5;1|16.01.2024;11,25;2", ONE),
    "row numbers": (",Date,A,B|0,D1,10.5,20.5|1,D2,11.25,21.75", TWO),
    "title and footer": ("Report||date,close|D1,10.5||D2,11.25|Total,21.75|Source: us", ONE),
    "dated title": ("2024-02-01|date,close|D1,10.5|D2,11.25", ONE),
    "dated metadata": ("Date,2024-02-01|Rows,2||close,date|10.5,D1|11.25,D2", ONE),
    "units row": ("Day,A,B|,USD,EUR|D1,10.5,20.5|D2,11.25,21.75", TWO),
    "group row": (",Banks,|when,A,B|D1,10.5,20.5|D2,11.25,21.75", TWO),
    "heading repeated": ("date,close|D1,10.5|date,close|D1,10.5|D2,11.25", ONE),
    "dividend row": ("Date,Open,Close|D1,1,10.5|D2,0.2 Dividend|D2,2,11.25", ONE),
    "notes column": ("date,A,note,B|D1,10.5,ok,20.5|D2,11.25,,21.75", TWO),
    "empty member": ("date,A,C,B|D1,10.5,,20.5|D2,11.25,#N/A,21.75", TWO),
    "tickers like fields": ("date,LOW,KEY|D1,10.5,20.5|D2,11.25,21.75", {"LOW": A, "KEY": B}),
    "names like fields": (
        "date,T. Rowe Price,Year High|D1,10.5,20.5|D2,11.25,21.75",
        {"T. Rowe Price": A, "Year High": B},
    ),
    "numeric tickers": ("date,8306,2020|D1,10.5,20.5|D2,11.25,21.75", {"8306": A, "2020": B}),
    "quantmod": (
        '"","A.Open","A.Close","A.Adjusted","B.Close"|"D1",1,2,10.5,20.5|"D2",1,2,11.25,21.75',
        TWO,
    ),
    "flattened yfinance": ("Date,Close_A,Close_B,Volume_A|D1,10.5,20.5,7|D2,11.25,21.75,8", TWO),
    "yfinance, one ticker": (
        "Price,Close,Open|Ticker,A,A|Date,,|D1,10.5,1|D2,11.25,2",
        {"A": A},
    ),
    "yfinance, closes only": ("Ticker,A,B|Date,,|D1,10.5,20.5|D2,11.25,21.75", TWO),
    "yfinance by ticker": (
        "Ticker,A,A,B,B|Price,Open,Close,Open,Close|Date,,,,|D1,1,10.5,1,20.5|D2,1,11.25,1,21.75",
        TWO,
    ),
    "yfinance, one failed": (
        "Price,Adj Close,Close,Close,Close|Ticker,X,A,B,X|Date,,,,|D1,,10.5,20.5,|D2,,11.25,21.75,",
        TWO,
    ),
    "merged names": (",A,,B,|Date,Open,Close,Open,Close|D1,1,10.5,1,20.5|D2,1,11.25,1,21.75", TWO),
    "Bloomberg table": (
        "Start Date,1/15/2024|End Date,1/16/2024||,A,B|,Last Price,Last Price|"
        "Dates,PX_LAST,PX_LAST|1/15/2024,10.5,20.5|1/16/2024,11.25,21.75",
        TWO,
    ),
    "Bloomberg history": (
        "Security,A|Start Date,1/15/2024 0:00|End Date,1/16/2024 0:00|Period,D||"
        "Date,PX_LAST,PX_VOLUME|1/16/2024,11.25,5|1/15/2024,10.5,6",
        {"A": A},
    ),
    "side by side": (
        "A,,,B,|Date,PX_LAST,,Date,PX_LAST|D1,10.5,,D2,21.75|D2,11.25,,,",
        {"A": A, "B": {"2024-01-16": 21.75}},
    ),
    "side by side, named": ("Date,A,Date,B|D1,10.5,D2,21.75|D2,11.25,D1,20.5", TWO),
    "Datastream": (
        "Start,15/01/2024|End,16/01/2024|Frequency,D|Name,A,#ERROR,B|CURRENCY,U$,,E|"
        '15/01/2024,10.5,"$$ER: E100,INVALID CODE",20.5|16/01/2024,11.25,,21.75',
        TWO,
    ),
    "Refinitiv history": (
        "Price History|Statistics|Price,,,Volume|High,11.25,16-Jan-2024,Max,9,16-Jan-2024|"
        "Low,10.5,15-Jan-2024,Min,8,15-Jan-2024||Exchange Date,Close,Net,%Chg,Open,Volume|"
        "16-Jan-2024,11.25,+0.75,+7.1%,1,9|15-Jan-2024,10.5,-0.1,-1.0%,1,8",
        ONE,
    ),
    "Euronext": (
        '"Historical Data"|"From D1 to D2"|FR0000131104|Date;Last;Close;Turnover|'
        "16/01/2024;1;11.25;900;11.2|15/01/2024;1;10.5;800;10.4",
        ONE,
    ),
    "central bank table": (
        "F1 RATES|Title,First,Second|Frequency,Daily,Daily||Publication date,17-Jan-2024,"
        "17-Jan-2024|Series ID,A,B|15-Jan-2024,10.5,20.5|16-Jan-2024,11.25,21.75",
        TWO,
    ),
    "Stooq bulk": (
        "<TICKER>,<PER>,<DATE>,<TIME>,<OPEN>,<CLOSE>|A,D,20240115,000000,1,10.5|"
        "A,D,20240116,000000,1,11.25",
        {"A": A},
    ),
    "ECB data": (
        "KEY,FREQ,TIME_PERIOD,OBS_VALUE,DECIMALS,UNIT_MULT|A,D,D1,10.5,4,0|A,D,D2,11.25,4,0",
        {"A": A},
    ),
    "ECB portal": ("DATE,TIME PERIOD,A|D1,15 Jan 2024,10.5|D2,16 Jan 2024,11.25", {"A": A}),
    "FRED vintages": (
        "realtime_start,date,value|2024-02-01,D1,10.5|2024-02-01,D2,11.25",
        ONE,
    ),
    "long": ("date,ticker,close|D1,A,10.5|D1,B,20.5|D2,B,21.75|D2, A ,11.25", TWO),
    "long, unknown heading": ("date,who,px|D1,A,10.5|D1,B,20.5|D2,A,11.25|D2,B,21.75", TWO),
    "long, numeric codes": (
        "PERMNO,date,PRC|47896,D1,10.5|47896,D2,11.25|59408,D1,20.5|59408,D2,21.75",
        {"47896": A, "59408": B},
    ),
    "long, a bank called NA": (
        "date,symbol,close|D1,NA,10.5|D2,NA,11.25|D1,B,20.5|D2,B,21.75",
        {"NA": A, "B": B},
    ),
    "a ticker that means price": (
        "date,SON,LOW,C|D1,10.5,20.5,20.5|D2,11.25,21.75,21.75",
        {"SON": A, "LOW": B, "C": B},
    ),
    "group row over fields": (",Price,Price|Date,Open,Close|D1,1,10.5|D2,2,11.25", ONE),
    "unknown field code": (",A,B|Dates,TOT_RET_IDX,TOT_RET_IDX|D1,10.5,20.5|D2,11.25,21.75", TWO),
    "prices like serial dates": (
        "Period,Day|Date,Close|D1,38000|D2,38100.5",
        {"prices": {"2024-01-15": 38000, "2024-01-16": 38100.5}},
    ),
    "dates across": (
        "Name,Unit,2024-01-12,D1,D2|A,USD,,10.5,11.25|B,USD,..,20.5,21.75",
        TWO,
    ),
}


@pytest.mark.parametrize("kind", LAYOUTS)
def test_layout_is_read_without_settings(tmp_path, kind):
    text, expected = LAYOUTS[kind]
    assert read_text(tmp_path, lines(text)) == expected


AMBIGUOUS = [
    ("date,Last,Price|D1,1,10.5|D2,2,11.25", {"column": "price"}, ONE),
    ("date,Open,High,Ende|D1,1,2,10.5|D2,2,3,11.25", {"column": "Ende"}, {"Ende": A}),
    ("date,Open,Volume|D1,10.5,7|D2,11.25,8", {"column": "Open"}, ONE),
    ("date,Value,A,B|D1,1,10.5,3|D2,2,11.25,4", {"column": "A"}, {"A": A}),
    ("date,A,A|D1,1,10.5|D2,2,11.25", {"column": "3"}, {"A": A}),
    ("D1,1,10.5|D2,2,11.25", {"column": "3"}, ONE),
    ("date,ticker,x,y|D1,A,1,10.5|D1,B,1,20.5|D2,A,1,11.25|D2,B,1,21.75", {"column": "y"}, TWO),
    ("made,paid,close|2024-01-12,D1,10.5|D1,D2,11.25", {"date_column": "paid"}, ONE),
    ("x,close|45306,10.5|45307,11.25", {"date_column": "x"}, ONE),
    (
        "date,u,v,close|D1,A,p,10.5|D1,B,q,20.5|D2,A,p,11.25|D2,B,q,21.75",
        {"series_column": "u"},
        TWO,
    ),
    ("date~close|D1~10.5|D2~11.25", {"separator": "~"}, ONE),
]


@pytest.mark.parametrize(("text", "settings", "expected"), AMBIGUOUS)
def test_refusal_names_the_setting_that_settles_it(tmp_path, text, settings, expected):
    (setting,) = settings
    with pytest.raises(InputError, match=f"prices.csv: .*`{setting}`"):
        read_text(tmp_path, lines(text))
    assert read_text(tmp_path, lines(text), **settings) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date,close|D1,1.5|D1,2.5", "line 3: 'prices' has duplicate dates .* 1.5 in line 2"),
        ("date,close|D1,1.5|oops,2.5|D2,3.5", "line 3: 'oops' is not a date"),
        ("date,close|D1,1.5|,2.5|D2,3.5", "line 3: '2.5' has no date"),
        ("date,close|2024-0x-12,1.5|D1,2.5|D2,3.5", "line 2: '2024-0x-12' is not a date"),
        ("date,close|D1,1.5|D2,2.5|2024-01,3.5", "line 4: '2024-01' is not a date"),
        ("date,close|D1,1.5|D2,about 2", "line 3: 'about 2' is not a number"),
        ("date,close|D1,999.5|D2,1,000.5", "line 3: '000.5' stands past the last heading"),
        ("date,close|D1,10,5|D2,11,25", "line 2: '5' stands past the last heading"),
        ("Open;Close|D1;1.5;2.5|D2;1.5;2.5", "line 2: '2.5' stands past the last heading"),
        ("date,A,B|D1,1,2|date,B,A|D2,2,1", "line 3: .* as if another table began"),
        ('date,close,note|D1,1.5,"oh|D2,2.5,', "line 2: a quotation mark is not closed"),
        ("date,ticker,close|D1,A,1.5|D2,,2.5", "line 3: the series' name .* is missing"),
        ("date,ticker,close|D1,JPM,1.5|D2,jpm,2.5", "line 3: 'jpm' looks like .* 'JPM'"),
        ('"a,b|c,d"', "no row has both a date and a number"),
        ("date,close", "no row has both a date and a number"),
        ("date,close|D1,|D2,null", "no row has both a date and a number"),
        ("<!DOCTYPE html><html>Sign in", "web page"),
    ],
)
def test_a_faulty_table_is_refused_at_the_fault(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read_text(tmp_path, lines(text))


def test_bars_under_unknown_headings_are_not_four_members(tmp_path):
    walk = 100 + np.random.default_rng(0).normal(size=41).cumsum().round(2)
    bars = pd.DataFrame({"w": walk[:-1], "z": walk[1:]}, pd.bdate_range("2024-01-01", periods=40))
    bars = bars.assign(x=bars.max(axis=1) + 0.25, y=bars.min(axis=1) - 0.25)
    with pytest.raises(InputError, match=r"open, high, low and close.*`column`"):
        read_text(tmp_path, bars.to_csv())


@pytest.mark.parametrize(
    ("text", "name", "column"),
    [
        ("date,close|D1,10.5|D2,11.25", "mine", None),
        ("date,^A,B|D1,10.5,oops|D2,11.25,2", "a", None),
        ("date,A,B|D1,10.5,1|D2,11.25,2", "B", "A"),
        ("date,ticker,close|D1,A,10.5|D1,B,1|D2,A,11.25", "mine", "A"),
        ("date,ticker,open,close|D1,A,10.5,1|D1,B,1,1|D2,A,11.25,1", "A", "open"),
    ],
)
def test_one_series_is_picked_by_column_or_else_by_name(tmp_path, text, name, column):
    path = write_text(tmp_path, lines(text))
    assert plain(read_series(path, FileFormat(column=column), name)) == {name: A}


@pytest.mark.parametrize("second", ["2", ""])
def test_an_unknown_name_lists_the_choices(tmp_path, second):
    path = write_text(tmp_path, lines(f"date,A,B|D1,1,{second}|D2,1,{second}"))
    with pytest.raises(InputError, match=r"called 'C'\. Set `column` to one of 'A', 'B'"):
        read_series(path, FileFormat(), "C")
