-- Times are milliseconds since 1970, amounts are decimal text, and a `body` is JSON.
-- `as_of` is the asOf of the run that wrote a row, and decides which later runs may see it.
-- `scope` is a portfolio's id, or the name under which a host's book is kept apart from all of ours.

CREATE TABLE journal (seq INTEGER PRIMARY KEY, entry TEXT NOT NULL, hash TEXT NOT NULL);

CREATE TABLE instances (name TEXT PRIMARY KEY, id TEXT NOT NULL UNIQUE, body TEXT NOT NULL) WITHOUT ROWID;

-- `sealed` and `finished` are journal entries.
CREATE TABLE runs (id TEXT NOT NULL UNIQUE, instance TEXT NOT NULL, sealed, finished, body TEXT NOT NULL, invocation TEXT);
CREATE INDEX runs_of_instance ON runs (instance);
CREATE INDEX runs_unfinished ON runs (finished) WHERE finished IS NULL;

-- A replay's rows are not `shared` with other runs, and one with an `owner` is for that instance alone.
CREATE TABLE evidence (id TEXT PRIMARY KEY, scope TEXT, run TEXT, shared, owner TEXT, as_of, kind TEXT, symbol TEXT, body TEXT);
CREATE INDEX evidence_by_time ON evidence (scope, as_of);
CREATE TABLE contents (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);

-- `revision` grows with every change that could alter what an approver is shown.
CREATE TABLE portfolios (id TEXT PRIMARY KEY, revision NOT NULL, body TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE mandates (portfolio TEXT, version, at, body TEXT, PRIMARY KEY (portfolio, version)) WITHOUT ROWID;
CREATE TABLE snapshots (portfolio TEXT, at, seq, body TEXT, PRIMARY KEY (portfolio, at, seq));
CREATE TABLE fills (portfolio TEXT, at, seq, body TEXT, PRIMARY KEY (portfolio, at, seq));
CREATE TABLE assignments (portfolio TEXT, symbol TEXT, at, body TEXT);
CREATE INDEX assignments_by_symbol ON assignments (portfolio, symbol, at);

CREATE TABLE series (id INTEGER PRIMARY KEY, symbol TEXT NOT NULL, body TEXT NOT NULL);
CREATE INDEX series_by_symbol ON series (symbol);
CREATE TABLE bars (series, start, body TEXT, PRIMARY KEY (series, start)) WITHOUT ROWID;
CREATE TABLE actions (series, at, kind TEXT, amount TEXT, PRIMARY KEY (series, at, kind)) WITHOUT ROWID;
CREATE TABLE rates (base TEXT, quote TEXT, start, rate TEXT, PRIMARY KEY (base, quote, start)) WITHOUT ROWID;

-- `ordinal` counts an instance's judgements on one book, and `levels` is set where one replaced the price levels.
CREATE TABLE decisions (seq INTEGER PRIMARY KEY, instance TEXT, scope TEXT, ordinal, as_of, levels TEXT);
CREATE INDEX decisions_by_time ON decisions (instance, scope, as_of);
CREATE INDEX decisions_by_ordinal ON decisions (instance, scope, ordinal);
CREATE INDEX decisions_with_levels ON decisions (instance, scope, as_of) WHERE levels IS NOT NULL;

CREATE TABLE theses (scope TEXT, id TEXT, version, as_of, body TEXT, PRIMARY KEY (scope, id, version));

CREATE TABLE plans (id TEXT PRIMARY KEY, instance TEXT, decision TEXT, ended, fate TEXT, body TEXT);
CREATE INDEX plans_by_end ON plans (instance, ended);
CREATE INDEX plans_of_decision ON plans (decision);

-- One row for each instance that an event is for. `used` is the asOf of the judgement that answered it.
CREATE TABLE events (instance TEXT, id TEXT, at, wakes, used, body TEXT);
CREATE UNIQUE INDEX events_by_id ON events (id, instance);
CREATE INDEX events_by_use ON events (instance, used);

-- One row for all of a judgement's orders. `seq` is the judgement's journal entry, and `closed` when they stopped
-- being pending.
CREATE TABLE orders (id TEXT PRIMARY KEY, seq, portfolio TEXT, instance TEXT, as_of, lapses, closed, state TEXT, body TEXT);
CREATE INDEX orders_by_close ON orders (closed);

-- Memory and briefs. `shelf` says whose, and `only_for` names the run that a row is thrown away with.
CREATE TABLE notes (shelf TEXT, key TEXT, revision, as_of, author TEXT, only_for TEXT, total, body TEXT);
CREATE INDEX notes_by_author ON notes (shelf, author, total);
CREATE INDEX notes_of_one_run ON notes (only_for) WHERE only_for IS NOT NULL;
CREATE INDEX notes_by_key ON notes (shelf, key, revision);
