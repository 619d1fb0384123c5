-- What each run used of each model, in each calendar month of UTC. `at` is the time of its latest answer. A row grows
-- with every answer, so it is the entry that closes the run which puts its totals in the journal.
CREATE TABLE spend (
    instance TEXT NOT NULL, month TEXT NOT NULL, run TEXT NOT NULL, model TEXT NOT NULL, name TEXT NOT NULL, at NOT NULL,
    input NOT NULL, cached_input NOT NULL, output NOT NULL, nano_usd NOT NULL, unpriced NOT NULL,
    PRIMARY KEY (instance, month, run, model)
) WITHOUT ROWID;

-- Runs that ended before there was this table have their CLI's own count in the journal, and no model.
WITH counted AS (
    SELECT runs.instance, runs.id AS run, entry ->> '$.at' AS ended, entry ->> '$.body.run.instance' AS name,
        CAST(entry ->> '$.body.record.usage.inputTokens' AS INTEGER) AS input,
        CAST(entry ->> '$.body.record.usage.cachedInputTokens' AS INTEGER) AS cached_input,
        CAST(entry ->> '$.body.record.usage.outputTokens' AS INTEGER) AS output,
        entry ->> '$.body.record.usage.costUsd' AS usd
    FROM runs JOIN journal ON journal.seq = runs.finished
    WHERE json_valid(entry)
)
INSERT OR IGNORE INTO spend (instance, month, run, model, name, at, input, cached_input, output, nano_usd, unpriced)
SELECT instance, substr(ended, 1, 7), run, '', name, unixepoch(ended) * 1000, input, cached_input, output,
    coalesce(CAST(round(usd * 1e9) AS INTEGER), 0), iif(usd IS NULL, input + output, 0)
FROM counted;
