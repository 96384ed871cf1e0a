"""All that the page and the command line may use of the running daemon. Every member is safe from any thread."""

from concurrent.futures import Future
from typing import Protocol

from floorwatch.config import Config
from floorwatch.detect.model import Model
from floorwatch.home.orders import Order
from floorwatch.notices import Notices
from floorwatch.outputs.commissioning import Commissioner
from floorwatch.outputs.gain import Gains
from floorwatch.outputs.metrics import Metrics
from floorwatch.store.lessons import Lessons
from floorwatch.store.writer import Writer
from floorwatch.web.status import Status, StatusChanges


class Box(Protocol):
    config: Config
    model: Model
    notices: Notices
    metrics: Metrics
    lessons: Lessons
    writer: Writer  # `writer.database` is the history
    changes: StatusChanges  # only its `wait`
    commissioner: Commissioner  # only its `proposal`
    gains: Gains  # only its `percent`

    def send(self, order: Order) -> Future[str]: ...
    def snapshot(self) -> Future[Status]: ...
