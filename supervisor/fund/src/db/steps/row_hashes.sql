-- The end of the migration fills these in.
ALTER TABLE series ADD COLUMN row_hash INTEGER;
ALTER TABLE bars ADD COLUMN row_hash INTEGER;
ALTER TABLE actions ADD COLUMN row_hash INTEGER;
ALTER TABLE rates ADD COLUMN row_hash INTEGER;
ALTER TABLE runs ADD COLUMN row_hash INTEGER;
