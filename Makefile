# Each target sets up what it needs: in .venv, or in the active conda environment if that one
# was made from environment.yml.

PYTHON ?= python3
DATA ?=

ifneq ($(wildcard $(CONDA_PREFIX)/conda-meta/papermill-*),)
  ENV := $(CONDA_PREFIX)
else
  ENV := .venv
endif
BIN := $(ENV)/bin
# $(HAS)-extra marks that this checkout is installed there with that extra.
HAS := $(ENV)/.seaclutter-$(firstword $(shell pwd | cksum))
DATA_OPTION := $(if $(DATA),--data "$(DATA)")
WITH_DATA := $(if $(DATA),SEACLUTTER_DATA="$$(cd "$(DATA)" && pwd || echo "$(DATA)")")
ONE_THREAD := OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 MKL_NUM_THREADS=1
# Most processors lack AVX-512, which would flatter the ratios.
NO_AVX512 := $(if $(filter x86_64,$(shell uname -m)),NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR")

.PHONY: help setup figures data lab book test lint test-browser studies bench

help: ## Show this list
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-13s %s\n", $$1, $$2 }' Makefile
	@echo "  Add DATA=folder if the whole recordings are not in data/."

setup: $(HAS)-lab ## Install the package, the command and JupyterLab

figures: $(HAS)-lab ## Rebuild the figures, tables and verdicts that are out of date
	$(BIN)/seaclutter figures $(DATA_OPTION)

data: $(HAS)-lab ## Download the whole recordings, for the studies
	$(BIN)/seaclutter data $(DATA_OPTION)

lab: $(HAS)-lab ## Open the notebooks in JupyterLab
	$(BIN)/jupyter lab

book: $(HAS)-book ## Build the site, into build/book
	$(BIN)/python docs/book/build.py

test: $(HAS)-test ## Run the unit tests, doctests and nbval
	$(WITH_DATA) $(ONE_THREAD) $(BIN)/python -m pytest -n auto --dist loadscope --no-loadscope-reorder \
		--nbval --nbval-current-env -m "not browser" lib toolkit tests notebooks

lint: $(HAS)-test ## Run ruff on all code and strict mypy on the source (written for the pinned versions)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-browser: $(HAS)-browser ## Drive the explorers and the book in headless Chromium
	$(BIN)/python -m pytest -m browser tests/browser

studies: $(HAS)-test ## Rerun the long accuracy studies that the docs quote
	@failed=0; for study in tests/studies/*.py; do echo "== $$study"; \
		$(WITH_DATA) $(ONE_THREAD) $(BIN)/python $$study || failed=1; done; exit $$failed

bench: $(HAS)-bench ## Time everything beside its peers, into docs/benchmark.md
	$(WITH_DATA) $(ONE_THREAD) $(NO_AVX512) $(BIN)/python tests/benchmarks/run.py $(ONLY)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(0 if sys.version_info >= (3, 11) else "Python 3.11 or later is needed: try make PYTHON=python3.11 ...")'
	$(PYTHON) -m venv $(ENV)

# Conda has already supplied the stack, in its own versions.
PINS := $(if $(filter .venv,$(ENV)),--constraint constraints.txt,--no-build-isolation)

$(HAS)-%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet $(PINS) --editable ".[$*]"
	@touch $@
