"""The same objective in JAX: all seeds in one jitted batch, in single precision, under Adam."""

from functools import partial

import jax
import jax.numpy as jnp

DEAD = 0.01
"""Adam gives no exact zeros, so a unit with a smaller output weight counts as dead."""


@partial(jax.jit, static_argnums=7)
@partial(jax.vmap, in_axes=(0, *[None] * 7))
def objectives_reached(start, prices, design, y, tau, rate, steps, prune):
    """With `prune`, each start is tried again without its weakest unit, as in our trainer."""
    hidden = (len(start) - 1) // (len(design) + 1)

    def objective(theta):
        inner, outer = theta[: -hidden - 1].reshape(hidden, -1), theta[-hidden - 1 : -1]
        error = outer @ jnp.tanh(inner @ design) + theta[-1] - y
        return jnp.mean(jnp.where(error < 0, tau, 1 - tau) * error**2) + prices @ jnp.abs(theta)

    def step(count, state):
        theta, first, second = state
        gradient = jax.grad(objective)(theta)
        first, second = 0.9 * first + 0.1 * gradient, 0.99 * second + 0.01 * gradient**2
        size = rate * (1 + jnp.cos(jnp.pi * count / steps)) / 2 / (1 - 0.9 ** (count + 1))
        spread = jnp.sqrt(second / (1 - 0.99 ** (count + 1))) + 1e-8
        return theta - size * first / spread, first, second

    def adam(theta):
        return jax.lax.fori_loop(0, steps, step, (theta, 0 * theta, 0 * theta))[0]

    theta = adam(start)
    if not prune:
        return objective(theta)
    gains = jnp.abs(theta[-hidden - 1 : -1])
    units = gains > jnp.where(gains > DEAD, gains, jnp.inf).min()
    kept = jnp.concatenate([units.repeat(len(design)), units, jnp.ones(1)])
    return jnp.minimum(objective(theta), objective(adam(theta * kept)))
