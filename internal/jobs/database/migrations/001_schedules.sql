CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  end_user TEXT NOT NULL,
  -- version grows with each change, so that of two processes that saw the same row only one acts.
  version BIGINT NOT NULL,
  -- wake_at is when a firing or a notice is next due.
  wake_at BIGINT NOT NULL,
  job TEXT NOT NULL,
  state TEXT NOT NULL,
  -- packed is what a worker needs in place of a workspace.
  packed BYTEA,
  baseline BYTEA
);

CREATE INDEX schedules_by_wake ON schedules (wake_at);

-- PostgreSQL takes each entry of a jobs.json once, so that a cancelled one stays cancelled.
CREATE TABLE imported_schedules (
  id TEXT PRIMARY KEY
);
