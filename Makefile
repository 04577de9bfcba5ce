PYTHON ?= python3
BIN := .venv/bin

# The shell reads these from its environment, so that a path keeps its spaces and quotes.
override IMAGES := $(value IMAGES)
override CATALOGUE := $(value CATALOGUE)
export IMAGES CATALOGUE

.PHONY: install run test faults lint

install: .venv/installed

.venv/installed: pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "artpose needs Python 3.11 or later. Name one with PYTHON=python3.12.")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/python -m pip install --editable '.[dev]'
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

test: .venv/installed-dev
	$(BIN)/python -m pytest

faults: .venv/installed-dev
	$(BIN)/python -m pytest tests/faults -m ''

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
