PYTHON ?= python3
BIN := .venv/bin
BENCHMARKS := speed features scale reading reporting interaction_speed accuracy calibration screening

.PHONY: demo test lint bench

demo: .venv/.installed-run
	$(BIN)/costructure demo

test: .venv/.installed-dev
	$(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

bench: .venv/.installed-bench
	set -e; for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py; done

# One stamp for each set of extras, so that the demo does not wait for the test tools.
EXTRAS_run := [app]
EXTRAS_dev := [dev]
EXTRAS_bench := [bench]

.venv/.installed-%: pyproject.toml | $(BIN)/pip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".$(EXTRAS_$*)"
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv .venv
