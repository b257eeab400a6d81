package jobs

import (
	"context"
	"sync"

	"apimemcp/internal/jobs/queue"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/template"
)

// Spread has workers read the pages of a list with its details, or of a crawl. Its caller keeps the rest:
// what to read next, the merging and the file.
type Spread struct {
	stream *queue.Stream

	mu     sync.Mutex
	packer *packer
}

// Spread returns one that must be closed. request is what the command asked for, and note is told why nothing is coming.
func (s *Service) Spread(ctx context.Context, request engine.Request, policy HostPolicy, note func(message string)) (*Spread, error) {
	p, err := s.newPacker(nil, request, policy)
	if err != nil {
		return nil, err
	}
	p.isSpread = true
	q, err := s.openQueue(ctx)
	if err != nil {
		return nil, err
	}
	stream, err := q.OpenStream(ctx, note)
	return &Spread{stream: stream, packer: p}, err
}

// Read is a dataset.Reader. A listing's pages come together, when it has ended.
func (s *Spread) Read(ctx context.Context, compiled *template.Template, request engine.Request) (result *engine.Result) {
	s.mu.Lock()
	job, err := s.packer.job(ctx, compiled, request, batch.Route{Host: batch.HostOf(compiled, request)})
	s.mu.Unlock()
	if err == nil {
		result, err = s.stream.Run(ctx, job)
	}
	if err != nil {
		return engine.Failure(compiled.ID, request.URL, err)
	}
	return result
}

// Close cancels what has not been read.
func (s *Spread) Close(ctx context.Context) {
	s.stream.Close(s.packer.Caller.EndUser)
	s.packer.SyncConnections(ctx)
}

// pageWish is what a Spread's request has that JSON leaves out. A task with one is not followed by its worker.
type pageWish struct {
	LoginOf            *template.Template `json:",omitempty"`
	ByPage, KeepSource bool               `json:",omitempty"`
}

func wishOf(request engine.Request) pageWish {
	return pageWish{LoginOf: request.LoginOf, ByPage: request.OnPage != nil, KeepSource: request.KeepSource}
}

func (w pageWish) apply(request engine.Request) engine.Request {
	if request.LoginOf, request.KeepSource = w.LoginOf, w.KeepSource; w.ByPage {
		request.OnPage = func([]byte, string) (taken bool) { return false }
	}
	return request
}
