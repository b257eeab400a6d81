
CREATE TABLE queue_totals (
  added BIGINT NOT NULL,
  unfinished BIGINT NOT NULL
);
INSERT INTO queue_totals VALUES (0, 0);

CREATE TABLE queue_parts (
  hash TEXT PRIMARY KEY,
  body BYTEA NOT NULL
);

CREATE TABLE queue_tasks (
  id TEXT PRIMARY KEY,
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

CREATE TABLE queue_results (
  batch TEXT NOT NULL,
  place BIGINT NOT NULL,
  label BYTEA NOT NULL,
  result BYTEA NOT NULL,
  PRIMARY KEY (batch, place)
);

CREATE TABLE queue_connections (
  vault TEXT NOT NULL,
  id TEXT NOT NULL,
  sealed BYTEA NOT NULL,
  PRIMARY KEY (vault, id)
);
CREATE TABLE runs (
  id               TEXT PRIMARY KEY,
  end_user         TEXT NOT NULL,
  kind             TEXT NOT NULL,
  template_id      TEXT NOT NULL,
  url              TEXT NOT NULL,
  schedule_id      TEXT NOT NULL,
  may_write        BOOLEAN NOT NULL,
  created_us       BIGINT NOT NULL,
  state            TEXT NOT NULL,
  duration_ms      BIGINT NOT NULL DEFAULT 0,
  engine           TEXT NOT NULL DEFAULT '',
  error_code       TEXT NOT NULL DEFAULT '',
  error            TEXT NOT NULL DEFAULT '',
  progress         TEXT NOT NULL DEFAULT '',
  holder           TEXT NOT NULL DEFAULT '',
  lease_until      BIGINT NOT NULL DEFAULT 0,
  cancel_requested BOOLEAN NOT NULL DEFAULT FALSE,
  idempotency_key  TEXT,
  size             BIGINT NOT NULL DEFAULT 0,
  fingerprint      BYTEA,
  request          BYTEA,
  result           BYTEA
);
CREATE INDEX runs_by_age ON runs (created_us, id, end_user, size);
CREATE INDEX runs_by_end_user ON runs (end_user, created_us, id) WHERE end_user <> '';
CREATE INDEX runs_by_template ON runs (template_id, end_user, created_us, id, state);
CREATE INDEX runs_by_state ON runs (state, end_user, created_us, id, template_id) WHERE state <> 'succeeded';
CREATE INDEX runs_by_schedule ON runs (schedule_id, end_user, created_us, id) WHERE schedule_id <> '';
CREATE UNIQUE INDEX runs_by_key ON runs (end_user, idempotency_key) WHERE idempotency_key IS NOT NULL;

CREATE TABLE run_pruning (last_at BIGINT NOT NULL);
INSERT INTO run_pruning VALUES (0);

CREATE TABLE run_totals (
  end_user        TEXT NOT NULL,
  template_id     TEXT NOT NULL,
  runs            BIGINT NOT NULL,
  succeeded       BIGINT NOT NULL,
  browserless     BIGINT NOT NULL,
  items           BIGINT NOT NULL,
  last_error_us   BIGINT NOT NULL DEFAULT 0,
  last_error_run  TEXT NOT NULL DEFAULT '',
  last_error_code TEXT NOT NULL DEFAULT '',
  last_error      TEXT NOT NULL DEFAULT '',
  PRIMARY KEY (end_user, template_id)
);

CREATE TABLE run_durations (
  end_user    TEXT NOT NULL,
  template_id TEXT NOT NULL,
  duration_ms BIGINT NOT NULL,
  runs        BIGINT NOT NULL,
  PRIMARY KEY (end_user, template_id, duration_ms)
);

CREATE TABLE run_hours (
  end_user    TEXT NOT NULL,
  hour_start  BIGINT NOT NULL,
  template_id TEXT NOT NULL,
  runs        BIGINT NOT NULL,
  succeeded   BIGINT NOT NULL,
  total_ms    BIGINT NOT NULL,
  PRIMARY KEY (end_user, hour_start, template_id)
);
CREATE TABLE schedules (
  id TEXT PRIMARY KEY,
  end_user TEXT NOT NULL,
  version BIGINT NOT NULL,
  wake_at BIGINT NOT NULL,
  job TEXT NOT NULL,
  state TEXT NOT NULL,
  packed BYTEA,
  baseline BYTEA
);

CREATE INDEX schedules_by_wake ON schedules (wake_at);

CREATE TABLE imported_schedules (
  id TEXT PRIMARY KEY
);

INSERT INTO runs (id, end_user, kind, template_id, url, schedule_id, may_write, created_us, state, idempotency_key) VALUES
  ('r1', '', '', 'shop', 'http://a.test/', 'daily', FALSE, 1798880000000000, 'succeeded', NULL),
  ('r2', '', '', 'shop', 'http://a.test/', '', TRUE, 1798880001000000, 'outcome_unknown', 'order-1');
INSERT INTO run_totals (end_user, template_id, runs, succeeded, browserless, items) VALUES ('', 'shop', 2, 1, 1, 60);
INSERT INTO schedules (id, end_user, version, wake_at, job, state) VALUES ('daily', '', 1, 1798966400000, '{}', '{}');
