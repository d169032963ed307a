"""JAX's trees and keys as the named arrays of a checkpoint, and tokens in the corpus's order."""

from typing import Any, TypeVar

import jax
import numpy as np
from jax import Array
from jax.typing import ArrayLike

from jaxnrt.chain.interface import Arrays
from jaxnrt.samplers.data import Data
from jaxnrt.samplers.placement import to_host
from jaxnrt.samplers.state import token_places

Tree = TypeVar("Tree")
# Stands for an array in a tree that only gives a structure.
LEAF: Any = 0


def as_arrays(tree: Any) -> Arrays:
    return {_name(path): to_host(leaf) for path, leaf in jax.tree.leaves_with_path(tree)}


def as_tree(arrays: Arrays, like: Tree) -> Tree:
    return jax.tree.map_with_path(lambda path, _: _as_leaf(arrays[_name(path)]), like)


def as_key(words: ArrayLike) -> Array:
    return jax.random.wrap_key_data(jax.numpy.asarray(words), impl="threefry2x32")


def laid_out(token_topics: list[np.ndarray], data: Data) -> np.ndarray:
    """From the corpus's order to the shape of `data.tokens`, with a first axis for the chain."""
    tables, places = np.zeros((len(token_topics), data.tokens.docs.size), "i4"), token_places(data)
    for table, topics in zip(tables, token_topics, strict=True):
        table[places] = topics
    return tables.reshape(-1, *data.tokens.docs.shape)


def _name(path: Any) -> str:
    return jax.tree_util.keystr(path, simple=True, separator="/")


def _as_leaf(array: np.ndarray) -> Any:
    """Python's numbers come back as Python's, so that the same programs are compiled."""
    return array.item() if array.ndim == 0 and array.dtype.itemsize > 4 else array
