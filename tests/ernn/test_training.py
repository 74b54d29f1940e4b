import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.stats import expectile

from monitor.ernn.selection import expectile_loss
from monitor.ernn.training import aic, fit_network
from monitor.errors import InputError
from monitor.settings.ernn import ErnnSettings

DEFAULTS = ErnnSettings()
BEST = ErnnSettings(combine="best")


def linked(rows=750, inputs=4, seed=0):
    """y moves 0.8 with the first input and -0.4 with the second, in units that differ."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, inputs))
    X[:, 1] = 2 * X[:, 1] + 5
    return X, 0.8 * X[:, 0] - 0.4 * X[:, 1] + 0.5 * rng.normal(size=rows)


def penalised_loss(network, X, y, tau=0.1):
    loss = expectile_loss((y - network.evaluate(X)[0]) / (y.std() or 1), tau).mean()
    weights = np.abs(network.input_weights).sum() + np.abs(network.output_weights).sum()
    return loss + network.penalty * weights


@pytest.mark.parametrize("inputs", [2, 4, 28])
def test_slopes_recover_a_linear_link(inputs):
    X, y = linked(3000, inputs)
    slopes = fit_network(X, y, DEFAULTS, [1], penalty=0.001).evaluate(X)[1].mean(axis=0)
    assert slopes[:2] == pytest.approx([0.8, -0.4], abs=0.04)
    assert np.abs(slopes[2:]).max(initial=0) < 0.04


def test_an_independent_series_gets_almost_no_link():
    rng = np.random.default_rng(2)
    samples = [(rng.normal(size=(750, 4)), rng.normal(size=750)) for _ in range(20)]
    links = [np.abs(fit_network(X, y, DEFAULTS, [0]).evaluate(X)[1]).mean() for X, y in samples]
    # Chance alone gives a linear regression on 750 rows slopes of about 0.035.
    assert np.median(links) == 0
    assert np.mean(links) < 0.01


def test_no_seed_loses_a_weak_link():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(750, 4))
    y = 0.3 * X[:, 0] + rng.normal(size=750)
    empty = fit_network(X, y, DEFAULTS, [0], penalty=10).objectives.min()
    assert fit_network(X, y, ErnnSettings(seeds=100), [0]).objectives.max() < 0.99 * empty


def test_a_link_without_correlation_is_found():
    rng = np.random.default_rng(4)
    X = rng.normal(size=(750, 4))
    network = fit_network(X, X[:, 0] ** 2 + rng.normal(size=750), DEFAULTS, [0])
    _, slopes = network.evaluate([[-1.5, 0, 0, 0], [1.5, 0, 0, 0]])
    assert slopes[0, 0] < -1.5 < 1.5 < slopes[1, 0]


@pytest.mark.parametrize("tau", [0.01, 0.1, 0.5, 0.9])
def test_an_intercept_only_fit_is_the_sample_expectile(tau):
    X, y = linked()
    network = fit_network(X, y, ErnnSettings(tau=tau, penalty=5), [0])
    outputs, slopes = network.evaluate(X)
    assert network.is_empty
    assert not slopes.any()
    assert outputs == pytest.approx(expectile(y, tau), abs=5e-4)


def test_the_penalty_gives_exact_zeros_and_removes_units():
    X, y = linked(inputs=12)
    plain, sparse = (fit_network(X, y, BEST, [0], penalty=penalty) for penalty in (0, 0.02))
    assert plain.input_weights.shape == (4, 12)
    assert plain.input_weights.all()
    assert len(sparse.biases) < 4
    used = sparse.evaluate(X)[1].any(axis=0)
    assert used[:2].all()
    assert used[2:].sum() < 5


def test_an_independent_optimiser_gains_nothing_from_where_a_fit_ended():
    X, y = linked(300)
    network = fit_network(X, y, BEST, [0])
    Z, target = (X - X.mean(axis=0)) / X.std(axis=0), (y - y.mean()) / y.std()
    units = np.column_stack([network.input_weights, network.output_weights, network.biases])

    def objective(theta):
        unit = theta[1:].reshape(units.shape)
        fitted = theta[0] + np.tanh(Z @ unit[:, :4].T + unit[:, 5]) @ unit[:, 4]
        return expectile_loss(target - fitted, 0.1).mean() + 0.005 * np.abs(unit[:, :5]).sum()

    start = np.append((network.intercept - y.mean()) / y.std(), units)
    assert objective(start) == pytest.approx(network.objectives.min(), rel=1e-5)
    assert minimize(objective, start, method="Powell").fun > objective(start) * (1 - 1e-4)


@given(
    rows=st.integers(1, 200),
    inputs=st.integers(1, 17),
    hidden=st.integers(1, 9),
    penalty=st.sampled_from([0, 0.001, 0.02, 1]),
    tau=st.floats(0.02, 0.98),
)
def test_the_reported_objective_is_that_of_the_network_at_any_size(
    rows, inputs, hidden, penalty, tau
):
    rng = np.random.default_rng(rows)
    X = rng.standard_t(3, size=(rows, inputs))
    y = X[:, 0] + rng.standard_t(3, size=rows)
    network = fit_network(X, y, ErnnSettings(tau=tau, hidden=hidden, penalty=penalty, seeds=1), [0])
    expected = penalised_loss(network, X, y, tau)
    assert network.objectives[0] == pytest.approx(expected, rel=1e-3, abs=1e-7)


@pytest.mark.parametrize("penalty", [0, 0.005])
def test_a_constant_column_has_no_slope_and_a_constant_target_no_network(penalty):
    X, y = linked()
    X[:, 2] = 0.1
    assert not fit_network(X, y, DEFAULTS, [0], penalty=penalty).evaluate(X + 1)[1][:, 2].any()
    flat = fit_network(X, np.full(len(y), 0.3), DEFAULTS, [0], penalty=penalty)
    assert flat.is_empty
    assert (flat.evaluate(X)[0] == 0.3).all()


def test_results_follow_a_change_of_units():
    X, y = linked()
    outputs, slopes = fit_network(X, y, DEFAULTS, [0]).evaluate(X)
    moved = 1024 * X + 1e6
    new_outputs, new_slopes = fit_network(moved, y / 64, DEFAULTS, [0]).evaluate(moved)
    assert new_outputs * 64 == pytest.approx(outputs, abs=0.01)
    assert new_slopes * 64 * 1024 == pytest.approx(slopes, abs=0.01)


@pytest.mark.parametrize("selection", ["fixed", "aic"])
def test_threads_layout_and_earlier_fits_change_no_bit(selection):
    settings = ErnnSettings(selection=selection, seeds=13)
    X, y = linked(333, 9)
    expected = fit_network(X, y, settings, [7, 8]).to_bytes()
    assert fit_network(X, y, settings, [7, 9]).to_bytes() != expected
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    shifted = np.append(0, X)[1:].reshape(X.shape)
    shifted.flags.writeable = False
    for n_jobs, inputs in enumerate([np.asfortranarray(X), strided, shifted], start=1):
        assert fit_network(inputs, y, settings, [7, 8], n_jobs=n_jobs).to_bytes() == expected


def test_two_sets_of_seeds_agree_on_the_slopes():
    X, y = linked()
    first, second = (fit_network(X, y, DEFAULTS, [seed]).evaluate(X)[1] for seed in (0, 1))
    assert np.abs(first - second).mean() < 0.005


def test_best_keeps_the_seed_with_the_lowest_objective():
    X, y = linked(100)
    network = fit_network(X, y, BEST, [0], penalty=0)
    assert network.objectives.max() > 1.05 * network.objectives.min()
    assert penalised_loss(network, X, y) == pytest.approx(network.objectives.min(), rel=1e-3)


def test_aic_is_the_papers_equation():
    assert aic(np.e, weights=7, hidden=4) == pytest.approx(1 + 2 * (7 + 4 + 1))


def test_aic_picks_the_lowest_score_on_the_grid():
    X, y = linked(250)
    sizes, penalties = (3, 2), (0, 0.02, 0.001)
    settings = ErnnSettings(selection="aic", seeds=1, hidden_grid=sizes, penalty_grid=penalties)

    def score(network):
        weights = np.count_nonzero(network.input_weights) + len(network.output_weights)
        return aic(network.objectives[0], weights, network.hidden)

    cells = [
        fit_network(X, y, settings, [0], hidden=hidden, penalty=penalty)
        for hidden in sizes
        for penalty in penalties
    ]
    assert fit_network(X, y, settings, [0]).to_bytes() == min(cells, key=score).to_bytes()


def test_aic_prefers_an_empty_network_when_the_grid_offers_one():
    settings = ErnnSettings(selection="aic", combine="best", penalty_grid=(0.01, 0.5))
    network = fit_network(*linked(250), settings, [0])
    assert (network.hidden, network.penalty, network.is_empty) == (2, 0.5, True)


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_missing_values_are_refused(bad):
    X, y = linked(50)
    X[7, 3] = bad
    with pytest.raises(InputError, match="missing or infinite"):
        fit_network(X, y, DEFAULTS, [0])
    with pytest.raises(InputError, match="missing or infinite"):
        fit_network(X[:, :3], X[:, 3], DEFAULTS, [0])


@pytest.mark.parametrize(("shape", "targets"), [((5, 2), 4), ((0, 2), 0), ((5, 0), 5), ((5,), 5)])
def test_wrong_shapes_are_refused(shape, targets):
    with pytest.raises(InputError, match="one target for each row"):
        fit_network(np.ones(shape), np.ones(targets), DEFAULTS, [0])
