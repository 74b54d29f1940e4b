import shutil

import numpy as np
import pytest

from tests.support.project import SMALL, Project, simulate

TITLE = 'title = "Lenders"'
SECOND = f'[systems.t]\ntitle = "Insurers"\nfiles = ["other.csv"]\n{SMALL}\n'


def two_systems(folder):
    """Lenders crash on 3 June 2019, and E joins them on 1 March. Insurers stay calm."""
    prices = simulate("ABCDE", crash="2019-06-03")
    prices.loc[:"2018-09-28", "E"] = np.nan
    project = Project(folder, prices, TITLE, SECOND)
    simulate("WXYZ", seed=2).to_csv(folder / "other.csv")
    project.add = lambda rest: project.configure(TITLE, SECOND + rest)
    return project


@pytest.fixture(scope="session")
def crashed(tmp_path_factory):
    """Shared: do not change it."""
    project = two_systems(tmp_path_factory.mktemp("briefing"))
    assert project.update("2019-06-05").ok
    return project


@pytest.fixture
def project(crashed, tmp_path):
    shutil.copytree(crashed.folder / "state", tmp_path / "state")
    return two_systems(tmp_path)
