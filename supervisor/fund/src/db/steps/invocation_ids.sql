-- Which invocation a run answers. An earlier run's is known from its judgement, or while it is unfinished.
ALTER TABLE runs ADD COLUMN invocation_id TEXT;
UPDATE runs SET invocation_id = invocation ->> '$.invocationId' WHERE json_valid(invocation);
UPDATE runs SET invocation_id = (
    SELECT entry ->> '$.body.envelope.invocationId' FROM journal WHERE seq = runs.sealed AND json_valid(entry)
) WHERE sealed IS NOT NULL;
CREATE INDEX runs_by_invocation ON runs (instance, invocation_id) WHERE sealed IS NOT NULL;
