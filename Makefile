PYTHON ?= python3
BIN := .venv/bin

# The build of torch: cuda where there is an NVIDIA GPU, and else cpu, which is 4 GB smaller.
TORCH ?= $(if $(filter GPU,$(shell nvidia-smi --list-gpus 2>/dev/null)),cuda,cpu)
TORCH := $(TORCH)

# Processes that run tests side by side.
JOBS ?= 2

# With wheels only, no compiler is needed. pyvips publishes no wheel, and is pure Python.
WHEELS := --only-binary :all: --no-binary pyvips
PIP_INSTALL := $(BIN)/python -m pip install --constraint constraints.txt $(WHEELS)

PYTEST := $(BIN)/python -m pytest --numprocesses $(JOBS) --dist loadfile

# The shell reads these from its environment, so that a path keeps its spaces and quotes.
override IMAGES := $(value IMAGES)
override CATALOGUE := $(value CATALOGUE)
export IMAGES CATALOGUE

.PHONY: install dev run quick test faults lint docs constraints

install: .venv/installed

dev: .venv/installed-dev

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "artpose needs Python 3.11 to 3.14. Name one with PYTHON=python3.12.")'
	$(PYTHON) -m venv .venv

# The build is in the stamp's name, so that a .venv made without a GPU gets CUDA once there is one.
.venv/torch-$(TORCH): constraints.txt | $(BIN)/pip
	$(BIN)/python tools/install_torch.py $(TORCH)
	@touch $@

.venv/installed: pyproject.toml .venv/torch-$(TORCH)
	$(PIP_INSTALL) --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(PIP_INSTALL) --editable '.[dev]'
	@touch $@

.venv/installed-docs: .venv/installed
	$(PIP_INSTALL) --editable '.[docs]'
	@touch $@

# zsh and dash leave the tilde of IMAGES=~/paintings as it is.
run: .venv/installed
	@set -e; \
	untilde() { case "$$1" in "~" | "~/"*) printf %s "$$HOME$${1#?}" ;; *) printf %s "$$1" ;; esac; }; \
	if [ -z "$$IMAGES" ]; then \
		IMAGES=drawn-gallery; CATALOGUE=$$IMAGES/catalogue.csv; \
		$(BIN)/artpose gallery $$IMAGES >/dev/null; \
		echo "No IMAGES given: using a gallery that artpose drew itself, in $$IMAGES."; \
	fi; \
	exec $(BIN)/artpose run "$$(untilde "$$IMAGES")" $${CATALOGUE:+--catalogue "$$(untilde "$$CATALOGUE")"}

quick: dev
	$(PYTEST) -m 'not (accuracy or gpu_path or heavy or nets or servers or slow)'

test: dev
	$(PYTEST)

faults: dev
	$(BIN)/python -m pytest tests/faults -m ''

lint: dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry .

# A warning, such as one for a broken link, fails the build.
docs: .venv/installed-docs
	$(BIN)/python -m sphinx --conf-dir docs --fresh-env --fail-on-warning --quiet . site
	@echo "The manual is site/index.html."

# Keeps each pin that pyproject.toml still allows, except those named in UPGRADE. It does not depend on `dev`, which
# cannot be installed while the two files disagree.
constraints: | $(BIN)/pip
	$(PIP_INSTALL) --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 --fork-strategy fewest $(WHEELS) \
		$(UPGRADE:%=--upgrade-package %) --no-annotate --custom-compile-command 'make constraints' --quiet -o constraints.txt
