# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
# The build of JAX that `make accelerator` installs; 'jax[cuda12]' and 'jax[tpu]' are others.
JAX ?= $(if $(shell command -v nvidia-smi),jax[cuda13],jax)
WORKERS ?= 2

.PHONY: demo test test-long lint benchmark accelerator

demo: $(VENV)/.package
	$(VENV)/bin/jaxnrt demo

test: $(VENV)/.dev
	$(VENV)/bin/pytest --numprocesses=2 --dist=loadfile -m "not long"

test-long: $(VENV)/.dev
	$(VENV)/bin/pytest --numprocesses=2 --dist=loadfile -m long

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

benchmark: $(VENV)/.benchmark
	$(VENV)/bin/python -m benchmarks.sweep_speed

# The workers share the device, so none may claim most of its memory.
accelerator: $(VENV)/.accelerator
	XLA_PYTHON_CLIENT_PREALLOCATE=false $(VENV)/bin/pytest --numprocesses=$(WORKERS) \
		tests/kernels tests/samplers tests/models/test_exactness.py
	$(VENV)/bin/python -m benchmarks.accelerator

$(VENV)/.accelerator: $(VENV)/.dev
	$(VENV)/bin/pip install --quiet '$(JAX)'
	touch $@

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.package
	$(VENV)/bin/pip install --quiet --editable '.[$*]'
	touch $@
