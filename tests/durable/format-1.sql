-- A store in format 1, with one suspended run.
PRAGMA application_id = 1836019572;
PRAGMA user_version = 1;
PRAGMA foreign_keys = OFF;
BEGIN TRANSACTION;
CREATE TABLE answers (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step TEXT NOT NULL,
    request TEXT NOT NULL,
    model TEXT NOT NULL,
    is_shared INTEGER NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (run, step, request)
);
INSERT INTO "answers" VALUES(1,'first','5bd0dbbd27cbb9b11d9c11189dcba4da2a12c93ae2e6c56caf1bc708d0bceac8','openai/mock http://127.0.0.1:1/v1',1,'{"reply":{"text":"before","tool_calls":[],"opaque":null},"warnings":[]}');
CREATE TABLE blob_uses (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    blob TEXT NOT NULL,
    PRIMARY KEY (run, blob)
) WITHOUT ROWID;
INSERT INTO "blob_uses" VALUES(1,'5a32bf60d86707e3cf514194dfda556e025f5085b003ea79e560c26a930b9702');
INSERT INTO "blob_uses" VALUES(1,'cb8f2b9bd9ef73a9b91ac54bb7b1e8961f76b538980bde9126d87ff1e72d52dd');
INSERT INTO "blob_uses" VALUES(1,'d9b5920292a5861552695a8d4267e82fb9fc9e2b76252739b7198fe4eec7495b');
CREATE TABLE blobs (
    id TEXT PRIMARY KEY NOT NULL,
    bytes BLOB NOT NULL
);
INSERT INTO "blobs" VALUES('5a32bf60d86707e3cf514194dfda556e025f5085b003ea79e560c26a930b9702',CAST('{"path":"a.txt","old_path":null,"status":"added","hunks":[{"old_start":0,"new_start":1,"heading":"","lines":[{"kind":"added","old":null,"new":1,"text":"as reviewed","end":"lf"}]}],"additions":1,"deletions":0,"language":"text","generated":false,"binary":false,"unread":false,"old_mode":null,"new_mode":null}' AS BLOB));
INSERT INTO "blobs" VALUES('d9b5920292a5861552695a8d4267e82fb9fc9e2b76252739b7198fe4eec7495b',CAST('as reviewed
' AS BLOB));
INSERT INTO "blobs" VALUES('cb8f2b9bd9ef73a9b91ac54bb7b1e8961f76b538980bde9126d87ff1e72d52dd',CAST('{"id":"23a1bc85e3116ba12bf5e922ccbf686dd6aa00ab547019cea076147c06f98125","frozen":{"about":{"kind":"patch","title":"standard input","description":"","author":"","base":{"name":"","sha":null},"head":{"name":"","sha":null},"instructions":[],"pull":null,"checked_out":false},"files":[],"part":null,"recipe":{"id":"f0fc787a376093fe416e8ac29daf8e53aa5972f41f2d7bf680cce2fcd3e24fd3","root":"","old":{"commit":null,"edits":{}},"new":{"commit":null,"edits":{"a.txt":{"mode":33188,"blob":{"captured":"d9b5920292a5861552695a8d4267e82fb9fc9e2b76252739b7198fe4eec7495b"}}}},"is_whole":false,"scope":{"paths":[],"exclude":[]}},"blobs":{}},"files":["5a32bf60d86707e3cf514194dfda556e025f5085b003ea79e560c26a930b9702"],"captured":["d9b5920292a5861552695a8d4267e82fb9fc9e2b76252739b7198fe4eec7495b"]}' AS BLOB));
CREATE TABLE journal (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    step TEXT NOT NULL,
    inputs TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (run, step, inputs)
);
INSERT INTO "journal" VALUES(1,'change','2729d0b133d170ad6719d60afb2099adb082ccc77ee6e4fe633326da60b7f3a8','{"done":{"value":{"change":{"id":"23a1bc85e3116ba12bf5e922ccbf686dd6aa00ab547019cea076147c06f98125","whole":"cb8f2b9bd9ef73a9b91ac54bb7b1e8961f76b538980bde9126d87ff1e72d52dd","part":null}},"gaps":[],"ungrounded":0}}');
INSERT INTO "journal" VALUES(1,'parts','2717682d7eb0844009bb7a59099a11cc2e8af42bc5585d67fec174d89fbc2b7b','{"done":{"value":[{"change":{"id":"d40614913f0276c8074a50b751b64bc55235c0ac6e374f8e280513d560bc5925","whole":"cb8f2b9bd9ef73a9b91ac54bb7b1e8961f76b538980bde9126d87ff1e72d52dd","part":["5a32bf60d86707e3cf514194dfda556e025f5085b003ea79e560c26a930b9702"]}}],"gaps":[],"ungrounded":0}}');
INSERT INTO "journal" VALUES(1,'first','39371c5d2aeb39fb2767006d88eb7fa4347fb979de8c72813aceda44005ac7bf','{"done":{"value":"before","gaps":[],"ungrounded":0}}');
CREATE TABLE notes (
    run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    name TEXT NOT NULL,
    json TEXT NOT NULL,
    PRIMARY KEY (run, name)
);
INSERT INTO "notes" VALUES(1,'pins','{"sources":[{"name":"w.kdl","text":"workflow kept {\n    action change change.load target=\"-\"\n    action parts change.split change=$change\n    agent first change=$change { prompt \"First.\" }\n    confirm go ask=\"Go on?\"\n    agent second change=\"{{ parts[0] }}\" { prompt \"Second.\" }\n    print \"{{ first }} {{ second }}\"\n}\n","original":null}],"command":null,"args":{},"typed":[],"dir":"/project","models":{"tiers":[["openai/mock"],["openai/mock"],["openai/mock"]],"models":{},"providers":{"openai":{"kind":null,"url":"http://127.0.0.1:1/v1","key_env":null},"openai-responses":{"kind":null,"url":"http://127.0.0.1:1/v1","key_env":null}}},"jobs":null,"terms":{"fail_on":null,"limits":{"max_calls":null,"budget":null},"answers":{"yes":[],"deny":[],"values":[]},"no_cache":false},"can_ask":false}');
INSERT INTO "notes" VALUES(1,'spent','{"calls":1.0,"dollars":0.0}');
INSERT INTO "notes" VALUES(1,'tally','{"usage":{"calls":1,"cached_calls":0,"input_tokens":100,"cached_tokens":0,"output_tokens":10,"cost":null,"models":["openai/mock"]},"warnings":[]}');
INSERT INTO "notes" VALUES(1,'question','{"name":"go","step":"go","hash":"1203e97ed2516aa47e8d5a5913959d8bc3351260a294d43b9a7fbdcac32dc443","form":{"yes_or_no":{"yes":"Yes","no":"No"}}}');
INSERT INTO "notes" VALUES(1,'report','{"version":1,"run":"20261225-133846-c1dedf","workflow":"kept","status":"suspended","output":"","result":null,"findings":[],"verdict":null,"gaps":[],"ungrounded":0,"warnings":[],"usage":{"calls":1,"cached_calls":0,"input_tokens":100,"cached_tokens":0,"output_tokens":10,"cost":null,"models":["openai/mock"]},"error":null,"question":{"name":"go","step":"go","ask":"Go on?","kind":"yes-or-no","options":["Yes","No"],"preview":[],"hash":"1203e97ed2516aa47e8d5a5913959d8bc3351260a294d43b9a7fbdcac32dc443","resume":"moot resume 20261225-133846-c1dedf --approve go"}}');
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
INSERT INTO "runs" VALUES(1,'20261225-133846-c1dedf','kept','/project','2026-12-25T13:38:46Z','suspended',1798205926460);
CREATE INDEX shared_answers ON answers (request, model) WHERE is_shared;
CREATE INDEX blob_users ON blob_uses (blob);
CREATE TRIGGER unused_blobs AFTER DELETE ON blob_uses
WHEN NOT EXISTS (SELECT 1 FROM blob_uses WHERE blob = old.blob)
BEGIN
    DELETE FROM blobs WHERE id = old.blob;
END;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
