PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: demo test

demo: $(VENV)/rdens.stamp
	$(BIN)/python vignettes/demo.py

test: $(VENV)/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/python -m pytest -q -n 2 --dist loadfile

$(VENV)/rdens.stamp: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/test.stamp: $(VENV)/rdens.stamp
	$(BIN)/python -m pip install -q -e '.[test]'
	touch $@
