-- The input without its secrets, shortened. It may be sealed.
ALTER TABLE runs ADD COLUMN input BYTEA;
