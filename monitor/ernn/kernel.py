"""The compiled trainer: expectile loss plus an L1 penalty, minimised by orthant-wise L-BFGS.

After Andrew & Gao (2007), "Scalable training of L1-regularized log-linear models". A weight that
would change sign stops at exactly zero, and a unit that no longer reaches the output is dropped.

Data are `tiles` of shape (tiles, inputs + 2, TILE): the standardised inputs, a column of ones, and
the standardised target. The rows that pad the last tile are all zero, so they add nothing to any sum.

Parameters are a matrix with rows padded to whole vectors. Row 0 starts with the intercept. Each
later row is a unit: its input weights, its bias and its output weight, in the order of the columns
of a tile.

All compiled functions are in this file, because numba renews its cache only when this file changes.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from monitor.ernn.network import Floats, Singles
from monitor.ernn.simd import (
    LANES,
    TILE,
    absolute,
    add_products,
    fill,
    fill_tile,
    if_negative,
    load,
    load_tile,
    maximum,
    minimum,
    muladd,
    store,
    total,
)

MEMORY = 6
MAX_STEPS = 300
MAX_BACKTRACKS = 12
FREE_STEPS = 4
TOLERANCE = 1e-5
PATIENCE = 5
REVIEW = 4

_inner = njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)
_entry = njit(error_model="numpy", no_cfunc_wrapper=True, nogil=True, cache=True)


@_entry
def standardise(X, y):
    """Tiles, and the mean and standard deviation of each input and then of the target."""
    rows, inputs = X.shape
    tiles = np.zeros(((rows + TILE - 1) // TILE, inputs + 2, TILE), np.float32)
    centre, scale = np.zeros(inputs + 1), np.zeros(inputs + 1)
    for column in range(inputs + 1):
        values = X[:, column] if column < inputs else y
        # Measured from the first row, a constant column has a spread of exactly zero.
        mean = 0.0
        for row in range(rows):
            mean += values[row] - values[0]
        mean = values[0] + mean / rows
        squares = 0.0
        for row in range(rows):
            squares += (values[row] - mean) * (values[row] - mean)
        spread = np.sqrt(squares / rows) if squares != 0 else 1.0
        centre[column], scale[column] = mean, spread
        place = column if column < inputs else inputs + 1
        for row in range(rows):
            tiles[row // TILE, place, row % TILE] = (values[row] - mean) * (1 / spread)
    for row in range(rows):
        tiles[row // TILE, inputs, row % TILE] = 1
    return tiles, centre, scale


@_inner
def _tanh(x):
    """A minimax rational function, within about 1e-6 of tanh everywhere."""
    x = minimum(maximum(x, -7.0), 7.0)
    u = x * x
    above = muladd(muladd(muladd(u, 4.02309291e-6, 2.29968027e-3), u, 0.123301134), u, 1.0)
    below = muladd(muladd(muladd(u, 1.44656563e-4, 2.11839756e-2), u, 0.456629228), u, 1.0)
    return x * above / below


@_inner
def _loss(tiles, rows, tau, point, units, links, review, activations, sums, gradient):
    width = point.shape[1]
    ones, last = tiles.shape[1] - 2, tiles.shape[1] - 1
    size = (units + 1) * width
    for at in range(0, size * LANES, LANES):
        store(sums, at, fill(0))
    loss = fill(0)
    for tile in range(tiles.shape[0]):
        base = tile * tiles.shape[1] * TILE
        one = load_tile(tiles, base + ones * TILE)
        error = muladd(one, point[0, 0], 0.0 - load_tile(tiles, base + last * TILE))
        for unit in range(1, units + 1):
            signal = fill_tile(0)
            for link in range(links[unit, last]):
                column = links[unit, link]
                signal = muladd(load_tile(tiles, base + column * TILE), point[unit, column], signal)
            activation = _tanh(signal)
            store(activations, unit * TILE, activation)
            error = muladd(activation, point[unit, last], error)
        pull = error * if_negative(error, tau, 1 - tau)
        loss = add_products(loss, pull, error)
        store(sums, 0, add_products(load(sums, 0), pull, one))
        for unit in range(1, units + 1):
            activation = load_tile(activations, unit * TILE)
            at = (unit * width + last) * LANES
            store(sums, at, add_products(load(sums, at), pull, activation))
            back = pull * muladd(activation, activation, -1.0)
            for link in range(last if review else links[unit, last]):
                column = links[unit, link]
                at = (unit * width + column) * LANES
                values = load_tile(tiles, base + column * TILE)
                store(sums, at, add_products(load(sums, at), back, values))
    for at in range(0, size, LANES):
        store(gradient, at, fill(0))
    factor = np.float32(2 / rows)
    gradient[0, 0] = factor * total(load(sums, 0))
    for unit in range(1, units + 1):
        gradient[unit, last] = factor * total(load(sums, (unit * width + last) * LANES))
        for link in range(last if review else links[unit, last]):
            column = links[unit, link]
            summed = total(load(sums, (unit * width + column) * LANES))
            gradient[unit, column] = -factor * point[unit, last] * summed
    return total(loss) / rows


@_inner
def _list_links(point, trial, units, links):
    last = links.shape[1] - 1
    for unit in range(1, units + 1):
        used, unused = 0, last
        for column in range(last):
            if point[unit, column] != 0 or trial[unit, column] != 0 or column == last - 1:
                links[unit, used] = column
                used += 1
            else:
                unused -= 1
                links[unit, unused] = column
        links[unit, last] = used


@_inner
def _dot(a, a_start, b, size):
    sums = fill(0)
    for at in range(0, size, LANES):
        sums = muladd(load(a, a_start + at), load(b, at), sums)
    return total(sums)


@_inner
def _add(a, a_start, factor, b, size):
    for at in range(0, size, LANES):
        store(b, at, muladd(load(a, a_start + at), factor, load(b, at)))


@_entry
def descend(tiles, rows, tau, penalty, starts, objectives, TOLERANCE, FREE_STEPS, MEMORY, REVIEW, PATIENCE, stats):
    hidden, width = starts.shape[1] - 1, starts.shape[2]
    ones, last = tiles.shape[1] - 2, tiles.shape[1] - 1
    span = (hidden + 1) * width
    work = np.zeros((6 + 2 * MEMORY, hidden + 1, width), np.float32)
    trial, gradient, trial_gradient = work[0], work[1], work[2]
    steepest, direction, costs = work[3], work[4], work[5]
    moves, changes = work[6 : 6 + MEMORY], work[6 + MEMORY :]
    scratch = np.zeros((hidden + 1) * TILE, np.float32)
    sums = np.zeros(span * LANES, np.float32)
    links = np.zeros((hidden + 1, last + 1), np.int64)
    inverse, alphas, recent = np.zeros(MEMORY), np.zeros(MEMORY), np.zeros(PATIENCE)
    for seed in range(len(starts)):
        point = starts[seed]
        units, stored, newest, scaling, value = hidden, 0, 0, 1.0, 0.0
        fresh, review, last_review, quiet_from = True, True, False, FREE_STEPS
        for step in range(MAX_STEPS):
            size = (units + 1) * width
            if step == 0 or step == FREE_STEPS:
                for unit in range(1, hidden + 1):
                    for column in range(last + 1):
                        costs[unit, column] = penalty if step >= FREE_STEPS and column != ones else 0.0
                fresh = True
            if fresh:
                _list_links(point, point, units, links)
                value = _loss(tiles, rows, tau, point, units, links, True, scratch, sums, gradient)
                stats[0] += 1; stats[1] += units
                cost = fill(0)
                for at in range(0, size, LANES):
                    cost = muladd(absolute(load(point, at)), load(costs, at), cost)
                value += total(cost)
                fresh = False
            for at in range(0, size, LANES):
                here, slope, price = load(point, at), load(gradient, at), load(costs, at)
                at_zero = maximum(minimum(0.0 - slope, price), 0.0 - price)
                push = if_negative(here, 0.0 - price, if_negative(0.0 - here, price, at_zero))
                store(steepest, at, 0.0 - (slope + push))
                store(direction, at, 0.0 - (slope + push))
            for age in range(stored):
                slot = (newest - age + MEMORY) % MEMORY
                alphas[slot] = inverse[slot] * _dot(moves, slot * span, direction, size)
                _add(changes, slot * span, -alphas[slot], direction, size)
            for at in range(0, size, LANES):
                store(direction, at, load(direction, at) * scaling)
            for age in range(stored - 1, -1, -1):
                slot = (newest - age + MEMORY) % MEMORY
                beta = inverse[slot] * _dot(changes, slot * span, direction, size)
                _add(moves, slot * span, alphas[slot] - beta, direction, size)
            review = step % REVIEW == 0
            length, accepted, trial_value = 1.0, False, value
            for _ in range(MAX_BACKTRACKS):
                cost, promise = fill(0), fill(0)
                for at in range(0, size, LANES):
                    here, down, price = load(point, at), load(steepest, at), load(costs, at)
                    side = if_negative(0.0 - absolute(here), here, down)
                    there = muladd(load(direction, at), length, here)
                    there = if_negative(0.0 - absolute(side), there, 0.0)
                    there = if_negative(there * side * price, 0.0, there)
                    store(trial, at, there)
                    cost = muladd(absolute(there), price, cost)
                    promise = muladd(there - here, down, promise)
                promised = total(promise)
                if promised <= 0:
                    length *= 0.5
                    continue
                _list_links(point, trial, units, links)
                trial_value = total(cost) + _loss(tiles, rows, tau, trial, units, links, review, scratch, sums, trial_gradient)
                stats[0] += 1; stats[1] += units
                if trial_value <= value - 1e-4 * promised:
                    accepted = True
                    break
                if promised < 1e-7 * value:
                    break
                length *= max(0.1, 0.5 * promised / (trial_value - value + promised))
            stats[2] += 1
            if not accepted:
                if stored == 0 and step >= FREE_STEPS:
                    break
                stored, fresh = 0, True
                continue
            slot = (newest + 1) % MEMORY
            curve, norm = fill(0), fill(0)
            for at in range(0, size, LANES):
                move = load(trial, at) - load(point, at)
                change = if_negative(0.0 - absolute(move), load(trial_gradient, at) - load(gradient, at), 0.0)
                store(moves, slot * span + at, move)
                store(changes, slot * span + at, change)
                curve, norm = muladd(move, change, curve), muladd(change, change, norm)
                store(point, at, load(trial, at))
                store(gradient, at, load(trial_gradient, at))
            if total(curve) > 1e-14:
                newest, stored = slot, min(stored + 1, MEMORY)
                inverse[slot], scaling = 1 / total(curve), total(curve) / total(norm)
            else:
                stored, scaling = min(stored, MEMORY - 1), scaling * 2
            value = trial_value
            for unit in range(units, 0, -1):
                linked = False
                for column in range(ones):
                    linked |= point[unit, column] != 0
                if point[unit, last] == 0 or not linked:
                    point[0, 0] += point[unit, last] * np.tanh(point[unit, ones])
                    for column in range(width):
                        point[unit, column] = point[units, column]
                        point[units, column] = 0
                    units, stored, fresh = units - 1, 0, True
            slow = step >= quiet_from + PATIENCE and recent[step % PATIENCE] - value < TOLERANCE * value
            if slow and last_review and not fresh:
                break
            last_review = review
            recent[step % PATIENCE] = value
        objectives[seed] = value
