PYTHON ?= python3
BIN := .venv/bin
SITE := .venv/has-site
TOOLS := .venv/has-tools
PIP ?= $(BIN)/pip --disable-pip-version-check
INSTALL := $(PIP) install --quiet --only-binary :all: --no-binary evoweb \
	--constraint requirements.txt --editable
PYTEST := -m pytest --numprocesses auto --maxprocesses 6 --dist loadscope --no-loadscope-reorder
OBJECTION = $(shell $(PYTHON) -I evoweb/platforms.py 2> /dev/null \
	|| echo "$(PYTHON) is no Python 3. Name one, as in: make run PYTHON=python3.12")
COMPILE := $(BIN)/uv pip compile pyproject.toml --extra test --quiet

.PHONY: run link test coverage lint reference pins

# make run ARGS="--port 8080 --workers 8"
run: $(SITE)
	@exec $(BIN)/python manage.py up $(ARGS)

link: $(SITE)
	@$(BIN)/python manage.py link

test: $(TOOLS)
	$(BIN)/python $(PYTEST) $(ARGS)

# Lines that the tests run, in servers and workers too. Kernels are left out: see pyproject.toml.
coverage: $(TOOLS)
	$(BIN)/coverage erase
	$(BIN)/coverage run $(PYTEST) $(ARGS)
	$(BIN)/coverage combine --quiet
	$(BIN)/coverage report

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	EVOWEB_HOME=.mypy_cache/site $(BIN)/mypy

# After changing a key of the spec.
reference: $(SITE)
	$(BIN)/python -m docs.write_spec

# After changing the dependencies in pyproject.toml. Every pin must have a wheel everywhere.
pins: | $(BIN)/uv
	$(COMPILE) --universal --python-version 3.11 --fork-strategy fewest --no-annotate \
		--custom-compile-command "make pins" --output-file requirements.txt
	@for python in 3.11 3.12 3.13 3.14 3.15; do \
		for platform in x86_64-manylinux_2_28 aarch64-manylinux_2_28 aarch64-apple-darwin; do \
			MACOSX_DEPLOYMENT_TARGET=12.0 $(COMPILE) --constraint requirements.txt --only-binary :all: \
				--python-version $$python --python-platform $$platform > /dev/null \
				|| { echo "A wheel is missing for Python $$python on $$platform."; exit 1; }; \
		done; \
	done

$(BIN)/pip:
	$(if $(OBJECTION),$(error $(OBJECTION)))
	@$(PYTHON) -m venv .venv

$(BIN)/uv: | $(BIN)/pip
	$(BIN)/pip install --disable-pip-version-check --quiet uv

$(SITE): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing into .venv. The first time, this takes a minute or two." >&2
	@$(INSTALL) .
	@touch $@

$(TOOLS): pyproject.toml requirements.txt | $(BIN)/pip
	@echo "Installing the test tools into .venv." >&2
	@$(INSTALL) '.[test]'
	@touch $@ $(SITE)
