"""Both databases' tables, as the steps from no file to today's format. A released step never changes."""

EVENTS_1 = """
CREATE TABLE IF NOT EXISTS events (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, room TEXT NOT NULL, time REAL NOT NULL,
    score REAL NOT NULL, test INTEGER NOT NULL, incident TEXT, open INTEGER NOT NULL, after TEXT,
    cleared_time REAL, cleared_by TEXT, label TEXT, note TEXT, nearest TEXT, clarity REAL, weights TEXT);
CREATE INDEX IF NOT EXISTS events_by_kind ON events (kind, number);
CREATE INDEX IF NOT EXISTS events_by_room ON events (room, time);
CREATE INDEX IF NOT EXISTS events_open ON events (open) WHERE open;
CREATE INDEX IF NOT EXISTS events_to_review ON events (clarity) WHERE label IS NULL AND NOT test;
CREATE TABLE IF NOT EXISTS clips (
    id TEXT PRIMARY KEY REFERENCES events (id) ON DELETE CASCADE, time REAL NOT NULL, kind TEXT NOT NULL,
    rate_hz INTEGER NOT NULL, impact_s REAL NOT NULL, level_db REAL NOT NULL, floor_db REAL NOT NULL,
    audio BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS actions (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, room TEXT NOT NULL, event TEXT, action TEXT NOT NULL, by TEXT);
CREATE INDEX IF NOT EXISTS actions_by_event ON actions (event);
CREATE TABLE IF NOT EXISTS memory (key TEXT PRIMARY KEY, value TEXT NOT NULL)
"""
EVENTS_2 = """
ALTER TABLE events ADD COLUMN cause TEXT NOT NULL DEFAULT 'fall';
ALTER TABLE events ADD COLUMN why_test TEXT;
ALTER TABLE events ADD COLUMN sure INTEGER NOT NULL DEFAULT 1;
ALTER TABLE events ADD COLUMN model TEXT;
ALTER TABLE events ADD COLUMN raised_time REAL;
ALTER TABLE events ADD COLUMN answered_time REAL;
ALTER TABLE events ADD COLUMN taken_time REAL;
ALTER TABLE events ADD COLUMN taken_by TEXT;
ALTER TABLE events ADD COLUMN outcome TEXT;
ALTER TABLE events ADD COLUMN reopened INTEGER NOT NULL DEFAULT 0;
ALTER TABLE events ADD COLUMN notes TEXT NOT NULL DEFAULT '[]';
UPDATE events SET raised_time = time WHERE kind = 'alarm';
UPDATE events SET cause = 'test', why_test = 'requested'
    WHERE id IN (SELECT event FROM actions WHERE action = 'test requested');
UPDATE events SET outcome = CASE
    WHEN id IN (SELECT event FROM actions WHERE action = 'test lapsed') THEN 'lapsed'
    WHEN id IN (SELECT event FROM actions WHERE action = 'cleared as a false alarm') THEN 'false_alarm'
    ELSE 'resolved' END WHERE kind = 'alarm' AND NOT open;
UPDATE events SET answered_time = cleared_time WHERE outcome != 'lapsed';
CREATE INDEX events_by_closing ON events (cleared_time) WHERE cleared_time IS NOT NULL;
CREATE TABLE protection (
    number INTEGER PRIMARY KEY, time REAL NOT NULL, room TEXT NOT NULL, reason TEXT, message TEXT NOT NULL,
    first INTEGER NOT NULL);
CREATE INDEX protection_by_room ON protection (room, time);
CREATE TABLE outbox (number INTEGER PRIMARY KEY, seq INTEGER NOT NULL, payload TEXT NOT NULL);
CREATE INDEX outbox_by_seq ON outbox (seq)
"""
EVENTS = (EVENTS_1, EVENTS_2)

LESSONS_1 = """
CREATE TABLE IF NOT EXISTS lessons (
    id TEXT PRIMARY KEY, room TEXT NOT NULL, kind TEXT NOT NULL, time REAL NOT NULL, origin TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS snippets (
    number INTEGER PRIMARY KEY, lesson TEXT NOT NULL REFERENCES lessons (id) ON DELETE CASCADE,
    rate_hz INTEGER NOT NULL, impact_s REAL NOT NULL, level_db REAL NOT NULL, floor_db REAL NOT NULL,
    audio BLOB NOT NULL);
CREATE INDEX IF NOT EXISTS snippets_by_lesson ON snippets (lesson);
CREATE TABLE IF NOT EXISTS embeddings (
    snippet INTEGER PRIMARY KEY REFERENCES snippets (number) ON DELETE CASCADE, encoder TEXT NOT NULL,
    embedding BLOB NOT NULL);
CREATE TABLE IF NOT EXISTS rooms (room TEXT PRIMARY KEY, sensitivity INTEGER NOT NULL)
"""
LESSONS_2 = """
ALTER TABLE lessons ADD COLUMN shelved INTEGER NOT NULL DEFAULT 0;
CREATE TABLE drops (
    room TEXT NOT NULL, place TEXT NOT NULL, rate_hz INTEGER NOT NULL, impact_s REAL NOT NULL, level_db REAL NOT NULL,
    floor_db REAL NOT NULL, audio BLOB NOT NULL, PRIMARY KEY (room, place))
"""
LESSONS = (LESSONS_1, LESSONS_2)
