# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test test-long lint benchmark

demo: $(VENV)/.package
	$(VENV)/bin/jaxnrt demo

test: $(VENV)/.dev
	$(VENV)/bin/pytest --numprocesses=2 --dist=loadfile -m "not long"

test-long: $(VENV)/.dev
	$(VENV)/bin/pytest --numprocesses=2 -m long

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

benchmark: $(VENV)/.benchmark
	$(VENV)/bin/python -m benchmarks.sweep_speed

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.package
	$(VENV)/bin/pip install --quiet --editable '.[$*]'
	touch $@
