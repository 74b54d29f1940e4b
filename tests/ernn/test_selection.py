import numpy as np
import pytest

from monitor.ernn.selection import choose_by_validation, expectile_loss, network_aic
from monitor.ernn.training import fit_network
from monitor.settings.ernn import ErnnSettings


def test_a_shortfall_weighs_more_than_a_surplus():
    assert expectile_loss([-2, 0, 2], 0.1) == pytest.approx([3.6, 0, 0.4])


def test_validation_avoids_too_little_and_too_much_penalty():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 20))
    settings = ErnnSettings(hidden_grid=(4,), penalty_grid=(0, 0.01, 1))
    assert choose_by_validation(X, X[:, 0] + rng.normal(size=400), settings, [0]) == (4, 0.01)


def test_validation_adds_units_for_a_curved_link():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(750, 2))
    y = X[:, 0] ** 2 + 0.3 * rng.normal(size=750)
    settings = ErnnSettings(hidden_grid=(1, 4), penalty_grid=(0.001,))
    assert choose_by_validation(X, y, settings, [0]) == (4, 0.001)


def test_validation_is_judged_on_the_later_rows():
    rng = np.random.default_rng(2)
    X = rng.normal(size=(400, 2))
    y = np.where(np.arange(400) < 300, 1, -1) * X[:, 0] + 0.3 * rng.normal(size=400)
    settings = ErnnSettings(hidden_grid=(2,), penalty_grid=(0.005, 1))
    assert choose_by_validation(X, y, settings, [0]) == (2, 1)


def test_a_networks_aic_counts_its_weights_and_biases():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(300, 3))
    y = 5 * (X[:, 0] + rng.normal(size=300))
    network = fit_network(X, y, ErnnSettings(combine="best", penalty=0), [0])
    expected = np.log(network.objectives.min()) + 2 * (3 * 4 + 4 + 4 + 1)
    assert network_aic(network, X, y, 0.1) == pytest.approx(expected, abs=1e-4)
