PYTHON ?= python3
CORPUS ?= ../shared/corpus
BIN := .venv/bin
TEST_PACKAGES := chromium git libasound2-plugins libportaudio2 mosquitto openssl pulseaudio pulseaudio-utils systemd

.PHONY: demo test lint soak test-packages

demo: .venv/box
	$(BIN)/floorwatch demo

test: lint test-packages
	$(BIN)/pytest -q

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

soak: .venv/dev test-packages
	$(BIN)/pytest -q -s -m soak

test-packages:
	scripts/need-packages $(TEST_PACKAGES)

$(BIN)/pip:
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need-packages python3 python3-venv
	$(PYTHON) -m venv .venv

.venv/box: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[train,test]'
	touch $@ .venv/box
