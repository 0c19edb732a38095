# Every target installs what it needs into .venv, at the versions in constraints.txt.
PYTHON ?= python3
data_dir ?= data
ARGS ?=

BIN := .venv/bin
comma := ,
PAPERS := dropelm_uci timing dropelm_faces oelm masks
EXPERIMENTS ?= $(PAPERS) fair
CHECKED ?= $(filter-out timing,$(PAPERS))
RUN := $(BIN)/elmbench
DATA := 'data_dir=$(data_dir)'

.PHONY: tables fair test lint check reference bench

tables: .venv/.run  ## The tables of both papers, and one page that leads to them all
	$(RUN) -m experiment=$(subst $() ,$(comma),$(PAPERS)) $(DATA) $(ARGS)

fair: .venv/.run  ## The twelve models beside an SVM, kernel ELM, logistic regression and a forest
	$(RUN) experiment=fair $(DATA) $(ARGS)

test: .venv/.test
	ELMBENCH_OFFLINE=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

check: .venv/.run  ## Recompute, and compare with results/
	$(RUN) check $(addprefix results/,$(CHECKED)) $(DATA) $(ARGS)

reference: .venv/.run  ## Rewrite results/
	$(BIN)/python scripts/reference.py --data-dir '$(data_dir)' $(EXPERIMENTS)

bench: .venv/.bench
	$(BIN)/python scripts/bench_sweep.py --data-dir '$(data_dir)'
	$(BIN)/python scripts/bench_oelm.py --data-dir '$(data_dir)'
	$(BIN)/python scripts/bench_estimators.py
	$(BIN)/python scripts/compare_with_svm.py --data-dir '$(data_dir)'

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run .venv/.test .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.$(if $(filter-out run,$*),[$*])'
	touch $@
