"""A fitted model as a page to send, as tables, as plots, and as files for other tools.

Topics have the model's own numbers everywhere. Where a function takes `names`, a dict from topic
numbers to text, the other topics are named by their distinctive words.
"""

import lazy_loader

# Imported on first use, so that writing the page does not wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
