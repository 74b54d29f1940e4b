"""Fit one receiver's network from several random starts."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from monitor.ernn import kernel
from monitor.ernn.network import Floats, Network, Singles
from monitor.ernn.simd import LANES
from monitor.errors import InputError
from monitor.settings.ernn import ErnnSettings

KNOBS = [1e-5, 4, 6, 4, 5]
INIT = [0.5, 0.5, 0.3]
STATS = np.zeros(3)


def fit_network(
    X: ArrayLike,
    y: ArrayLike,
    settings: ErnnSettings,
    entropy: Sequence[int],
    *,
    hidden: int | None = None,
    penalty: float | None = None,
    n_jobs: int = 1,
) -> Network:
    """The network for the `settings.tau` expectile of y (rows,) given X (rows, inputs).

    The random starts derive from `entropy` alone, and the result is the same to the last bit for
    any `n_jobs` and memory layout. `hidden` and `penalty` override the settings; with
    `selection = "aic"` those not given are searched over their grids.
    """
    inputs, target = (np.require(values, np.float64, ["C", "A", "W", "E"]) for values in (X, y))
    if inputs.ndim != 2 or target.shape != inputs.shape[:1] or not inputs.size:
        raise InputError(
            "a network needs at least one row and one input, and one target for each row, "
            f"not inputs of shape {inputs.shape} and targets of shape {target.shape}"
        )
    tiles, centre, scale = kernel.standardise(inputs, target)
    if not np.isfinite(scale).all():
        raise InputError("cannot fit a network to missing or infinite values: leave those rows out")

    by_aic = settings.selection == "aic"
    sizes = settings.hidden_grid if by_aic else (settings.hidden,)
    penalties = settings.penalty_grid if by_aic else (settings.penalty,)
    sizes = sizes if hidden is None else (hidden,)
    penalties = penalties if penalty is None else (penalty,)
    starts = random_starts(tiles, max(sizes), settings.seeds, entropy)

    def fit(size: int, price: float) -> Network:
        points, objectives = starts[:, : size + 1].copy(), np.empty(settings.seeds)

        def descend(seeds: slice) -> None:
            kernel.descend(tiles, len(target), settings.tau, price, points[seeds], objectives[seeds], *KNOBS, STATS)

        if n_jobs == 1:
            descend(slice(None))
        else:
            with ThreadPoolExecutor(n_jobs) as pool:
                list(pool.map(descend, (slice(s, s + 1) for s in range(settings.seeds))))
        return points, objectives

    best = None
    for size, price in product(sizes, penalties):
        points, objectives = fit(size, float(price))
        scores = _aic(points, objectives, inputs.shape[1]) if by_aic else objectives
        kept = [int(scores.argmin())] if settings.combine == "best" else slice(None)
        score = scores[kept].mean()
        if best is None or score < best[0]:
            best = score, points[kept], objectives, price
    return _assemble(*best[1:], centre, scale)


def random_starts(tiles: Singles, hidden: int, seeds: int, entropy: Sequence[int]) -> Singles:
    inputs = tiles.shape[1] - 2
    draws = np.random.default_rng(list(entropy)).uniform(-1, 1, (hidden, seeds, inputs + 2))
    draws[..., :inputs] *= INIT[0] * np.sqrt(3 / inputs) * tiles[:, :inputs].any(axis=(0, 2))
    draws[..., inputs:] *= INIT[1:]
    starts = np.zeros((seeds, hidden + 1, -(-(inputs + 2) // LANES) * LANES), np.float32)
    starts[:, 1:, : inputs + 2] = draws.swapaxes(0, 1)
    return starts


def _aic(points: Singles, objectives: Floats, inputs: int) -> Floats:
    weights = np.count_nonzero(points[:, 1:, :inputs], axis=(1, 2))
    weights += np.count_nonzero(points[:, 1:, inputs + 1], axis=1)
    return np.log(np.maximum(objectives, 1e-300)) + 2 * (weights + points.shape[1])


def _assemble(points: Singles, objectives: Floats, penalty: float, centre: Floats, scale: Floats) -> Network:
    inputs = len(centre) - 1
    units = points[:, 1:][points[:, 1:, inputs + 1] != 0]
    return Network(
        centre=centre[:-1],
        scale=scale[:-1],
        input_weights=units[:, :inputs],
        biases=units[:, inputs],
        output_weights=units[:, inputs + 1],
        intercept=float(centre[-1] + scale[-1] * points[:, 0, 0].astype(np.float64).mean()),
        output_scale=float(scale[-1] / len(points)),
        hidden=points.shape[1] - 1,
        penalty=float(penalty),
        objectives=objectives,
    )
