"""Topic models for documents that link to each other, on JAX."""

import lazy_loader

# The names of __init__.pyi are imported on first use, so that `jaxnrt --help` is quick.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
