package app

import (
	"context"

	"apimemcp/internal/database"
)

// Database opens the database on first use, and makes it if there is none.
func (a *App) Database(ctx context.Context) (*database.DB, error) {
	return a.database.Open(ctx)
}

// HasDatabase is false while nothing has been stored, so that a reader need not make one.
func (a *App) HasDatabase() bool { return a.database.Exists() }
