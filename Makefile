PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/pip install --quiet --constraint constraints.txt --editable
CATALOGUES := $(wildcard worldream/locale/*/LC_MESSAGES/django.po)
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: run test test-postgresql test-installation test-sillytavern lint format messages screenshot
.PHONY: bench bench-history bench-gateway bench-import bench-scale bench-reading
.PHONY: bench-answers train

run: $(VENV)/.run
	$(BIN)/worldream serve $(ARGS)

# With bytecode kept, the commands that tests start need not compile the project each time.
test test-postgresql test-installation: export PYTHONDONTWRITEBYTECODE :=
test: $(VENV)/.dev
	$(PYTEST) $(ARGS)

TEST_POSTGRESQL ?= postgres:///postgres
test-postgresql: $(VENV)/.dev
	TEST_DATABASE_URL='$(TEST_POSTGRESQL)' $(PYTEST) $(ARGS)

test-installation: $(VENV)/.dev
	$(BIN)/pytest -m installation tests/test_installation.py

# It takes Node.js 20 or newer, and Chromium.
SILLYTAVERN ?= $(VENV)/sillytavern/node_modules/sillytavern
test-sillytavern: $(VENV)/.dev $(SILLYTAVERN)
	SILLYTAVERN=$(SILLYTAVERN) $(BIN)/pytest -m sillytavern tests/sillytavern $(ARGS)

$(VENV)/sillytavern/node_modules/sillytavern:
	npm install --prefix $(VENV)/sillytavern --no-audit --no-fund --ignore-scripts sillytavern@1.19.0

# The checks load the settings, which must not touch anyone's real data folder.
lint messages: export WORLDREAM_DATA_DIR := $(CURDIR)/.scratch
lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python manage.py makemigrations --check --dry-run
	$(BIN)/python manage.py spectacular --validate --fail-on-warn --file .scratch/openapi.yaml

format: $(VENV)/.dev
	$(BIN)/ruff check --fix-only .
	$(BIN)/ruff format .

# It takes GNU gettext. Run it again once the new messages are translated.
messages: $(VENV)/.dev
	$(BIN)/python manage.py makemessages --all --ignore tests --no-wrap --add-location file --no-obsolete
	sed -i.old '/^"POT-Creation-Date/d' $(CATALOGUES) && rm $(CATALOGUES:=.old)
	cd worldream && ../$(BIN)/django-admin compilemessages --verbosity 0

# It takes Chromium, on the PATH or named in CHROMIUM.
screenshot: $(VENV)/.dev
	$(BIN)/python -m benchmarks.screenshot docs/screenshot.png

# LOCOMO is a folder of conversations. mem0 takes micromamba, for its PostgreSQL with pgvector.
MEM0 ?= $(VENV)/mem0
bench: $(VENV)/.dev $(MEM0)/.ready
	$(BIN)/python -m benchmarks.recall $(LOCOMO) --mem0 $(MEM0)/bin/python $(ARGS)

bench-history: $(VENV)/.dev
	$(BIN)/python -m benchmarks.history $(LOCOMO) $(ARGS)

bench-gateway: $(VENV)/.dev
	$(BIN)/python -m benchmarks.gateway $(LOCOMO)

bench-import: $(VENV)/.dev
	$(BIN)/python -m benchmarks.imports $(LOCOMO) $(OTHELLO)

bench-scale: $(VENV)/.dev
	$(BIN)/python -m benchmarks.scale $(LOCOMO) $(ARGS)

bench-reading: $(VENV)/.dev
	$(BIN)/python -m benchmarks.reading $(CORPORA) $(ARGS)

bench-answers: $(VENV)/.dev
	$(BIN)/python -m benchmarks.model_answers $(CORPORA) $(ARGS)

# It installs PyTorch, which nothing else needs.
train: $(VENV)/.dev
	$(INSTALL) '.[train]'
	$(BIN)/python -m training $(ARGS)

$(MEM0)/.ready:
	micromamba create --yes --quiet --prefix $(abspath $(MEM0)) --channel conda-forge \
		python=3.11 pip postgresql pgvector spacy spacy-model-en_core_web_sm
	$(MEM0)/bin/pip install --quiet mem0ai==2.2.1 'psycopg[binary,pool]' fastembed \
		torch==2.13.0 sentence-transformers
	touch $@

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) .
	touch $@

$(VENV)/.dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(INSTALL) '.[dev]' --no-compile
	touch $@ $(VENV)/.run
