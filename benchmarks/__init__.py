"""Studies too long or too noisy for the tests. `python -m benchmarks --help` lists them."""
