"""Corpora to try the models on.

Published files come from the folder that the environment variable JAXNRT_DATA names. Without
it they are downloaded once, checked against a checksum and kept in the user's cache.
"""

from jaxnrt.corpus.published import load_citeseer, load_cora

__all__ = ["load_citeseer", "load_cora"]
