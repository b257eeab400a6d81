-- Its one row was the lock of every change to the queue. Hosts are locked instead.
DROP TABLE queue_totals;

-- A task may now be one page of a list with its details or of a crawl, and its result has the markup and the pages that the command needs.

-- Ended runs of the queue that the roll-ups do not count yet, as JSON. Workers would otherwise all wait for a template's row in run_totals.
CREATE TABLE run_uncounted (
  id        TEXT PRIMARY KEY,
  summaries BYTEA NOT NULL
);
