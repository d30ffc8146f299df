# Each target sets up what it needs in .venv. An active conda environment takes its place only if
# this checkout is installed there, as environment.yml does.

WINDOWS := $(filter Windows_NT,$(OS))
PYTHON ?= $(if $(WINDOWS),python,python3)
DATA ?=

CONDA := $(subst \,/,$(CONDA_PREFIX))
CONDA_PYTHON := $(CONDA)/$(if $(WINDOWS),python.exe,bin/python)
IS_OURS := import os, seaclutter; print(os.path.samefile(seaclutter.__path__[0], 'lib/seaclutter'))
ifeq ($(if $(CONDA),$(shell "$(CONDA_PYTHON)" -I -c "$(IS_OURS)" 2>/dev/null)),True)
  ENV := $(CONDA)
  PY := $(CONDA_PYTHON)
  # Conda has already supplied the stack, in its own versions.
  PINS := --no-build-isolation
else
  ENV := .venv
  PY := .venv/$(if $(WINDOWS),Scripts/python.exe,bin/python)
  PINS := --constraint constraints.txt
endif
# $(HAS)-extra marks that this checkout is installed there with that extra.
HAS := $(ENV)/.seaclutter-$(firstword $(shell pwd | cksum))
DATA_OPTION := $(if $(DATA),--data "$(DATA)")
WITH_DATA := $(if $(DATA),SEACLUTTER_DATA="$$(cd "$(DATA)" && pwd || echo "$(DATA)")")
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
# Most processors lack AVX-512, which would flatter the ratios.
NO_AVX512 := $(if $(filter x86_64,$(shell uname -m)),NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR")

.PHONY: help setup figures data lab book test lint test-browser studies bench pins

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile
	@echo "  Add DATA=folder if the whole recordings are not in data/."

setup: $(HAS)-lab ## Install the package, the command and JupyterLab

figures: $(HAS)-lab ## Rebuild the figures, tables and verdicts that are out of date
	$(PY) -m seaclutter figures $(DATA_OPTION)

data: $(HAS)-lab ## Download the whole recordings, for the studies
	$(PY) -m seaclutter data $(DATA_OPTION)

lab: $(HAS)-lab ## Open the notebooks in JupyterLab
	$(PY) -m jupyter lab

book: $(HAS)-book ## Build the site, into build/book
	$(PY) docs/book/build.py

test: $(HAS)-test ## Run the unit tests, doctests and nbval
	$(WITH_DATA) $(ONE_THREAD) $(PY) -m pytest -n auto --dist loadscope --no-loadscope-reorder \
		--nbval --nbval-current-env -m "not browser" lib toolkit tests notebooks

lint: $(HAS)-test ## Run ruff on all code and strict mypy on the source (written for the pinned versions)
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(PY) -m mypy

test-browser: $(HAS)-browser ## Drive the explorers and the book in headless Chromium
	$(PY) -m pytest -m browser tests/browser

studies: $(HAS)-test ## Rerun the long accuracy studies that the docs quote
	@failed=0; for study in tests/studies/*.py; do echo "== $$study"; \
		$(WITH_DATA) $(ONE_THREAD) $(PY) $$study || failed=1; done; exit $$failed

bench: $(HAS)-bench ## Time everything beside its peers, into docs/benchmark.md
	$(WITH_DATA) $(ONE_THREAD) $(NO_AVX512) $(PY) tests/benchmarks/run.py $(ONLY)

pins: $(HAS)-pins ## Check that constraints.txt resolves to wheels for every supported system
	$(PY) tests/pins.py

# A dependency, h5py, has no wheel for later versions.
SUPPORTED := (3, 11) <= sys.version_info[:2] <= (3, 14)
.venv/bin/python .venv/Scripts/python.exe:
	@$(PYTHON) -c 'import sys; sys.exit(0 if $(SUPPORTED) else "Python 3.11 to 3.14 is needed: try make PYTHON=python3.13 ...")'
	$(PYTHON) -m venv .venv

$(HAS)-%: pyproject.toml constraints.txt | $(PY)
	$(PY) -m pip install --quiet $(PINS) --editable ".[$*]"
	@touch $@
