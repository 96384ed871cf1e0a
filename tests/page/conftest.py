import os

import pytest
from playwright.sync_api import sync_playwright

from tests.page import browser as browsers
from tests.page.flat import ServedFlat
from tests.support.parts import Card


@pytest.fixture(scope="package")
def browser(tmp_path_factory, request):
    environment = None
    if browsers.ENGINE == "firefox":  # which plays nothing without a sound card
        card = Card(tmp_path_factory.mktemp("firefox")).start(noise=False)
        request.addfinalizer(card.close)
        environment = os.environ | card.environment
    with sync_playwright() as playwright:
        yield (browser := browsers.launch(playwright, environment))
        browser.close()


@pytest.fixture
def new_flat(tmp_path, model, request, monkeypatch):
    monkeypatch.setattr("floorwatch.outputs.commissioning.LAST_VERDICT_S", 0)  # here, sound is judged at once

    def new_flat(model=model, **options):
        flat = ServedFlat(tmp_path / "state", model, **options)
        request.addfinalizer(flat.close)
        return flat

    return new_flat


@pytest.fixture
def flat(new_flat):
    return new_flat()


@pytest.fixture
def new_phone(browser):
    phones = []

    def new_phone(url, **options):
        phones.append(browsers.Phone(browser, url, **options))
        return phones[-1]

    yield new_phone
    for phone in phones:
        phone.context.close()
    assert not [error for phone in phones for error in phone.errors]


@pytest.fixture
def phone(flat, new_phone):
    return new_phone(flat.url)
