import json
import re
import unicodedata
from html import unescape

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from monitor.alerts.channels.chat import slack_body, teams_body
from tests.support.messages import DETAIL, HEADLINE, PDF, attempt, message, notice
from tests.support.receivers import HttpReceiver

MARKUP = "<!channel> [click](https://example.org) *a* _b_ `c` {{DATE(x)}} S&P snri_spike"


def card_texts(body):
    return [block["text"] for block in json.loads(body)["attachments"][0]["content"]["body"]]


def slack_texts(body):
    return [block.get("text") or block["elements"][0] for block in json.loads(body)["blocks"]]


def posted(kind):
    with HttpReceiver() as hook:
        assert attempt({"type": kind, "url": hook.url}, attachments=[PDF]).status == "sent"
    return hook.accepted[0]


def test_slack_opens_with_the_headline_and_detail():
    request = posted("slack")
    assert request.json["text"] == slack_texts(request.body)[0]["text"] == f"{HEADLINE}\n{DETAIL}"
    assert PDF.filename in slack_texts(request.body)[-1]["text"]


def test_teams_gets_an_adaptive_card_that_opens_with_the_headline_and_detail():
    request = posted("teams")
    (attachment,) = request.json["attachments"]
    assert attachment["contentType"] == "application/vnd.microsoft.card.adaptive"
    card = attachment["content"]
    assert (card["type"], card["version"]) == ("AdaptiveCard", "1.4")
    assert all(block["wrap"] for block in card["body"])
    assert card_texts(request.body)[:2] == [HEADLINE, DETAIL]


def test_markup_stays_text_in_slack():
    body = slack_body(message(notice(headline=MARKUP + "\nnext", series=MARKUP), note=MARKUP), [])
    assert b"<" not in body
    assert json.loads(body)["mrkdwn"] is False
    assert {text["type"] for text in slack_texts(body)} == {"plain_text"}
    assert unescape(slack_texts(body)[0]["text"]) == f"{MARKUP} next\n{DETAIL}"


def test_markup_stays_text_in_teams():
    texts = card_texts(teams_body(message(notice(headline=MARKUP, detail="- a\n- b")), []))
    assert not re.search(r"[<\[\]*`{]| _|^-|\n", "".join(texts))
    assert unicodedata.normalize("NFKC", texts[0]) == MARKUP
    assert texts[0].endswith("S&P snri_spike")
    assert not texts[1].startswith("-")


@given(st.text(min_size=1, max_size=5), st.integers(1, 3000), st.integers(1, 300))
@example("&", 3000, 300)
@example("\U0001f3e6", 3000, 300)
def test_any_message_fits_the_limits(piece, repeats, count):
    text = "A" + piece * repeats
    notices = [notice(headline=text, detail=f"{n}{text}", series=text) for n in range(count)]
    sent = message(*notices, note=text)
    assert len(teams_body(sent, [text])) < 20_000
    texts = slack_texts(slack_body(sent, [text]))
    assert len(texts) <= 50
    assert all(0 < len(item["text"]) <= 3000 for item in texts)


@pytest.mark.parametrize("body", [slack_body, teams_body])
def test_what_is_left_out_is_counted(body):
    text = body(
        message(*(notice(id=f"n{n}", detail=f"{n}".ljust(900, "x")) for n in range(300))), []
    ).decode()
    shown = text.count("alert n")
    assert 1 < shown < 20
    assert f"{300 - shown} more not shown" in text
