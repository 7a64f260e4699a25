# Every target sets up .venv first, so a fresh clone needs only Python 3.11 or newer and make.
PYTHON ?= python3
# Numbers, names or paths, for reproduce, refresh and test-notebooks:
# make reproduce NOTEBOOKS="04 05" ARGS="-p seed 1"
NOTEBOOKS ?=
ARGS ?=
STUDIES ?=

BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# A user's own python3 kernel would otherwise win over the environment's.
export JUPYTER_PREFER_ENV_PATH := 1
# One store of compiled code, for the checkout and for the copies of it that the tests install.
export NUMBA_CACHE_DIR ?= $(CURDIR)/.venv/numba

.PHONY: reproduce setup lab refresh studies book bench test lint test-unit test-notebooks test-install test-browser
.NOTPARALLEL:

reproduce: setup
	$(BIN)/regret-dynamics run $(NOTEBOOKS) --out results $(ARGS)

setup: .venv/.installed

lab: setup
	$(BIN)/jupyter lab notebooks $(ARGS)

refresh: setup
	$(BIN)/python -m scripts.refresh $(NOTEBOOKS)

studies: setup
	$(BIN)/python -m scripts.studies $(STUDIES)

book: .venv/.installed-book
	rm -rf book
	$(BIN)/python -m scripts.book book

bench: .venv/.installed-bench
	@status=0; for script in benchmarks/bench_*.py; do \
		echo "== $$script"; $(BIN)/python $$script || status=1; \
	done; exit $$status

test: lint test-unit test-notebooks

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test-unit: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-notebooks: setup
	$(BIN)/pytest --nbval-lax --nbval-current-env --numprocesses 2 --dist loadscope --notebooks="$(NOTEBOOKS)"

test-install: setup
	$(BIN)/pytest tests/install

test-browser: .venv/.installed-book .venv/.installed-browser
	$(BIN)/pytest tests/browser

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing the project into .venv. The first time, this takes a minute or two."
	$(INSTALL) --editable ".[dask,test]"
	@touch $@

.venv/.installed-%: .venv/.installed
	$(INSTALL) --editable ".[$*]"
	@touch $@
