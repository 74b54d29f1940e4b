import re

from monitor.config import SHIPPED_CONFIG, load_config


def test_it_watches_markets_and_banks_through_sources_that_need_no_key():
    config = load_config(SHIPPED_CONFIG)
    sizes = {name: len(system.series) for name, system in config.systems.items()}
    assert sizes == {"markets": 5, "banks": 25}
    for system in config.systems.values():
        for series in map(system.settings_of, system.series):
            assert series.yahoo and series.calendar and series.title and series.group
    assert {series.source for series in config.warning.macro.values()} == {"bls", "ecb", "yahoo"}


def test_its_commented_examples_are_valid(tmp_path):
    uncommented = re.sub(r"^# (?=\[|\w+ = )", "", SHIPPED_CONFIG.read_text(), flags=re.MULTILINE)
    (tmp_path / "config.toml").write_text(uncommented)
    config = load_config(tmp_path / "config.toml")
    assert set(config.channels) == {"desk", "chat", "hook"}
    assert "fragile_bank" in config.rules_of("banks") and config.sources.fred.has_key
