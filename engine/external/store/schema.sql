-- Format 1, which docs/runs.md describes. It is released: a change is a new format, with a migration from this one.

CREATE TABLE runs (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    workflow TEXT NOT NULL,
    dir TEXT NOT NULL,
    started TEXT NOT NULL,
    state TEXT NOT NULL,
    -- Milliseconds since 1970.
    used INTEGER NOT NULL
);

CREATE TABLE notes (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (run, name)
);

CREATE TABLE journal (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step TEXT NOT NULL,
    inputs TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (run, step, inputs)
);

CREATE TABLE answers (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step TEXT NOT NULL,
    request TEXT NOT NULL,
    model TEXT NOT NULL,
    is_shared INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (run, step, request)
);
CREATE INDEX shared_answers ON answers (request, model) WHERE is_shared;

CREATE TABLE blobs (
    id TEXT PRIMARY KEY NOT NULL,
    bytes BLOB NOT NULL
);

CREATE TABLE blob_uses (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    blob TEXT NOT NULL,
    PRIMARY KEY (run, blob)
) WITHOUT ROWID;
CREATE INDEX blob_users ON blob_uses (blob);

CREATE TRIGGER unused_blobs AFTER DELETE ON blob_uses
WHEN NOT EXISTS (SELECT 1 FROM blob_uses WHERE blob = old.blob)
BEGIN
    DELETE FROM blobs WHERE id = old.blob;
END;
