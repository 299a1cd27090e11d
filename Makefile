PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup figures lab test test-browser lint benchmarks

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --editable ".[opencv,test,lint]"
	touch $@

setup: .venv/installed
	$(BIN)/acontrario compile

figures: setup
	$(BIN)/acontrario reproduce

lab: setup
	$(BIN)/acontrario lab $(DIR)

test: setup
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# Needs Chromium, as `chromium` on PATH or at the path in CHROMIUM.
test-browser: setup
	$(BIN)/pytest -m browser tests

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

benchmarks: setup
	for name in agreement contours level_lines corners real_noise false_alarms surface commands; do \
		$(BIN)/python benchmarks/$$name.py || exit; \
	done
