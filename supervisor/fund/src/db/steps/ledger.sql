-- A snapshot with an account replaces that account alone.
ALTER TABLE snapshots ADD COLUMN account TEXT;

-- The splits and dividends that broker logins gave. They are kept, so that the book does not change when a login is
-- down or removed. One that the investor has `removed` stays too, or it would be fetched again.
CREATE TABLE broker_actions (
    symbol TEXT, currency TEXT, ex_date TEXT, kind TEXT, amount TEXT, source TEXT, asset TEXT, removed NOT NULL,
    PRIMARY KEY (symbol, currency, ex_date, kind)
);

-- Jumps in price that the investor has said are no splits.
CREATE TABLE confirmed_moves (symbol TEXT, day TEXT, PRIMARY KEY (symbol, day));
