# Each target sets up what it needs in $(VENV).
PYTHON ?= python3
VENV ?= .venv
# The build of JAX that `make accelerator` installs: the one for NVIDIA's driver, or 'jax[tpu]'.
JAX ?= $$($(VENV)/bin/python -m jaxnrt.utils.nvidia)
RESULTS ?= accelerator-results.txt
COLAB_PYTHON ?= python3.13
WORKERS ?= 2

.PHONY: demo docs test test-long test-colab lint benchmark accelerator

docs test test-long test-colab: export JAX_PLATFORMS = cpu

demo: $(VENV)/.package
	$(VENV)/bin/jaxnrt demo

docs: $(VENV)/.package
	$(VENV)/bin/python docs/reference.py

test: $(VENV)/.dev
	$(VENV)/bin/pytest --numprocesses=2 --dist=loadfile -m "not long"

test-long: $(VENV)/.dev
	$(VENV)/bin/pytest --numprocesses=2 --dist=loadfile -m long

test-colab: $(VENV)/colab/.ready
	$(VENV)/colab/bin/pytest --numprocesses=2 tests/test_notebooks.py tests/models/test_contract.py \
		tests/test_compiled.py

lint: $(VENV)/.dev
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

benchmark: $(VENV)/.benchmark
	$(VENV)/bin/python -m benchmarks.sweep_speed

# Plugins of two builds clash, so the old one goes. The workers share the device, so none may
# claim most of its memory.
accelerator: SHELL = bash
accelerator: $(VENV)/.dev
	build="$(JAX)"; if [[ ! -f $(VENV)/.jax || $$(< $(VENV)/.jax) != "$$build" ]]; then \
		rm -f $(VENV)/.jax && \
		$(VENV)/bin/pip uninstall -qq --yes jax-cuda{12,13}-{plugin,pjrt} libtpu && \
		$(VENV)/bin/pip install --quiet "$$build" && echo "$$build" > $(VENV)/.jax; \
	fi
	set -o pipefail; { \
		$(VENV)/bin/python -m benchmarks.device && \
		XLA_PYTHON_CLIENT_PREALLOCATE=false $(VENV)/bin/pytest --accelerator --quiet --tb=line \
			--numprocesses=$(WORKERS) tests/samplers \
			tests/models/test_exactness.py tests/models/test_ctm.py && \
		$(VENV)/bin/python -u -m benchmarks.accelerator --require && \
		echo PASSED || { echo FAILED; false; }; \
	} 2>&1 | tee $(RESULTS)

# Installed over Colab's packages, as in a notebook, jaxnrt must leave them as they are.
$(VENV)/colab/.ready: pyproject.toml .ci/colab.txt
	$(COLAB_PYTHON) -m venv --clear $(@D)
	$(@D)/bin/pip install --quiet --no-compile --requirement .ci/colab.txt
	$(@D)/bin/pip install --quiet --no-compile --editable . ipykernel nbclient pytest pytest-xdist \
		nvidia-cuda-nvcc nvidia-nvvm
	$(@D)/bin/pip freeze > $(@D)/installed.txt
	! grep -v '^#' .ci/colab.txt | grep -vxFf $(@D)/installed.txt
	touch $@

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable .
	touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.package
	$(VENV)/bin/pip install --quiet --editable '.[$*]'
	touch $@
