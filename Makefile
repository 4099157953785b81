# Each target sets up what it needs in .venv. Only Python 3.11+ and make are required.

PYTHON ?= python3
BIN := .venv/bin

.PHONY: chat test test-slow lint

# With the providers' packages, since a first chat offers their models.
chat: .venv/has-local,ollama,openai,anthropic
	@$(BIN)/context-agent $(ARGS)

# Tests start many processes, each of which would compile the package again.
test test-slow: export PYTHONDONTWRITEBYTECODE :=

# One process for each core. To debug in a single one: make test ARGS="-n 0"
test: .venv/has-test
	$(BIN)/pytest -n auto --dist worksteal $(ARGS)

# The tests that `make test` leaves out: with the real model, a built wheel and the real coding agents.
test-slow: .venv/has-dev .tools/coding-agents/installed
	$(BIN)/pytest -m "real_model or packaging or real_clients" $(ARGS)

# No install script runs, since a client may only ever start inside the tests' sandbox.
CODING_AGENTS := @anthropic-ai/claude-code@2.1.358 @openai/codex@0.177.3 @google/gemini-cli@0.72.0 opencode-ai@1.19.5
.tools/coding-agents/installed: Makefile
	@mkdir -p $(@D)
	@if ! command -v npm >/dev/null; then echo "Without npm, the real coding agents are not tested."; else \
	  npm install --prefix $(@D) --ignore-scripts --no-save --no-package-lock --no-audit --no-fund $(CODING_AGENTS) \
	  && touch $@; fi

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable ".[$*]"
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11+ is needed. Name one, as in: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
