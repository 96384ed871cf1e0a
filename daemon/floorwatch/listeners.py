"""The rooms' listeners, as the home sees them: their verdicts and reports go in, and their lessons and habits stay."""

from typing import Any

from floorwatch import __version__
from floorwatch.audio.listener import RoomListener
from floorwatch.audio.own_sound import OwnSound
from floorwatch.audio.sensor_health import Habits
from floorwatch.config import Config
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.detect.verdict import Verdict
from floorwatch.home.clock import Moment
from floorwatch.home.commissioning import Calibration
from floorwatch.home.events import Event, Loaded
from floorwatch.home.memory import recall
from floorwatch.home.room import SensorReport
from floorwatch.notices import Finding
from floorwatch.outputs.hub import Hub, Output, now
from floorwatch.teach.teacher import Teacher

LOOK_S = 2.0  # for lessons that `floorwatch enroll` has changed


class Listeners(Output):
    def __init__(self, config: Config, model: Model, hub: Hub, teacher: Teacher) -> None:
        self._config, self._hub, self._teacher = config, hub, teacher
        self.rooms = {name: RoomListener(name, RoomProfile(model), self._on_verdict) for name in config.rooms}
        self.own_sound = OwnSound()
        for listener in self.rooms.values():
            listener.own_sound = self.own_sound
        self._inputs = {each.room: f"{each.label} {each.usb_port or ''} {each.channel}" for each in config.sensor}
        self._lost: dict[str, Finding] = {}  # by room: why it cannot use its lessons
        self._settings: dict[str, str] = {}  # by room, once its lessons have been read
        self._look_at = 0.0

    def start(self) -> None:
        self._teacher.start(self._config.rooms, lambda *news: self._hub.inbox.post(lambda: self._on_profile(*news)))

    def handle(self, event: Event) -> None:
        if isinstance(event, Loaded):
            renamed = renamed_rooms(event.memory, self._inputs)
            for name, listener in self.rooms.items():
                habits = listener.health.habits
                listener.health.habits = recall(event.memory, f"habits/{renamed.get(name, name)}", Habits, habits)
            self._teacher.run(lambda: self._follow_renaming(renamed))

    def tick(self, now: Moment) -> None:
        for name, listener in self.rooms.items():
            listener.tick(now.at)
            self._report(name)
        if now.at >= self._look_at:
            self._look_at = now.at + LOOK_S - 0.5  # ticks are a little over a second apart
            self._teacher.look()

    def memory(self) -> dict[str, Any]:
        habits = {f"habits/{name}": listener.health.habits.model_dump() for name, listener in self.rooms.items()}
        return habits | {"inputs": self._inputs}

    def _on_verdict(self, room: str, verdict: Verdict, impact_at: float) -> None:
        self._hub.tell(self._hub.home.hear(room, verdict, impact_at, now()))

    def _on_profile(self, room: str, profile: RoomProfile | Exception) -> None:
        if isinstance(profile, RoomProfile):
            self.rooms[room].profile = profile
            self._settings[room] = _settings(profile, self._config.alarms.decide)
            self._lost.pop(room, None)
        else:
            self._lost[room] = Finding(code="enrolment_damaged", message=f"its enrolments cannot be used ({profile})")
        self._report(room)

    def _report(self, name: str) -> None:
        listener, moment = self.rooms[name], now()
        profile, settings = listener.profile, self._settings.get(name, "")
        report = SensorReport(
            problems=listener.problems(moment.at),
            notices=listener.notices(moment.at),
            noise_db=listener.noise_db,
            calibration=Calibration(settings=settings, sensitivity=profile.sensitivity, enrolled=bool(profile.shots)),
            calibration_lost=self._lost.get(name),
        )
        self._hub.tell(self._hub.home.sensor_report(name, report, moment))

    def _follow_renaming(self, renamed: dict[str, str]) -> str:
        """On the teacher's thread. The checks stay behind, since the sensor may have moved to another room."""
        lessons, notices = self._teacher.lessons, self._hub.notices
        for new, old in renamed.items():
            if not lessons.all(new) and lessons.move(old, new):
                words = (
                    f"{new} has taken over the lessons of {old}; if the sensor has moved, remove them and enrol anew"
                )
                notices.report("room_renamed", words, 86400)
        if orphans := sorted({lesson.room for lesson in lessons.all()} - set(self.rooms)):
            words = f"no room uses the lessons of {', '.join(orphans)}; see `floorwatch enroll move`"
            notices.report("lessons_unused", words, 86400)
        return ""


def _settings(profile: RoomProfile, decide: str) -> str:
    """Differs whenever a sound's score or verdict may."""
    falls = sum(shot.lift + shot.reach for shot in profile.shots)
    ordinary = profile.normals.reaches.sum() if profile.normals else 0
    return f"{__version__} {profile.model.name} {decide} {profile.sensitivity:+d} {falls:.5f} {ordinary:.5f}"


def renamed_rooms(memory: dict[str, Any], inputs: dict[str, str]) -> dict[str, str]:
    """The old name of each new room that listens to the input of a room that has gone."""
    before = recall(memory, "inputs", dict[str, str], dict.fromkeys(recall(memory, "rooms", list[str], []), ""))
    gone = {source: room for room, source in before.items() if room not in inputs}
    new = [room for room in inputs if room not in before]
    if "" in gone:  # 0.1.0 kept no inputs, so only a single change is beyond doubt
        return {new[0]: gone[""]} if len(new) == 1 == len(before.keys() - inputs.keys()) else {}
    return {room: gone[inputs[room]] for room in new if inputs[room] in gone}
