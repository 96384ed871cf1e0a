PYTHON ?= python3
HA_PYTHON ?= python3.14
HA_OLDEST_PYTHON ?= python3.12
CORPUS ?= ../shared/corpus
BIN := .venv/bin
RTSP_SERVER := gir1.2-gst-rtsp-server-1.0 gstreamer1.0-plugins-base gstreamer1.0-plugins-good python3-gi
TEST_PACKAGES := $(RTSP_SERVER) alsa-utils chromium espeak-ng ffmpeg git libasound2-plugins libatomic1 libportaudio2 \
	mosquitto openssl prometheus pulseaudio pulseaudio-utils systemd

.PHONY: demo test test-live test-delivery test-deploy test-offline lint soak test-ntfy test-firefox test-homeassistant test-packages training-packages model evaluate study bench lock arm-wheels docs/schema.json

demo: .venv/box
	$(BIN)/floorwatch demo

test: lint test-packages
	$(MAKE) --no-print-directory -j4 --output-sync test-live test-delivery test-deploy test-offline

# The live tests mostly wait, so the others run beside them, and yield to them.
DELIVERY := $(addprefix tests/e2e/test_,chaos.py contacts.py delivery.py desk.py events.py)

test-live:
	$(BIN)/pytest -q tests/e2e $(addprefix --ignore ,$(DELIVERY))

test-delivery:
	$(BIN)/pytest -q $(DELIVERY)

test-deploy:
	nice $(BIN)/pytest -q tests/deploy

test-offline:
	nice $(BIN)/pytest -q --ignore tests/e2e --ignore tests/deploy

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

soak: .venv/dev test-packages
	$(BIN)/pytest -q -s -m soak

test-ntfy: .venv/dev test-packages
	@command -v ntfy >/dev/null || { echo "This needs the ntfy server on PATH; conda-forge and ntfy.sh have it." >&2; exit 1; }
	$(BIN)/pytest -q -m ntfy

# The page's tests in a second engine. Later Playwrights send a command that Debian's Firefox does not know.
test-firefox: .venv/dev test-packages
	scripts/need-packages firefox-esr
	$(BIN)/pip install -q --upgrade --target build/playwright playwright==1.58.0
	PYTHONPATH=build/playwright PAGE_BROWSER=firefox $(BIN)/pytest -q tests/page

# On the current release, and on the oldest that is supported.
test-homeassistant: .venv/dev .venv-ha/ready .venv-ha-oldest/ready test-packages
	HA_PYTHON_BIN=$(CURDIR)/.venv-ha/bin/python $(BIN)/pytest -q -m homeassistant
	HA_PYTHON_BIN=$(CURDIR)/.venv-ha-oldest/bin/python $(BIN)/pytest -q -m homeassistant

model: .venv/dev training-packages
	$(BIN)/floorwatch-train train $(CORPUS) --out models/floorwatch_models/default

evaluate: .venv/dev training-packages
	$(BIN)/floorwatch-train evaluate $(CORPUS)
	$(BIN)/floorwatch-train evaluate $(CORPUS) --model models/floorwatch_models/default --set-aside --work runs/set-aside

study: .venv/dev training-packages
	$(BIN)/floorwatch-train search $(CORPUS) --trials 12 --pairs 8000
	$(BIN)/floorwatch-train study $(CORPUS)

bench: .venv/box test-packages
	$(BIN)/pip install -q auditok openwakeword==0.4.0 playwright pytest
	$(BIN)/python -m benchmarks $(CORPUS) $(PARTS)

# What a box installs, for every platform. It keeps the versions that still fit; UPGRADE=--upgrade takes the newest.
lock: | $(BIN)/pip
	$(BIN)/pip install -q uv
	echo 'hatchling>=1.27' | $(BIN)/uv pip compile -q pyproject.toml - --extra apprise --universal --python-version 3.11 \
		--generate-hashes --no-annotate --custom-compile-command 'make lock' $(UPGRADE) -o deploy/requirements.lock

# Fails unless everything that a box needs has a wheel for 64-bit Arm, under Debian 12's Python and Debian 13's.
arm-wheels: | $(BIN)/pip
	for python in 3.11 3.13; do $(BIN)/pip install -q --dry-run --ignore-installed --target build/arm --only-binary :all: \
		$(foreach glibc,2_34 2_28 2_27 2_26 2_17,--platform manylinux_$(glibc)_aarch64) --platform manylinux2014_aarch64 \
		--python-version $$python --require-hashes -r deploy/requirements.lock || exit; done

docs/schema.json: .venv/box
	$(BIN)/python -m floorwatch.home.schema > $@

test-packages:
	scripts/need-packages $(TEST_PACKAGES)

training-packages:
	scripts/need-packages espeak-ng

$(BIN)/pip:
	$(PYTHON) -c 'import ensurepip' 2>/dev/null || scripts/need-packages python3 python3-venv
	$(PYTHON) -m venv .venv

.venv-ha/ready:
	$(HA_PYTHON) -m venv .venv-ha
	.venv-ha/bin/pip install -q homeassistant paho-mqtt aiohasupervisor
	touch $@

.venv-ha-oldest/ready:
	$(HA_OLDEST_PYTHON) -m venv .venv-ha-oldest
	.venv-ha-oldest/bin/pip install -q homeassistant==2024.11.3 'paho-mqtt<2' 'josepy<2' 'pycares<4.9'
	touch $@

.venv/box: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt -e '.[train,test]'
	touch $@ .venv/box
