import pytest

from tests.support.project import Project, simulate, webhook
from tests.support.receivers import HttpReceiver


@pytest.fixture
def hook():
    with HttpReceiver() as receiver:
        yield receiver


@pytest.fixture
def project(tmp_path, hook):
    """A calm market that crashes on Friday 2019-03-01, with one webhook and no history yet."""
    return Project(tmp_path, simulate(crash="2019-03-01"), rest=webhook(hook))


@pytest.fixture(autouse=True)
def quick_briefings(monkeypatch):
    """Briefings have their own tests, and drawing one takes longer than any test here."""
    monkeypatch.setattr("monitor.stages.deliver.archive", lambda context, systems: None)
