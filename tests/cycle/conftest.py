import pytest

from tests.support.receivers import HttpReceiver


@pytest.fixture
def hook():
    with HttpReceiver() as receiver:
        yield receiver


@pytest.fixture(autouse=True)
def _quick_briefings(request, monkeypatch):
    """Drawing a briefing takes a second, and most of these tests never open it."""
    if "real_briefing" not in request.keywords:
        monkeypatch.setattr("monitor.stages.deliver._wants_briefing", lambda batch: False)
