PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA user_version = 1;
BEGIN;
CREATE TABLE info (key TEXT, value);
CREATE TABLE objects (
    id INTEGER, name TEXT, type TEXT, size INTEGER, address TEXT,
    reads INTEGER, writes INTEGER, updates INTEGER, unseen INTEGER
);
CREATE TABLE frames (
    stack INTEGER,
    depth INTEGER, -- 0 is the innermost
    function TEXT, file TEXT, line INTEGER, module TEXT, offset TEXT, inlined INTEGER
);
CREATE TABLE events (
    seq INTEGER PRIMARY KEY, time_ns INTEGER, pid INTEGER, tid INTEGER, kind TEXT,
    stack INTEGER, -- in frames
    function TEXT, file TEXT, line INTEGER, -- the first frame in the user's code
    object TEXT, object_id INTEGER, via TEXT, offset INTEGER, size INTEGER, field TEXT,
    value TEXT, old TEXT, new TEXT, loaded TEXT, -- hex, in memory order
    old_value, new_value, -- typed, where the access covers one field; a read has its value in both
    atomic INTEGER, freed INTEGER,
    name TEXT, path TEXT,
    result, -- typed; here and in the two values, an integer from 2^63 up is TEXT, which keeps it exact
    duration_ns INTEGER,
    detail TEXT, -- JSON, with the keys of `ichnaea log --json`
    goroutine INTEGER -- only in a Go program
);
CREATE TABLE counts ( -- only filled by a trace recorded with --count
    stack INTEGER, function TEXT, file TEXT, line INTEGER,
    object TEXT, object_id INTEGER, via TEXT, reads INTEGER, writes INTEGER, updates INTEGER
);
