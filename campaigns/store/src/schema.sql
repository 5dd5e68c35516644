-- Format 1. Columns that hold JSON can gain keys without a new format.

CREATE TABLE runs (
    number   INTEGER PRIMARY KEY,
    setup    TEXT NOT NULL,   -- JSON
    started  INTEGER NOT NULL -- seconds since 1970
) STRICT;

-- What changes as a run goes on, apart from its long setup.
CREATE TABLE states (
    run      INTEGER PRIMARY KEY REFERENCES runs,
    seconds  REAL NOT NULL DEFAULT 0,    -- by the clock, over all the processes that worked on it
    finished INTEGER NOT NULL DEFAULT 0,
    sealed   INTEGER NOT NULL DEFAULT 0, -- it is never resumed
    schedule TEXT                        -- JSON: where planning has got to
) STRICT;

-- The units that are planned and not done. Recording one deletes it, so none counts twice.
CREATE TABLE units (
    run      INTEGER NOT NULL REFERENCES runs,
    position INTEGER NOT NULL,
    lane     INTEGER NOT NULL,
    unit     TEXT NOT NULL, -- JSON
    PRIMARY KEY (run, position, lane)
) STRICT, WITHOUT ROWID;

-- A run's tally is the sum of its epochs'.
CREATE TABLE epochs (
    run   INTEGER NOT NULL REFERENCES runs,
    epoch INTEGER NOT NULL,
    tally TEXT NOT NULL, -- JSON
    PRIMARY KEY (run, epoch)
) STRICT;

-- The tests that ended in a stretch of the run. Stretches lengthen as it goes on.
CREATE TABLE progress (
    run          INTEGER NOT NULL REFERENCES runs,
    milliseconds INTEGER NOT NULL,
    tests        INTEGER NOT NULL,
    PRIMARY KEY (run, milliseconds)
) STRICT, WITHOUT ROWID;

CREATE TABLE jobs (
    run      INTEGER NOT NULL REFERENCES runs,
    job      TEXT NOT NULL,
    variants INTEGER NOT NULL,
    tests    INTEGER NOT NULL,
    PRIMARY KEY (run, job)
) STRICT, WITHOUT ROWID;

-- Whether a target takes a job, once that is vetted. Both are indices into the setup.
CREATE TABLE admissions (
    run      INTEGER NOT NULL REFERENCES runs,
    job      INTEGER NOT NULL,
    target   INTEGER NOT NULL,
    admitted INTEGER NOT NULL,
    PRIMARY KEY (run, job, target)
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
    position    INTEGER NOT NULL,
    lane        INTEGER NOT NULL,
    epoch       INTEGER NOT NULL,
    job         TEXT NOT NULL,
    listed_as   TEXT NOT NULL,    -- the same, but one name for all generated jobs
    seed        INTEGER NOT NULL,
    target      TEXT NOT NULL,
    seconds     REAL NOT NULL,
    provisional INTEGER NOT NULL, -- its unit was interrupted, and resuming repeats it
    finding     TEXT,             -- its id
    known       TEXT,             -- JSON, if it was shrunk
    description TEXT,             -- JSON, if it was shrunk
    rank        INTEGER,          -- the lowest is the finding's best example
    rejection   TEXT,
    reason      TEXT,
    files       BLOB              -- a zip archive
) STRICT;

CREATE INDEX provisional_sightings ON sightings (run, position, lane) WHERE provisional;
CREATE INDEX examples ON sightings (run, position, target) WHERE known IS NOT NULL;
CREATE INDEX sightings_of_finding ON sightings (finding, run, rank);

-- What replaying each of the baseline's findings showed.
CREATE TABLE replays (
    run      INTEGER NOT NULL REFERENCES runs,
    finding  TEXT NOT NULL, -- its id in the baseline
    accepted TEXT NOT NULL, -- the baseline's stamp for it
    outcome  TEXT NOT NULL, -- JSON
    PRIMARY KEY (finding, run)
) STRICT, WITHOUT ROWID;

CREATE TABLE workers (
    run     INTEGER NOT NULL REFERENCES runs,
    name    TEXT NOT NULL,
    slots   INTEGER NOT NULL,
    targets TEXT NOT NULL, -- JSON
    tests   INTEGER NOT NULL,
    first   REAL NOT NULL, -- seconds into the run
    last    REAL NOT NULL,
    PRIMARY KEY (run, name)
) STRICT;
