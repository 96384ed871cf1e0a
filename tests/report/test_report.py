"""The report, from a home that lives through days in milliseconds and writes a real history."""

import csv
import io
import itertools
import time
from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from floorwatch.home import events
from floorwatch.home.clock import utc
from floorwatch.home.memory import Stored
from floorwatch.outputs import history as history_output
from floorwatch.outputs.protection_log import ProtectionLog
from floorwatch.report import figures, forms
from floorwatch.report.spans import Span, seconds_by_reason
from floorwatch.store import history, memory, protection
from tests.support.flat import DEAF, HEARING, Flat

DAY_S = 86400


class RecordedFlat(Flat):
    """Stands in for the writer's thread too. It began ten days ago."""

    def __init__(self, folder, **rules):
        self.database, self.writes = history.open_history(folder), []
        self.began = round(time.time()) - 10 * DAY_S
        super().__init__(**rules)

    def start(self, stored=None, retained=()):
        if not self.events:
            self.wall = self.began
        self.log = ProtectionLog(self.rules.rooms, self, self.now)
        super().start(stored, retained)

    def write(self, write, **_):
        self.writes.append(write)

    def told(self, caused):
        for event in caused:
            self.log.handle(event)
            if isinstance(event, events.AlarmChange):
                self.write(lambda db, event=event: history_output._record(event, db))
        self.log.flush()
        self.log.tick(self.now)
        return super().told(caused)

    def pass_(self, seconds):
        self.wait(seconds, step_s=seconds)

    def save(self):
        with self.database.transaction(write=True) as db:
            for write in self.writes:
                write(db)
            memory.remember(db, self.home.memory(self.now))
        self.writes = []

    def report(self, since_s=0, until_s=None, *, later_s=0, running=True, **options):
        self.save()
        now = self.wall + later_s
        until = now if until_s is None else self.began + until_s
        with self.database.transaction() as db:
            return figures.report(db, self.began + since_s, until, now=now, running=running, **options)


@pytest.fixture
def flat(tmp_path):
    return RecordedFlat(tmp_path)


def unprotected(report):
    return {reason: seconds for reason, seconds in report.unprotected_by_reason_s.items() if seconds}


def test_alarms_by_outcome_and_the_share_answered_in_time(tmp_path):
    flat = RecordedFlat(tmp_path, cancel_s=30)
    for seconds, command, fields in [(60, "take", {}), (61, "ack", {}), (181, "label", {"label": "false"})]:
        alarm = flat.fall()
        flat.pass_(seconds)
        flat.send(command, id=alarm, by="Anna", **fields)
        flat.pass_(900)
        flat.send("ack", id=alarm)
    flat.fall()
    flat.send("cancel")
    flat.send("test")
    flat.pass_(10)
    flat.fall()  # unanswered for 100 s: it has missed one target, and still has time for the other
    flat.pass_(100)
    report = flat.report()
    assert (report.alarms, report.tests) == (5, 1)
    assert report.outcomes == {"resolved": 2, "false_alarm": 1, "cancelled": 1, "lapsed": 0, "open": 1}
    assert dict(report.within_60_s) == {"count": 1, "of": 4, "share": 0.25}
    assert (report.within_180_s.count, report.within_180_s.of) == (2, 3)
    assert (report.median_answer_s, report.slowest_answer_s) == (61, 181)
    assert flat.report(1, 962).alarms == flat.report(room="bed").alarms - 4 == 1
    assert "2 of 3 (66.6%)" in "\n".join(forms.text(report, every_span=False))


def test_each_reason_is_counted_for_its_room_and_once_for_the_flat(flat):
    flat.pass_(1000)
    flat.sensor("bed", DEAF)
    flat.pass_(100)
    flat.send("pause", "hall", minutes=5)
    flat.pass_(50)
    flat.sensor("bed", HEARING)
    flat.pass_(250)
    flat.told(flat.home.broker_report(flat.now, reachable=False))
    flat.pass_(600)
    report = flat.report()
    assert unprotected(report.rooms["bed"]) == {"deaf": 150, "unreachable": 600}
    assert unprotected(report.rooms["hall"]) == {"paused": 300, "unreachable": 600}
    assert (report.unprotected_s, report.recorded_s, report.protected_share) == (1000, 2000, 0.5)
    assert report.spans[0].message == "bed cannot hear: the card has gone"
    assert unprotected(flat.report(1050, 1120)) == {"deaf": 70}  # spans are cut to the period


@pytest.mark.parametrize(("clean", "words"), [(True, "was stopped"), (False, "crashed or was killed")])
def test_the_box_being_off_counts_before_and_after_it_comes_back(flat, clean, words):
    flat.pass_(1000)
    if clean:
        flat.told(flat.home.stop(flat.now))
    assert unprotected(flat.report(later_s=30, running=False)) == {"off": 30}
    flat.restart(off_s=3600)
    flat.pass_(400)
    report = flat.report()
    assert (unprotected(report), report.recorded_s) == ({"off": 3600}, 5000)
    assert [(span.room, words in span.message) for span in report.spans] == [("bed", True), ("hall", True)]


def test_a_daemon_that_cannot_write_earns_no_protected_time(flat):
    flat.pass_(1000)
    assert not unprotected(flat.report(later_s=599))
    assert unprotected(flat.report(later_s=DAY_S)) == {"off": DAY_S}


@pytest.mark.parametrize("behind_s", [0, 1800, 5 * DAY_S])
def test_a_power_cut_counts_on_a_box_that_wakes_with_a_stale_clock(flat, behind_s):
    flat.pass_(1000)
    flat.restart(off_s=-behind_s)
    flat.pass_(20)
    flat.wall = flat.began + 1000 + 8 * 3600
    flat.pass_(1)
    flat.pass_(500)
    assert flat.report().unprotected_s == pytest.approx(8 * 3600, abs=21)


def test_a_disk_that_is_read_late_gives_the_same_record(flat):
    flat.pass_(1000)
    stored = flat.disk()
    flat.wall += 300
    flat.start()
    flat.pass_(20)
    flat.told(flat.home.restore_from_disk(stored, flat.now))
    assert unprotected(flat.report()) == {"off": 300}


def test_time_with_no_record_is_neither_protected_nor_unprotected(flat, tmp_path):
    flat.pass_(1000)
    flat.rules = Flat(rooms=("bed",)).rules
    flat.restart(off_s=0)
    flat.pass_(500)
    report = flat.report(-DAY_S)
    assert (report.recorded_s, report.rooms["hall"].recorded_s) == (1500, 1000)
    assert "Nothing was recorded for the other 1 d of the period." in forms.text(report, every_span=False)

    with flat.database.transaction() as db:
        backed_up = [tuple(row)[1:] for row in db.execute("SELECT * FROM protection")]
    flat.database.erase()  # a new card, a day later, and then the backup is restored
    flat.wall += DAY_S
    flat.start(Stored())
    flat.pass_(200)
    flat.save()
    flat.write(lambda db: db.executemany("INSERT INTO protection VALUES (NULL, ?, ?, ?, ?, ?)", backed_up))
    assert flat.report(room="bed").recorded_s == 1200


def test_the_record_begins_again_when_the_file_is_deleted(flat):
    flat.sensor("bed", DEAF)
    flat.pass_(100)
    flat.save()
    flat.database.erase()
    flat.told([events.Unsaved()])
    flat.pass_(50)
    assert unprotected(flat.report()) == {"deaf": 50}


def test_a_room_that_flaps_pushes_out_only_its_own_oldest_rows(flat, monkeypatch):
    monkeypatch.setattr(protection, "MAX_ROWS", 10)
    for report in itertools.islice(itertools.cycle([DEAF, HEARING]), 40):
        flat.sensor("bed", report)
        flat.pass_(10)
    rooms = flat.report().rooms
    assert (rooms["bed"].recorded_s, rooms["bed"].unprotected_s, rooms["hall"].recorded_s) == (100, 50, 400)


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 20), st.sampled_from(["deaf", "off"]))))
def test_overlapping_spans_count_each_second_once(drawn):
    spans = [Span(start, start + length, "bed", reason, "") for start, length, reason in drawn]
    covered = {second for span in spans for second in range(span.start, span.end)}
    assert sum(seconds_by_reason(spans).values()) == len(covered)


def test_text_json_and_csv_agree_and_a_name_stays_text(cli, tmp_path):
    flat = RecordedFlat(tmp_path, rooms=("bed", "=hall"))
    alarm = flat.fall()
    flat.pass_(42)
    flat.send("ack", id=alarm)
    flat.sensor("=hall", DEAF)
    flat.pass_(3700)
    flat.sensor("=hall", HEARING)
    flat.pass_(DAY_S)
    flat.save()
    period = ["report", "--state-dir", tmp_path, "--since", "2w", "--until", utc(flat.wall).isoformat()]
    text, (whole,) = cli(*period).stdout, cli(*period, "--json").rows
    assert "1 of 1 (100%)" in text and "Unprotected: 1 h 1 min (protected for 95.89% of 1 d 1 h)" in text
    assert (whole["unprotected_s"], whole["within_60_s"]["share"], whole["median_answer_s"]) == (3700, 1, 42)
    rows = list(csv.DictReader(io.StringIO(cli(*period, "--csv").stdout)))
    assert [(row["room"], row["resolved"], row["deaf_s"]) for row in rows] == [
        ("", "1", "3700.0"),
        ("'=hall", "0", "3700.0"),
        ("bed", "1", "0.0"),
    ]
    (span,) = csv.DictReader(io.StringIO(cli(*period, "--csv", "--spans").stdout))
    assert (span["reason"], span["seconds"], span["message"][:6]) == ("deaf", "3700.0", "'=hall")
    assert cli("report", "--state-dir", tmp_path, "--json").rows[0]["unprotected_by_reason_s"]["off"] > 8 * DAY_S


def test_since_takes_a_date_or_a_time_ago_and_names_what_is_wrong(cli, flat, tmp_path):
    for _ in range(2):
        flat.pass_(4 * DAY_S)
        flat.fall()
    flat.save()
    day = datetime.fromtimestamp(time.time() - 4 * DAY_S).date()
    for since, count in [("3d", 1), ("72 h ago", 1), (day, 1), ("1w", 2), ("1999-01-01T00:00Z", 2), ("9999999w", 2)]:
        assert len(cli("events", "--state-dir", tmp_path, "--since", since, "--json").rows) == count
    for wrong, words in [
        (["--since", "last tuesday"], "write 2027-01-31"),
        (["--since", "2999-01-01"], "the period is empty"),
        (["--room", "attic"], "there are: bed, hall"),
        (["--state-dir", tmp_path / "nowhere"], "No such file"),
    ]:
        result = cli("report", "--state-dir", tmp_path, *wrong)
        assert result.exit_code and words in result.stderr


def test_an_empty_history_claims_nothing(cli, tmp_path):
    assert "nothing was recorded" in cli("report", "--state-dir", tmp_path).stdout
    (report,) = cli("report", "--state-dir", tmp_path, "--json").rows
    assert (report["protected_share"], report["within_60_s"]["share"]) == (None, None)
