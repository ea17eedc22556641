PYTHON ?= python3
BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
export DENO_NO_UPDATE_CHECK := 1

MARKS ?= not images

.PHONY: help demo release check site test test-quick lint bench

help:
	@sed -n 's/^\([a-z-]*\):.*## \(.*\)/make \1	\2/p' Makefile | expand -t 18

demo: .venv/installed ## Grade a sample class and print the page to open
	$(BIN)/holdout demo $(LAB)

release: .venv/installed ## Update release/ and the gradebook from source/ and tests.py
	$(BIN)/holdout release $(LAB)

check: .venv/installed ## Test the labs, or one with LAB=name
	$(BIN)/holdout check $(LAB) $(ARGS)

site: .venv/installed-site ## Build the students' site in site/, or with LAB="one two" only those labs
	$(BIN)/python staff/site/build.py $(LAB)

# In the files' own order, which starts the slowest, the labs, first.
test: .venv/installed-dev ## Test the grader and the labs; MARKS= adds containers and gVisor
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile --no-loadscope-reorder \
		-m "$(MARKS)" $(ARGS)

test-quick: .venv/installed-dev ## The model, repair and the formats, in under a minute
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto -m quick $(ARGS)

lint: .venv/installed-dev ## Check the Python, its layers and the scripts
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	for system in win32 darwin; do $(BIN)/mypy --platform $$system --exclude "/runner/|/autograder" \
		--follow-imports silent --cache-dir .mypy_cache/$$system || exit; done
	$(BIN)/lint-imports
	$(BIN)/deno lint
	$(BIN)/deno fmt --check
	$(BIN)/deno check --quiet 'src/**/*.js'

bench: .venv/installed-dev ## Time the grader
	$(BIN)/python bench/run.py $(ARGS)

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Holdout needs Python 3.11 or later. Name one: make PYTHON=python3.12 $(MAKECMDGOALS)")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing nbgrader and the labs' libraries into .venv. This takes a minute or two, once."
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@-git config diff.notebook.textconv "python3 staff/notebook_text.py" 2>/dev/null
	@touch $@

.venv/installed-site: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[site]'
	@touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@-git config diff.notebook.textconv "python3 staff/notebook_text.py" 2>/dev/null
	@touch $@ .venv/installed
