-- Format 1. Columns that hold JSON can gain keys without a new format.

CREATE TABLE runs (
    number   INTEGER PRIMARY KEY,
    setup    TEXT NOT NULL,           -- JSON
    started  INTEGER NOT NULL,        -- seconds since 1970
    seconds  REAL NOT NULL DEFAULT 0, -- by the clock, over all the processes that worked on it
    finished INTEGER NOT NULL DEFAULT 0,
    tally    TEXT NOT NULL DEFAULT '{}'
) STRICT;

CREATE TABLE units (
    run      INTEGER NOT NULL REFERENCES runs,
    round    INTEGER NOT NULL,
    job      INTEGER NOT NULL, -- an index into the setup's jobs
    variants INTEGER NOT NULL, -- how many of the unit's seeds, from its first, are done
    tests    INTEGER NOT NULL,
    seconds  REAL NOT NULL,    -- into the run
    PRIMARY KEY (run, round, job)
) STRICT, WITHOUT ROWID;

CREATE TABLE skipped (
    run    INTEGER NOT NULL REFERENCES runs,
    job    TEXT NOT NULL,
    target TEXT NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (run, job, target)
) STRICT, WITHOUT ROWID;

-- A row for each test that did not pass: an occurrence of a finding, or a rejected variant.
CREATE TABLE sightings (
    run         INTEGER NOT NULL REFERENCES runs,
    round       INTEGER NOT NULL, -- -1 for the job's originals
    job         INTEGER NOT NULL,
    seed        INTEGER NOT NULL,
    target      TEXT NOT NULL,
    seconds     REAL NOT NULL,
    provisional INTEGER NOT NULL, -- its test was interrupted, and resuming repeats it
    finding     TEXT,             -- its id
    known       TEXT,             -- JSON, if it was shrunk
    description TEXT,             -- JSON, if it was shrunk
    rank        INTEGER,          -- the lowest is the finding's best example
    rejection   TEXT,
    reason      TEXT,
    files       BLOB              -- a zip archive
) STRICT;

CREATE INDEX sightings_of_unit ON sightings (run, round, job);
CREATE INDEX sightings_of_finding ON sightings (finding, run, rank);
