-- Queued templates have the members signIn, SignInBy and IsSignIn, and stored logins may hold session storage and IndexedDB.

-- The sessions that a fleet's workers share. The one that is signing in holds the row.
CREATE TABLE queue_sessions (
  end_user   TEXT NOT NULL,
  origin     TEXT NOT NULL,
  sealed     BYTEA NOT NULL,
  held_by    TEXT NOT NULL DEFAULT '',
  held_until BIGINT NOT NULL DEFAULT 0,
  PRIMARY KEY (end_user, origin)
);
