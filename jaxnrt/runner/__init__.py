"""One driver for every model and back end: run lengths, progress, Ctrl-C and checkpoints."""
