import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from monitor.store.database import open_database, transaction, writer_lock


@pytest.fixture
def state(project):
    project.update("2019-02-28")
    state = project.config.state
    for name in ("models/forest.txt", "briefings/one.pdf", "cache/junk"):
        (state / name).parent.mkdir(exist_ok=True)
        (state / name).write_text(name)
    return state


def backup(project, *options):
    code, out, errors = project.cli("backup", *options)
    assert code == 0, errors
    return Path(out.strip())


def test_a_restored_backup_carries_on_to_the_same_history(project, state, hook):
    folder = backup(project, "--out", project.folder / "copy")
    assert {path.name for path in folder.iterdir()} == {"monitor.db", "models", "briefings"}
    hook.accepted.clear()
    project.update("2019-03-05")
    expected, alerts = project.export("indices"), {notice["id"] for notice in hook.notices}

    shutil.rmtree(state)
    hook.accepted.clear()
    assert project.cli("restore", folder)[0] == 0
    assert (state / "models/forest.txt").read_text() == "models/forest.txt"
    assert project.update("2019-03-05").ok
    assert project.export("indices").equals(expected)
    assert {notice["id"] for notice in hook.notices} == alerts != set()


def test_a_backup_beside_a_writer_holds_what_is_committed_and_no_more(project, state):
    with writer_lock(state), open_database(project.config.database) as db:
        with transaction(db):
            db.execute("insert into marks values ('committed', '1')")
        with transaction(db):
            db.execute("insert into marks values ('uncommitted', '1')")
            folder = backup(project)
    with closing(sqlite3.connect(folder / "monitor.db")) as copy:
        keys = copy.execute("select key from marks where key like '%committed'").fetchall()
    assert keys == [("committed",)]


def test_a_restore_keeps_what_it_replaces_and_does_not_replay_its_journal(project, state):
    folder = backup(project)
    with open_database(project.config.database) as db:
        with transaction(db):
            db.execute("insert into marks values ('later', '1')")
        as_after_a_kill = {path: path.read_bytes() for path in state.glob("monitor.db*")}
    for path, content in as_after_a_kill.items():
        path.write_bytes(content)

    assert project.cli("restore", folder)[0] == 0
    later = "select count(*) from marks where key = 'later'"
    assert project.sql(later) == [(0,)]
    (kept,) = state.glob("backups/replaced-*")
    with closing(sqlite3.connect(kept / "monitor.db")) as replaced:
        assert replaced.execute(later).fetchall() == [(1,)]


def test_a_damaged_copy_is_neither_made_nor_restored(project, state):
    folder, whole = backup(project), project.config.database.read_bytes()
    damaged = whole[:-20_000] + b"\xff" * 20_000
    (folder / "monitor.db").write_bytes(damaged)
    assert project.cli("restore", folder)[0] != 0
    assert project.config.database.read_bytes() == whole

    project.config.database.write_bytes(damaged)
    assert project.cli("backup", "--out", state / "backups/second")[0] == 1
    assert list((state / "backups").iterdir()) == [folder]


def test_mistaken_folders_are_refused(project, state):
    for arguments, words in [
        (("backup", "--out", project.folder), "already exists"),
        (("backup", "--out", state / "models/copy"), "inside the state"),
        (("restore", project.folder), "not a backup"),
        (("restore", state), "not a backup"),
    ]:
        code, _, errors = project.cli(*arguments)
        assert code == 2
        assert words in errors
