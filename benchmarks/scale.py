"""Large inputs and an old room, beside small and new ones."""

import http.client
import json
import time
import uuid

import numpy as np
import soundfile
import soxr

from benchmarks.common import RATE, busy_sound, cost
from floorwatch import fusion
from floorwatch.detect.detector import Detector
from floorwatch.detect.model import Model
from floorwatch.detect.room import RoomProfile
from floorwatch.home.messages import OpenAlarm, replayed_alarm
from floorwatch.store import history, lessons
from floorwatch.store.snippet import Snippet
from floorwatch.teach.profile import load_profile
from tests.support import sounds
from tests.support.parts import FLOORWATCH, Box, wait_for

LEARNED = lessons.MAX_SNIPPETS["normal"]


def run(corpus, folder):
    hour = busy_sound(corpus, 3600, seed=2)
    replay(hour, folder)
    soundfile.write(folder / "hour.wav", hour, RATE)
    sounds.write(folder / "fall.wav", sounds.scene(10, falls=[5], rate=RATE), RATE)
    for kind, file in (("fall", "fall.wav"), ("normal", "hour.wav")):
        spent = cost(*FLOORWATCH, "enroll", kind, folder / file, "--state-dir", folder / "state")
        print(f"enroll {kind} {file}: {spent.wall_s:.2f} s")
    print(f"replay --rank hour.wav: {cost(*FLOORWATCH, 'replay', '--rank', folder / 'hour.wav').wall_s:.2f} s")
    for age in ("new", "old"):
        room(hour, folder / age, old=age == "old")
    scores = np.random.default_rng(0).normal(size=(10_400, 4))
    seconds = timed(lambda: fusion.clarity(scores[400:], scores[:200] + 1, scores[200:400], alpha=3), 1)
    print(f"clarity of 10,000 instances against 400 references: {seconds:.1f} s")


def replay(hour, folder):
    narrow = soxr.resample(hour, RATE, 16000)
    for hours in (1, 24):
        with soundfile.SoundFile(folder / "long.wav", "w", 16000, 1) as file:
            for _ in range(hours):
                file.write(narrow)
        print(f"replay of {hours} h at 16 kHz: {cost(*FLOORWATCH, 'replay', folder / 'long.wav')}")
    (folder / "long.wav").unlink()
    (folder / "many").mkdir()
    for count in (1000, 10_000):
        for index in range(count):
            soundfile.write(folder / f"many/{index}.wav", narrow[index % 1200 * 48000 :][:48000], 16000)
        print(f"replay of {count} files of 3 s: {cost(*FLOORWATCH, 'replay', folder / 'many')}")


def room(hour, folder, *, old):
    box, model = Box(folder), Model()
    store = lessons.Lessons(box.state)
    verdicts = list(Detector(load_profile(store, model, "bedroom"), RATE).run([hour]))
    snippets = [Snippet.of(verdict.event, model.front) for verdict in verdicts]
    if old:
        store.add(lessons.Lesson.new("bedroom", "normal", "benchmark"), (snippets * 20)[:LEARNED], model)
    days = 365 if old else 1
    with history.open_history(box.state).transaction(write=True) as db:
        for index in range(days * 30):  # in a day, one alarm and 29 near misses
            at, event_id = time.time() - (days - index / 30) * 86400, str(uuid.uuid4())
            if index % 30:
                history.add_near_miss(db, event_id, "bedroom", at, 0.45)
            else:
                history.save_alarm(db, alarm := OpenAlarm(**dict(replayed_alarm("flat12", "bedroom", at, 0.6))))
                history.amend(db, event_id := alarm.id, open=False, test=False)
            history.add_clip(db, event_id, snippets[0])
        history.prune(db, 7)

    # Only a sound that is not clearly a fall is compared with all that the room has learned.
    profile, fall = load_profile(store, model, "bedroom"), sounds.doubtful(RoomProfile(model))
    costs = {"doubtful alarm": timed(lambda: list(Detector(profile, 8000).run([fall])), 200)}
    costs["events"] = cost(*FLOORWATCH, "events", "--all", "--config", box.config, best_of=3).wall_s
    try:
        box.start()
        wait_for(lambda: "the page is at" in box.log)
        link = http.client.HTTPConnection("127.0.0.1", box.port)

        def get(path):
            link.request("GET", f"/api/{path}")
            response = link.getresponse()
            assert response.status == 200
            return response.read()

        time.sleep(2)
        event = json.loads(get("events"))["events"][0]["id"]
        for path in (
            "status",
            "events",
            "events?show=review",
            "outlook?room=bedroom",
            "lessons",
            f"events/{event}/spectrogram",
            f"events/{event}/sound",
        ):
            costs[f"/{path.split('/')[-1].removesuffix('?room=bedroom')}"] = timed(lambda path=path: get(path), 9)
    finally:
        box.kill()
    print("old room:" if old else "new room:", ", ".join(f"{name} {1000 * s:.2f} ms" for name, s in costs.items()))


def timed(work, times):
    seconds = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds))
