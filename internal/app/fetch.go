package app

import (
	"context"

	"apimemcp/internal/read/reader"
)

// Fetch reads a URL whole.
func (a *App) Fetch(ctx context.Context, request reader.Request) (*reader.Content, error) {
	return a.reader.Fetch(ctx, a.asReader(false), request)
}

// FetchChunk reads a part of a URL's content. With debug, it writes to the caller's DebugLog.
func (a *App) FetchChunk(ctx context.Context, request reader.Request, window reader.Window, debug bool) (*reader.Chunk, error) {
	return a.reader.Read(ctx, a.asReader(debug), request, window)
}

func (a *App) asReader(debug bool) reader.Caller {
	return reader.Caller{EndUser: a.Caller.EndUser, Engine: a.engine, Logins: a.Logins, Log: a.Debug(debug)}
}
