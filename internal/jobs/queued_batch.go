package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"iter"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/runs"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

// maxQueuedBytes bounds the URLs and inputs of a batch, which is read whole before any of it is queued.
const maxQueuedBytes = 64 << 20

// QueuedBatch is one request on many items, for workers.
type QueuedBatch struct {
	// Template is nil if each URL chooses its own.
	Template *template.Template
	Request  engine.Request
	// Items is nil for one run of Request.
	Items iter.Seq2[batch.Item, error]
	HostPolicy
	// Accepted is told the batch's id before anything runs.
	Accepted func(id string, items int)
}

// label is what may be shown of an item.
type label struct {
	URL        string          `json:",omitempty"`
	Input      json.RawMessage `json:",omitempty"`
	Line       int             `json:",omitempty"`
	Unreadable bool            `json:",omitempty"`
}

// QueueBatch queues every item or none. The id is empty if there were none.
func (s *Service) QueueBatch(ctx context.Context, work QueuedBatch) (id string, err error) {
	p, err := s.newPacker(work.Template, work.Request, work.HostPolicy)
	if err != nil {
		return "", err
	}
	var items []queue.Item
	if work.Items == nil {
		job, err := s.packAlone(ctx, work)
		if err != nil {
			return "", err
		}
		items = []queue.Item{{Label: []byte("{}"), Job: job}}
	} else if items, err = p.items(ctx, work); err != nil || len(items) == 0 {
		return "", err
	}
	q, err := s.openQueue(ctx)
	if err != nil {
		return "", err
	}
	id = queue.NewBatchID()
	return id, q.AddBatch(ctx, id, items, func() { work.Accepted(id, len(items)) })
}

func (s *Service) packAlone(ctx context.Context, work QueuedBatch) (queue.Job, error) {
	compiled, err := s.templateFor(work, work.Request.URL)
	if err != nil {
		return queue.Job{}, err
	}
	return s.packOne(ctx, compiled, work.Request, work.HostPolicy, extras{})
}

func (s *Service) templateFor(work QueuedBatch, rawURL string) (*template.Template, error) {
	if work.Template != nil {
		return work.Template, nil
	}
	return s.Catalog.Resolve("", rawURL)
}

func (p *packer) items(ctx context.Context, work QueuedBatch) ([]queue.Item, error) {
	list, err := work.read(ctx)
	items := make([]queue.Item, len(list))
	for i := 0; err == nil && i < len(list); i++ {
		items[i], err = p.item(ctx, work, list[i])
	}
	return items, err
}

func (work QueuedBatch) read(ctx context.Context) (items []batch.Item, err error) {
	size := 0
	for arrivals := batch.ReadAhead(ctx, work.Items); ; {
		var next batch.Arrival
		more := false
		select {
		case next, more = <-arrivals:
		case <-ctx.Done():
		}
		switch size += len(next.Item.URL) + len(next.Item.Input) + len(work.Request.Input); {
		case ctx.Err() != nil:
			return nil, fault.New(fault.Cancelled, "The batch was cancelled before anything was queued.")
		case !more:
			return items, nil
		case next.Err != nil:
			return nil, fault.New(cmp.Or(fault.CodeOf(next.Err), fault.InvalidInput), "%w Nothing was queued.", next.Err)
		case len(items) == queue.MaxLength || size > maxQueuedBytes:
			return nil, fault.New(fault.TooLarge, "A queued batch may have %d items and %d MB of URLs and inputs, so nothing was queued. Split it.", queue.MaxLength,
				maxQueuedBytes>>20)
		}
		items = append(items, next.Item)
	}
}

func (p *packer) item(ctx context.Context, work QueuedBatch, item batch.Item) (queued queue.Item, err error) {
	shown := label{URL: template.RedactURL(item.URL), Line: item.Line, Unreadable: item.Err != nil}
	templateID, secret := "", false
	if work.Template != nil {
		var inputs schema.Inputs
		if inputs, err = engine.InputsOf(work.Template); err != nil {
			return queued, err
		}
		templateID, shown.Input = work.Template.ID, inputs.WithoutSecrets(item.Input)
		secret = HoldsSecrets(work.Template, engine.Request{Input: shown.Input})
	}
	if queued.Label, err = p.queueing.codec.Pack(shown, secret); err != nil {
		return queued, err
	}
	if item.Err != nil {
		queued.Failure = engine.Failure(templateID, item.URL, item.Err)
		return queued, nil //nolint:nilerr // The batch goes on without this item.
	}
	route := p.router.Route(item)
	request := p.router.Request(item, route)
	if compiled, unserved := p.templateFor(work, request.URL); unserved != nil {
		queued.Failure = engine.Failure("", item.URL, unserved)
	} else {
		queued.Job, err = p.job(ctx, compiled, request, route)
	}
	return queued, err
}

// Collector receives a queued batch.
type Collector struct {
	Total func(items int)
	// Result is given each item, without its secrets, in order.
	Result func(batch.Item, *engine.Result) error
	// Note is told why nothing is coming.
	Note func(message string)
}

// Collect gives a batch's results from the first, and waits for those that are still to come.
func (s *Service) Collect(ctx context.Context, id string, to Collector) error {
	if !s.database.Exists() {
		return queue.NoSuchBatch(id)
	}
	q, err := s.openQueue(ctx)
	if err != nil {
		return err
	}
	defer s.SyncConnections(ctx)
	err = q.Collect(ctx, id, queue.Collector{Total: to.Total, Note: to.Note, Emit: func(stored []byte, result *engine.Result) error {
		var shown label
		if err := s.queueing.codec.Unpack(stored, &shown); err != nil {
			return err
		}
		item := batch.Item{URL: shown.URL, Input: shown.Input, Line: shown.Line}
		if shown.Unreadable {
			item.Err = result.Err()
		}
		return to.Result(item, result)
	}})
	if errors.Is(err, context.Canceled) {
		return fault.New(fault.Cancelled, "The batch goes on. Get its results with `apimemcp run --collect %s`, or stop it with `apimemcp runs cancel %[1]s`.", id)
	}
	return err
}

func batchCancelled(id string, found bool) (*RunReport, error) {
	if !found {
		return nil, fault.New(fault.InvalidInput, "There is %w left in a batch %.60q, so nothing was cancelled.", runs.ErrNotFound, id)
	}
	result := engine.Failure("", "", fault.New(fault.Cancelled, "The batch was cancelled. What it had done is in `apimemcp run --collect %s`.", id))
	result.Meta.RunID = id
	return &RunReport{result, RunStatus{RunID: id, State: runs.Cancelled}}, nil
}
