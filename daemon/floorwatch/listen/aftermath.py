"""What is heard after a fall. It only ever adds to an alarm, and none of its answers means that the person is fine."""

from floorwatch.alarms.messages import Heard
from floorwatch.detect.hold import ONE_FALL_S

STILL_AFTER_S = 10.0
RANK: dict[Heard | None, int] = {None: 0, "still": 1, "sound": 2, "footsteps": 3}


def heard_after(
    impact_at: float, now: float, *, sound_at: float, walk_began_at: float, hearing_since: float
) -> Heard | None:
    """Given the latest sound and walk in the room. Only a room that has heard all along can be `still`."""
    settled_at = impact_at + ONE_FALL_S
    if walk_began_at > settled_at:
        return "footsteps"
    if sound_at > settled_at:
        return "sound"
    return "still" if hearing_since <= impact_at <= now - STILL_AFTER_S else None
