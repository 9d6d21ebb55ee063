PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
R_ENV := $(abspath .renv)
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(shell command -v $(name))))

.PHONY: demo test test-python test-r figures bench

demo: $(VENV)/rdens.stamp
	$(BIN)/python vignettes/demo.py

test: test-python test-r

test-python: $(VENV)/test.stamp
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	OPENBLAS_NUM_THREADS=1 $(BIN)/python -m pytest -q -n 2 --dist loadfile

ifeq ($(CONDA),)
test-r:
	@echo "The R tests were skipped: they need micromamba, mamba or conda to get R."
	@test -z "$$CI"
else
# Each direction runs in a process of its own, since reticulate cannot be loaded inside rpy2.
test-r: export PATH := $(R_ENV)/bin:$(PATH)
test-r: export RETICULATE_PYTHON := $(R_ENV)/bin/python
test-r: export RDENS_MEDDE_REFERENCES := $(abspath tests/data/medde)
test-r: export R_LIBS := $(abspath build/rdens.Rcheck)
test-r: $(R_ENV)/rdens.stamp
	rm -rf build/rdens* && mkdir -p build
	cd build && R CMD build ../R && R CMD check --no-manual rdens_*.tar.gz
	grep -q '^Status: OK' build/rdens.Rcheck/00check.log
	python -m pytest -q -o addopts= tests/test_rpy2.py
endif

figures: $(VENV)/rdens.stamp
	$(BIN)/python vignettes/figures.py

bench: $(VENV)/test.stamp
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/features.py
	OPENBLAS_NUM_THREADS=1 $(BIN)/python benchmarks/r_features.py

$(VENV)/rdens.stamp: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q -e .
	touch $@

$(VENV)/test.stamp: $(VENV)/rdens.stamp
	$(BIN)/python -m pip install -q -e '.[test]'
	touch $@

$(R_ENV)/rdens.stamp: environment.yml pyproject.toml
	rm -rf $(R_ENV)
	$(CONDA) env create -q -y -p $(R_ENV) -f environment.yml
	$(R_ENV)/bin/python -m pip install -q -e '.[r]' pytest hypothesis
	touch $@
