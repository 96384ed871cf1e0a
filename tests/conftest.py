import json
from shutil import which

import pytest
from click.testing import CliRunner
from hypothesis import settings

from floorwatch.cli import main
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.replay.files import profile_for
from tests.support import services
from tests.support.parts import Box, Broker, Card, Subscriber

settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def model():
    return Model()


@pytest.fixture(scope="session")
def profile(model):
    return RoomProfile(model)


@pytest.fixture
def cli():
    """Runs a command in this process. A traceback fails the test."""

    def run(*arguments):
        profile_for.cache_clear()
        result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
        result.rows = [json.loads(line) for line in result.stdout.splitlines() if "--json" in arguments]
        return result

    return run


@pytest.fixture
def broker(tmp_path):
    broker = Broker(tmp_path).start()
    yield broker
    broker.kill()


@pytest.fixture
def subscribe(broker, request):
    def subscribe(**options):
        subscriber = Subscriber(broker.port, **options)
        request.addfinalizer(subscriber.close)
        return subscriber

    return subscribe


@pytest.fixture
def ear(subscribe):
    return subscribe()


@pytest.fixture
def box(tmp_path, broker):
    """Configured, and not started."""
    box = Box(tmp_path, broker)
    yield box
    box.kill()
    assert not box.log_file.exists() or "Traceback" not in box.log, box.log


@pytest.fixture
def new_card(tmp_path, request):
    def new_card(*arguments):
        card = Card(tmp_path, *arguments)
        request.addfinalizer(card.close)
        return card

    return new_card


@pytest.fixture
def card(new_card):
    return new_card().start()


@pytest.fixture
def new_service(request):
    def new_service(kind=services.Service):
        service = kind()
        request.addfinalizer(service.close)
        return service

    return new_service


@pytest.fixture
def pushover(new_service):
    yield (service := new_service(services.Pushover))
    assert not service.breaches


@pytest.fixture
def ntfy(tmp_path):
    """Not started."""
    if not which("ntfy"):
        pytest.skip("needs the ntfy server")
    yield (server := services.Ntfy(tmp_path))
    server.kill()
