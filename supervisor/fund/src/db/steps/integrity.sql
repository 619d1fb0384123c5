-- How many synced transactions have changed the fund. `fund.head` holds the same number.
CREATE TABLE commits (count INTEGER NOT NULL);
INSERT INTO commits (count) VALUES (0);

-- For each table that is not journalled, the sum of its rows' hashes.
CREATE TABLE checksums (name TEXT PRIMARY KEY, sum INTEGER NOT NULL) WITHOUT ROWID;

-- Each public key that has signed the journal, by the entry that announced it.
CREATE TABLE signing_keys (seq INTEGER PRIMARY KEY, key TEXT NOT NULL);
