# Every target installs what it needs into .venv, at the versions in constraints.txt.
PYTHON ?= python3
data_dir ?= data
ARGS ?=

BIN := .venv/bin
comma := ,
PAPERS := dropelm_uci timing dropelm_faces oelm masks
EXPERIMENTS ?= $(PAPERS) fair delgado
SAMPLED := field delgado
CHECKED ?= $(filter-out timing,$(PAPERS)) $(SAMPLED)
FIELD_SAMPLE ?= suite:uci/glass,suite:uci/hepatitis,suite:uci/seeds
RUN := $(BIN)/elmbench
DATA := 'data_dir=$(data_dir)'

.PHONY: tables fair field test lint docs check reference bench

tables: .venv/.run  ## The tables of both papers, and one page that leads to them all
	$(RUN) -m experiment=$(subst $() ,$(comma),$(PAPERS)) $(DATA) $(ARGS)

fair: .venv/.run  ## The twelve models beside an SVM, kernel ELM, logistic regression and a forest
	$(RUN) experiment=fair $(DATA) $(ARGS)

field: .venv/.run  ## Refit the baselines that ship with the package. After an interruption it goes on
	$(BIN)/python scripts/reference.py field field_regression noise imbalanced $(ARGS)

test: .venv/.test
	ELMBENCH_OFFLINE=1 OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest -n auto --dist loadfile -m "not slow" $(ARGS)

lint: .venv/.test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

docs: .venv/.docs  ## The manual as a site, from build/docs/index.html
	$(BIN)/python -m sphinx -W -E -q -c docs . build/docs

check: .venv/.run  ## Recompute, and compare with results/. Of field and delgado, a few small datasets are recomputed
	$(if $(filter-out $(SAMPLED),$(CHECKED)),$(RUN) check $(addprefix results/,$(filter-out $(SAMPLED),$(CHECKED))) $(DATA) $(ARGS))
	$(if $(filter $(SAMPLED),$(CHECKED)),$(RUN) check $(addprefix results/,$(filter $(SAMPLED),$(CHECKED))) 'data=[$(FIELD_SAMPLE)]' $(filter-out dataset=% 'dataset=%,$(ARGS)))

reference: .venv/.run  ## Rewrite results/
	$(BIN)/python scripts/reference.py --data-dir '$(data_dir)' $(EXPERIMENTS)

bench: .venv/.bench
	$(BIN)/python scripts/bench_sweep.py --data-dir '$(data_dir)'
	$(BIN)/python scripts/bench_oelm.py --data-dir '$(data_dir)'
	$(BIN)/python scripts/bench_estimators.py
	$(BIN)/python scripts/bench_rvfl.py
	$(BIN)/python scripts/bench_shortcuts.py
	$(BIN)/python scripts/compare_defaults.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.run .venv/.test .venv/.docs .venv/.bench: .venv/.%: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.$(if $(filter-out run,$*),[$*])'
	touch $@
