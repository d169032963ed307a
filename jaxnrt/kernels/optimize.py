"""Small smooth fits."""

from collections.abc import Callable

import jax.numpy as jnp
import optax
from jax import Array, lax

MOST_STEPS = 200
SMALL_GRADIENT = 1e-4


def minimize(loss: Callable[[Array], Array], start: Array) -> Array:
    """L-BFGS. Scale `loss` to the order of 1, so that SMALL_GRADIENT is small."""
    solver = optax.lbfgs()
    value_and_grad = optax.value_and_grad_from_state(loss)
    Carry = tuple[Array, optax.OptState, Array]

    def improve(carry: Carry) -> Carry:
        point, state, _ = carry
        value, grad = value_and_grad(point, state=state)
        change, state = solver.update(grad, state, point, value=value, grad=grad, value_fn=loss)
        # In float32 the loss can stop falling before the gradient is small.
        is_better = optax.tree.get(state, "value") < value
        moved = lax.select(is_better, point + change, point)
        return moved, state, is_better & (abs(grad).max() > SMALL_GRADIENT)

    def unfinished(carry: Carry) -> Array:
        return carry[2] & (optax.tree.get(carry[1], "count") < MOST_STEPS)

    return lax.while_loop(unfinished, improve, (start, solver.init(start), jnp.array(True)))[0]
