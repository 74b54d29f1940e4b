"""The same objective in JAX: all seeds in one jitted batch, in single precision, under Adam."""

from functools import partial

import jax
import jax.numpy as jnp


def _objective(theta, prices, design, y, tau):
    hidden = (len(theta) - 1) // (len(design) + 1)
    inner, outer = theta[: -hidden - 1].reshape(hidden, -1), theta[-hidden - 1 : -1]
    error = outer @ jnp.tanh(inner @ design) + theta[-1] - y
    return jnp.mean(jnp.where(error < 0, tau, 1 - tau) * error * error) + prices @ jnp.abs(theta)


@jax.jit
@partial(jax.vmap, in_axes=(0, None, None, None, None, None, None))
def objectives(start, prices, design, y, tau, rate, steps):
    """What each start reaches in `steps` steps, at a rate that falls to zero along a cosine."""

    def step(count, state):
        theta, first, second = state
        gradient = jax.grad(_objective)(theta, prices, design, y, tau)
        first, second = 0.9 * first + 0.1 * gradient, 0.99 * second + 0.01 * gradient**2
        size = rate * (1 + jnp.cos(jnp.pi * count / steps)) / 2 / (1 - 0.9 ** (count + 1))
        spread = jnp.sqrt(second / (1 - 0.99 ** (count + 1))) + 1e-8
        return theta - size * first / spread, first, second

    theta, _, _ = jax.lax.fori_loop(0, steps, step, (start, 0 * start, 0 * start))
    return _objective(theta, prices, design, y, tau)
