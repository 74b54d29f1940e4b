"""The same objective under SciPy's L-BFGS-B, with analytic gradients, in its two usual forms."""

import numpy as np
from scipy.optimize import Bounds, minimize

from monitor.ernn.network import Floats
from monitor.ernn.training import FREE_STEPS


def _smooth_part(theta: Floats, design: Floats, y: Floats, tau: float) -> tuple[float, Floats]:
    """Loss and gradient. `design` is (inputs + 1, rows); theta is V with b, then v, then c."""
    hidden = (len(theta) - 1) // (len(design) + 1)
    inner, outer = theta[: -hidden - 1].reshape(hidden, -1), theta[-hidden - 1 : -1]
    active = np.tanh(inner @ design)
    error = outer @ active + theta[-1] - y
    pull = np.where(error < 0, 2 * tau / len(y), 2 * (1 - tau) / len(y)) * error
    back = ((1 - active * active) * pull) @ design.T * outer[:, None]
    return pull @ error / 2, np.concatenate([back.ravel(), active @ pull, [pull.sum()]])


def free_steps(start: Floats, design: Floats, y: Floats, tau: float) -> Floats:
    """The steps without a penalty with which our trainer also begins."""
    options = {"maxiter": FREE_STEPS}
    found = minimize(_smooth_part, start, (design, y, tau), "L-BFGS-B", True, options=options)
    return found.x


def with_subgradient(
    start: Floats, prices: Floats, design: Floats, y: Floats, tau: float, tolerance: float
) -> float:
    """The objective reached with sign(w) as the derivative of |w|."""

    def objective(theta: Floats) -> tuple[float, Floats]:
        loss, gradient = _smooth_part(theta, design, y, tau)
        push = prices * np.sign(theta)
        return loss + push @ theta, gradient + push

    options = {"ftol": tolerance, "gtol": 0}
    return float(minimize(objective, start, jac=True, method="L-BFGS-B", options=options).fun)


def with_bounds(
    start: Floats, prices: Floats, design: Floats, y: Floats, tau: float, tolerance: float
) -> float:
    """The objective reached with each weight split in two parts that are not negative."""
    weights, size = np.flatnonzero(prices), len(start)
    all_prices = np.concatenate([prices, prices[weights]])

    def objective(parts: Floats) -> tuple[float, Floats]:
        theta = parts[:size].copy()
        theta[weights] -= parts[size:]
        loss, gradient = _smooth_part(theta, design, y, tau)
        return loss + all_prices @ parts, np.concatenate(
            [gradient, -gradient[weights]]
        ) + all_prices

    lower = np.where(all_prices > 0, 0, -np.inf)
    parts = np.maximum(np.concatenate([start, -start[weights]]), lower)
    options = {"ftol": tolerance, "gtol": 0}
    found = minimize(
        objective, parts, jac=True, method="L-BFGS-B", bounds=Bounds(lower), options=options
    )
    return float(found.fun)
