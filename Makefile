# Each target does all of its own set-up, without root. PYTHON must be 3.11 or newer.
PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH):$(CURDIR)/.tools/bin

.PHONY: run test lint bench compiled tools

# Offline, the installation says so and fails, and the server goes on with llvmlite alone.
run: .venv/installed compiled
	.venv/bin/corotriage serve --install-newest 3 $(ARGS)

test: tools
	.venv/bin/pytest --numprocesses=auto --dist=worksteal $(ARGS)

lint: .venv/installed-dev
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: tools
	.venv/bin/python -m benchmarks $(ARGS)

tools: .venv/installed-dev compiled
	.venv/bin/python -m tests.install_tools

# pip compiles what it installs, but not an editable project, and Python may be set never to write bytecode.
compiled: .venv/installed
	@.venv/bin/python -m compileall -q splitter triage

.venv/installed: pyproject.toml
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --editable .
	touch $@

.venv/installed-dev: .venv/installed
	.venv/bin/pip install --quiet --editable '.[dev]'
	touch $@
