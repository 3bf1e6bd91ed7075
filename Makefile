PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo setup test check docs fresh-install minimums

demo: $(INSTALLED)
	$(BIN)/senselens explain "A huge [wave] hit the beach."

setup: $(INSTALLED)

test: $(INSTALLED)
	$(BIN)/pytest

check: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: $(INSTALLED)
	$(BIN)/python -m checks.api_reference

fresh-install: $(INSTALLED)
	$(BIN)/python checks/fresh_install.py

minimums: $(INSTALLED)
	$(BIN)/python checks/minimums.py

$(INSTALLED): pyproject.toml constraints.txt hatch_build.py
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
