import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from monitor import ExpectileNet


@parametrize_with_checks([ExpectileNet()])
def test_scikit_learns_estimator_checks(estimator, check):
    check(estimator)


@pytest.fixture
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 2)) * [100, 1], columns=["pence", "noise"])
    return X, 0.02 * X["pence"] + rng.normal(size=2000)


def test_predictions_are_the_expectile_and_gradients_are_in_the_callers_units(data):
    X, y = data
    model = ExpectileNet(penalty=0.001, n_seeds=3).fit(X, y)
    errors = y - model.predict(X)
    assert -errors[errors < 0].sum() / errors.abs().sum() == pytest.approx(0.1, abs=0.002)
    assert abs(model.gradient(X)[:, 1].mean()) < 0.05
    assert model.gradient(X)[:, 0].mean() == pytest.approx(0.02, rel=0.05)
    assert model.objectives_.shape == (3,)


def test_the_seed_matters_and_the_threads_do_not(data):
    def objectives(**options):
        return ExpectileNet(**options).fit(*data).objectives_.tolist()

    assert objectives() == objectives(n_jobs=2) == objectives(n_jobs=-1)
    assert objectives() != objectives(random_state=1)


@pytest.mark.parametrize(
    ("name", "value"), [("tau", 1), ("hidden", 0), ("penalty", -1), ("n_seeds", 0)]
)
def test_a_bad_parameter_is_named(data, name, value):
    with pytest.raises(ValueError, match=f"^{name}={value}"):
        ExpectileNet(**{name: value}).fit(*data)
