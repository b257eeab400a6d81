CREATE TABLE runs (
  id               TEXT PRIMARY KEY,
  end_user         TEXT NOT NULL,
  kind             TEXT NOT NULL,
  template_id      TEXT NOT NULL,
  url              TEXT NOT NULL,
  schedule_id      TEXT NOT NULL,
  may_write        BOOLEAN NOT NULL,
  -- Microseconds, which put runs in order.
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
  -- Each of these may be sealed.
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

-- The roll-ups outlive the runs that they count.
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
