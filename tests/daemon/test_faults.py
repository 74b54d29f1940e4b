import resource

import pytest

from scripts.fault_test import Trial, kill_at_random


@pytest.fixture
def trial(tmp_path, hook):
    return Trial("daily update", tmp_path, hook)


def test_neither_sigkill_nor_a_disk_that_takes_no_more_loses_anything(trial):
    assert kill_at_random([trial], kills=3, seed=0).total() == 3

    trial.reset()
    # A limit on file size fails writes as a full disk does, and needs no privileges.
    limit = (40_000, 40_000)
    with trial.launch(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit)) as run:
        errors = run.stderr.read()
    assert run.returncode == 1
    assert "disk" in errors
    assert "Traceback" not in errors
    assert trial.damage_report() == "before all readings were stored"
    trial.recover()
