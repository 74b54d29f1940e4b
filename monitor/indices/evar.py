"""EVaR: the expectile of a series' next return, given its recent losses."""

import numpy as np
from numba import njit

from monitor.indices.closes import Floats, Positions
from monitor.indices.panel import Panel, running_average
from monitor.settings.ernn import ErnnSettings

LOSS_WEIGHT = 0.1


class Evar:
    """A linear expectile regression per series, refitted on every one of its trading days."""

    def __init__(self, panel: Panel, settings: ErnnSettings) -> None:
        self._settings = settings
        self._losses = running_average(np.maximum(-panel.returns, 0), LOSS_WEIGHT)
        self._pairs = []
        for column in range(len(panel.names)):
            rows = np.flatnonzero(panel.whole[:, column])
            rows = rows[~np.isnan(self._losses[rows - 1, column])]
            self._pairs.append((rows, self._losses[rows - 1, column], panel.returns[rows, column]))

    def at(self, rows: Positions, columns: Positions) -> Floats:
        """EVaR in percent at the end of each row, shape (rows, columns)."""
        values = np.empty((len(rows), len(columns)))
        for at, column in enumerate(columns):
            known, losses, following = self._pairs[column]
            values[:, at] = _predict(
                losses,
                following,
                np.searchsorted(known, rows, side="right"),
                self._losses[rows, column],
                self._settings.evar_window,
                self._settings.tau,
            )
        return values


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})  # type: ignore[untyped-decorator]
def _predict(x: Floats, y: Floats, ends: Positions, at: Floats, window: int, tau: float) -> Floats:
    """Reweighted least squares on the window before each end, evaluated at `at`.

    Every day starts afresh, as a warm start would make a result depend on how days are batched.
    """
    predictions = np.empty(len(ends))
    for day, end in enumerate(ends):
        xs, ys = x[max(end - window, 0) : end], y[max(end - window, 0) : end]
        intercept = slope = 0.0
        for _ in range(100):
            sw = sx = sy = sxx = sxy = 0.0
            for i in range(len(xs)):
                weight = 1 - tau if ys[i] < intercept + slope * xs[i] else tau
                sw += weight
                sx += weight * xs[i]
                sy += weight * ys[i]
                sxx += weight * xs[i] * xs[i]
                sxy += weight * xs[i] * ys[i]
            spread = sxx - sx * sx / sw
            new_slope = (sxy - sx * sy / sw) / spread if spread > 1e-12 * sxx else 0.0
            new_intercept = (sy - new_slope * sx) / sw
            if new_slope == slope and new_intercept == intercept:
                break
            intercept, slope = new_intercept, new_slope
        predictions[day] = intercept + slope * at[day]
    return predictions
