import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader
from scipy.optimize import minimize
from scipy.stats import chi2, genextreme, kstest, norm

from monitor.ernn.selection import expectile_loss
from monitor.studies.baselines import linear_expectile, linear_quantile
from monitor.studies.simulation import run_simulation, simulate
from tests.support.project import run_cli

# SciPy's shape for the GEV has the opposite sign to the usual one.
LAWS = {"normal": norm, "gev": genextreme(1), "chi_square": chi2(1)}


@pytest.mark.parametrize("errors", LAWS)
@pytest.mark.parametrize(("truth", "link"), [("linear", np.positive), ("nonlinear", np.exp)])
def test_undoing_the_papers_equations_leaves_shocks_of_the_right_law(truth, link, errors):
    X, y = simulate(truth, errors, 5000, np.random.default_rng(0))
    assert np.array_equal(X[3:, :2], np.column_stack([y[2:-1], y[:-3]]))
    residuals = y - 0.1 * X[:, 0] + 0.2 * X[:, 1] - np.cos(5 * X[:, 2]) - 0.5 * link(X[:, 3])
    shocks, variance = [], 1.0
    for residual in residuals:
        shocks.append(residual / variance**0.5)
        variance = 0.1 + 0.2 * shocks[-1] ** 2 + 0.75 * variance
    assert kstest(shocks[200:], LAWS[errors].cdf).pvalue > 0.01


def test_the_linear_baselines_minimise_their_losses():
    X, y = simulate("nonlinear", "normal", 400, np.random.default_rng(1))
    fitted = linear_expectile(X, y, 0.1)
    general = minimize(lambda b: expectile_loss(y - b[0] - X @ b[1:], 0.1).sum(), np.zeros(5))
    assert [fitted.intercept, *fitted.slopes] == pytest.approx(general.x, abs=1e-4)
    below = y < linear_quantile(X, y, 0.1).evaluate(X)[0]
    assert below.sum() == pytest.approx(40, abs=5)


def test_threads_change_no_result():
    pd.testing.assert_frame_equal(run_simulation(1, 50, n_jobs=1), run_simulation(1, 50, n_jobs=2))


def test_the_command_writes_table_2_and_the_loss_on_fresh_rows(tmp_path):
    code, out, _ = run_cli("study", "simulation", "--out", tmp_path / "new", "--replications", 3)
    assert (code, out.strip()) == (0, str(tmp_path / "new" / "simulation.pdf"))
    assert len(pd.read_csv(tmp_path / "new" / "simulation_replications.csv")) == 2 * 3 * 3 * 5
    summary = pd.read_csv(tmp_path / "new" / "simulation_summary.csv", index_col="model")
    # Four full units have 25 parameters and an empty network 5; the log loss is a little negative.
    assert summary.loc["ernn", "aic"].between(45, 50).all()
    assert summary.loc["mlasso", "aic"].between(7, 10).all()
    losses = summary["mean_loss"]
    assert losses["mlasso"].to_numpy() == pytest.approx(losses["constant"].to_numpy(), rel=1e-3)
    assert losses["ernn"].mean() > losses["monitor"].mean()
    assert "lower AIC in 100%" in PdfReader(out.strip()).pages[0].extract_text()
