-- The queue's times are Unix microseconds, since a host may allow over a thousand starts a second.

-- The one row is the lock of every change to the queue.
CREATE TABLE queue_totals (
  added BIGINT NOT NULL,
  unfinished BIGINT NOT NULL
);
INSERT INTO queue_totals VALUES (0, 0);

-- What many tasks have in common, by its SHA-256: a compiled template, or the settings of a batch.
CREATE TABLE queue_parts (
  hash TEXT PRIMARY KEY,
  body BYTEA NOT NULL
);

-- A run that has not ended, or whose tag has yet to be told that it has.
CREATE TABLE queue_tasks (
  id TEXT PRIMARY KEY,
  -- waiting (for room at its host), ready (River has a job for it) or running.
  state TEXT NOT NULL,
  host TEXT NOT NULL,
  turn BIGINT NOT NULL,
  batch TEXT NOT NULL,
  host_limit BIGINT NOT NULL,
  host_interval BIGINT NOT NULL,
  template TEXT NOT NULL,
  shared TEXT NOT NULL,
  spec BYTEA NOT NULL,
  own BYTEA NOT NULL,
  attempts BIGINT NOT NULL DEFAULT 0,
  losses BIGINT NOT NULL DEFAULT 0,
  not_before BIGINT NOT NULL DEFAULT 0,
  worker TEXT NOT NULL DEFAULT '',
  claim TEXT NOT NULL DEFAULT '',
  cancelled BOOLEAN NOT NULL DEFAULT FALSE,
  result BYTEA
);
CREATE INDEX queue_tasks_in_line ON queue_tasks (state, host, turn);

CREATE TABLE queue_hosts (
  host TEXT PRIMARY KEY,
  next_start BIGINT NOT NULL,
  paused_until BIGINT NOT NULL
);

CREATE TABLE queue_workers (
  id TEXT PRIMARY KEY,
  beats BIGINT NOT NULL
);

CREATE TABLE queue_batches (
  id TEXT PRIMARY KEY,
  total BIGINT NOT NULL,
  added BIGINT NOT NULL,
  expires BIGINT NOT NULL
);

-- Apart from history, whose retention must not take what has yet to be collected.
CREATE TABLE queue_results (
  batch TEXT NOT NULL,
  place BIGINT NOT NULL,
  label BYTEA NOT NULL,
  result BYTEA NOT NULL,
  PRIMARY KEY (batch, place)
);

-- App connections on loan to workers that do not share the vault.
CREATE TABLE queue_connections (
  vault TEXT NOT NULL,
  id TEXT NOT NULL,
  sealed BYTEA NOT NULL,
  PRIMARY KEY (vault, id)
);
