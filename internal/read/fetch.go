package read

import (
	"context"

	"apimemcp/internal/read/reader"
)

// Fetch reads a URL whole.
func (s *Service) Fetch(ctx context.Context, request reader.Request) (*reader.Content, error) {
	return s.reader.Fetch(ctx, s.asReader(false), request)
}

// FetchChunk reads a part of a URL's content. With debug, it writes to the caller's DebugLog.
func (s *Service) FetchChunk(ctx context.Context, request reader.Request, window reader.Window, debug bool) (*reader.Chunk, error) {
	return s.reader.Read(ctx, s.asReader(debug), request, window)
}

func (s *Service) asReader(debug bool) reader.Caller {
	return reader.Caller{EndUser: s.Caller.EndUser, Engine: s.Engine, Logins: s.Logins, Log: s.Debug(debug)}
}
