-- A dump of a store in format 1, with a purge still to do. Every release must read it: never edit it.
PRAGMA page_size = 4096;
PRAGMA auto_vacuum = 2;
PRAGMA application_id = 1886547809;
PRAGMA user_version = 1;
PRAGMA journal_mode = wal;
BEGIN TRANSACTION;
CREATE TABLE history (
  id INTEGER PRIMARY KEY,
  key BLOB NOT NULL,
  revision INTEGER NOT NULL,
  create_revision INTEGER NOT NULL,
  version INTEGER NOT NULL,
  lease INTEGER NOT NULL,
  value BLOB NOT NULL
) STRICT;
INSERT INTO "history" VALUES(1,X'2F61',2,2,1,0,X'6F6E65');
INSERT INTO "history" VALUES(2,X'2F61',3,2,2,0,X'74776F');
INSERT INTO "history" VALUES(3,X'2F676F6E65',4,4,1,0,X'');
INSERT INTO "history" VALUES(4,X'2F676F6E65',5,0,0,0,X'');
INSERT INTO "history" VALUES(5,X'2F61',6,2,3,0,X'7468726565');
INSERT INTO "history" VALUES(6,X'FF00',7,7,1,9223372036854775807,X'00FF');
CREATE TABLE lease_keys (lease INTEGER NOT NULL, key BLOB NOT NULL, PRIMARY KEY (lease, key)) STRICT, WITHOUT ROWID;
INSERT INTO "lease_keys" VALUES(9223372036854775807,X'FF00');
CREATE TABLE leases (id INTEGER PRIMARY KEY, ttl_seconds INTEGER NOT NULL, granted_index INTEGER NOT NULL) STRICT;
INSERT INTO "leases" VALUES(9223372036854775807,3600,6);
CREATE TABLE state (name TEXT PRIMARY KEY, value ANY NOT NULL) STRICT, WITHOUT ROWID;
INSERT INTO "state" VALUES('applied_index',8);
INSERT INTO "state" VALUES('compacted_revision',3);
INSERT INTO "state" VALUES('purged_revision',0);
INSERT INTO "state" VALUES('revision',7);
CREATE UNIQUE INDEX history_by_key ON history (key, revision DESC);
CREATE INDEX history_by_revision ON history (revision);
COMMIT;
