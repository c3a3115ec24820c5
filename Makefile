PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: setup quick reference test test-browser test-slurm lint benchmark

setup: $(READY)

$(READY): pyproject.toml requirements.lock
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[dev]'
	touch $@

quick: $(READY)
	$(BIN)/snakemake results/figures/fig2.html --cores all --configfile workflow/presets/quick.yaml

reference: $(READY)
	$(BIN)/gvflab redraw reference

test: $(READY)
	$(BIN)/pytest --numprocesses auto --maxprocesses 4

# Needs Chromium on PATH, or named in CHROMIUM.
test-browser: $(READY)
	$(BIN)/pytest -m browser

# Needs a running Slurm, and submits jobs to it.
test-slurm: $(READY)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[slurm]'
	$(BIN)/pytest -m slurm

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	PATH="$(CURDIR)/$(BIN):$$PATH" snakefmt --check Snakefile workflow
	$(BIN)/lint-imports

benchmark: $(READY)
	$(BIN)/pip install --quiet --constraint requirements.lock --editable '.[peers]'
	$(BIN)/python benchmarks/run.py
	$(BIN)/python benchmarks/jobs.py
	OMP_NUM_THREADS=1 $(BIN)/python benchmarks/minatar_steps.py
	$(BIN)/python benchmarks/scale.py
