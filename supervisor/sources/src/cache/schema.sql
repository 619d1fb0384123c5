-- Instants are milliseconds since 1970.

-- One row for each refresh. `as_of` is that of the run which made it, and so how far its copy reaches.
CREATE TABLE attempts (
    portfolio TEXT NOT NULL, market TEXT NOT NULL, symbol TEXT NOT NULL, provider TEXT NOT NULL, document TEXT NOT NULL,
    variant TEXT NOT NULL, vendor_id TEXT NOT NULL, as_of INTEGER NOT NULL, failure TEXT
);
CREATE INDEX attempts_by_filer ON attempts (portfolio, market, symbol, as_of);

-- `stated_at` is the publisher's date. `published_at` is later only where a vendor changed a document without saying so.
CREATE TABLE tellings (
    portfolio TEXT NOT NULL, market TEXT NOT NULL, symbol TEXT NOT NULL, provider TEXT NOT NULL, document TEXT NOT NULL,
    vendor_id TEXT NOT NULL, key TEXT NOT NULL, stated_at INTEGER NOT NULL, published_at INTEGER NOT NULL,
    captured_at INTEGER NOT NULL, run TEXT NOT NULL, instance TEXT NOT NULL, normalized TEXT NOT NULL
);
CREATE INDEX tellings_by_filer ON tellings (portfolio, market, symbol, provider, document, key, stated_at, published_at);
