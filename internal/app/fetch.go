package app

import (
	"context"

	"apimemcp/internal/reader"
)

// reading is what the reading tools remember between calls.
type reading struct {
	reader    *reader.Reader
	debugLogs *debugLogs
}

func newReading() reading {
	return reading{reader: reader.New(), debugLogs: newDebugLogs()}
}

// Fetch reads a URL whole.
func (a *App) Fetch(ctx context.Context, request reader.Request) (*reader.Content, error) {
	return a.reading.reader.Fetch(ctx, a.asReader(false), request)
}

// FetchChunk reads a part of a URL's content. With debug, it writes to the caller's DebugLog.
func (a *App) FetchChunk(ctx context.Context, request reader.Request, window reader.Window, debug bool) (*reader.Chunk, error) {
	return a.reading.reader.Read(ctx, a.asReader(debug), request, window)
}

func (a *App) asReader(debug bool) reader.Caller {
	return reader.Caller{EndUser: a.Caller.EndUser, Engine: a.engine, Logins: a.Logins, Log: a.Debug(debug)}
}
