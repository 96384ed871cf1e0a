"""What each command does to the home. To add one, give it a class in commands.py and a case here."""

from typing import TYPE_CHECKING

from floorwatch.home import answers, commands
from floorwatch.home.commands import Refusal
from floorwatch.home.events import Delegated
from floorwatch.home.messages import OpenAlarm
from floorwatch.home.orders import Order, check_obeyable
from floorwatch.home.room import Room
from floorwatch.home.setup_commands import Listen
from floorwatch.ids import new_id

if TYPE_CHECKING:
    from floorwatch.home.home import Home

SAME_CALL_S = 60.0  # a help button that is pressed again within this time repeats one call


def obey(home: "Home", order: Order) -> str | Delegated:
    """The words for the sender, or the work that is left for an output. Raises Refusal, having changed nothing."""
    check_obeyable(order)
    if not (room := home.rooms.get(order.room)):
        raise Refusal(f"no room is called {order.room!r}; there are: {', '.join(home.rooms)}")
    alarms, now = home.alarms, home.journal.now.at
    match command := order.command:
        case commands.Take():
            return _noting_tests(home, order, command.id, answers.take(alarms, order, command))
        case commands.Ack():
            return _noting_tests(home, order, command.id, answers.ack(alarms, order, command))
        case commands.AckAll():
            return answers.ack_all(alarms, order, command)
        case commands.Reopen():
            return answers.reopen(alarms, order, command, now)
        case commands.AddNote():
            return answers.add_note(alarms, order, command)
        case commands.Label():
            if not (entry := answers.named(alarms, order, command.id)):
                return Delegated(order, None, "")  # a near miss, or an alarm that only the history remembers
            return Delegated(order, entry.alarm.id, answers.label(alarms, entry, order, command, now))
        case commands.Cancel():
            return answers.cancel(alarms, order, command, now)
        case commands.Help():
            return _help(home, order)
        case commands.Test():
            alarm = _pressed(home, order).model_copy(update={"cause": "test", "test": True, "why_test": "requested"})
            alarms.raise_(alarm, now, order.by, loud=command.loud)
            return f"Test alarm {alarm.id} is open in {room.name}."
        case commands.Pause():
            room.windows.open("pause", command.minutes * 60, order.by)
            return f"For {command.minutes:g} minutes, falls in {room.name} go out as tests."
        case Listen():
            return _listen(room, order, command)
        case commands.Resume():
            room.windows.close(order.by, discard=command.discard)
            return f"Falls in {room.name} are real alarms again."
        case commands.Away():
            home.inactivity.set_away(command.on, order.by)
            return "Inactivity is not reported while away." if command.on else "Inactivity is reported again."
    return Delegated(order, None, "")


def _noting_tests(home: "Home", order: Order, start_of_id: str, words: str) -> str:
    if (entry := home.alarms.find(start_of_id)) and entry.alarm.test:
        home.rooms[order.room].commissioning.test_answered(order.by, order.via)
    return words


def _help(home: "Home", order: Order) -> str:
    alarms, now = home.alarms, home.journal.now.at
    alarms.end_waits()
    if not any(e.alarm.cause == "help" and now - e.impact_at < SAME_CALL_S for e in alarms.newest()):
        alarms.raise_(_pressed(home, order), now, order.by)
    return "Help is being called."


def _pressed(home: "Home", order: Order) -> OpenAlarm:
    """An alarm that a button raised, and no sound."""
    node, time = home.rules.node, home.journal.now.time
    return OpenAlarm(
        id=new_id(), incident=new_id(), node=node, room=order.room, time=time, score=1, test=False, cause="help"
    )


def _listen(room: Room, order: Order, command: Listen) -> str:
    if room.report.noise_db is None:
        raise Refusal(f"{room.name} gets no sound from its card: see `floorwatch status`")
    room.windows.open(command.kind, command.seconds, order.by, command.place)
    return f"Listening in {room.name} for {command.seconds:g} s; meanwhile, its falls go out as tests."
