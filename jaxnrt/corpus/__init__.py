"""Documents as word counts with links."""

import lazy_loader

# Imported on first use, so that showing a saved model's words does not wait for SciPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
