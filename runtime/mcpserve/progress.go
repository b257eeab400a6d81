package mcpserve

import (
	"context"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"apimemcp/runtime/batch"
)

const (
	// The library drops notifications that come faster than leastInterval.
	leastInterval = 100 * time.Millisecond
	// longestSilence is well under the 60 s after which clients give up on a call.
	longestSilence = 5 * time.Second
	// replyGap keeps a reply behind the last notification. The library sends the two by different ways, and the TypeScript SDK
	// takes a reply first if it reads both at once. Claude Code and Cursor drop a server that tells of a call that has ended.
	replyGap = 200 * time.Millisecond
)

type reporterKey struct{}

// reporter tells a client how far one call has come.
type reporter struct {
	token mcp.ProgressToken
	meter batch.Meter

	mu     sync.Mutex
	latest *batch.Progress
	// told grows with each notification, as the protocol demands.
	told   float64
	toldAt time.Time
	// silence fires unless something is sent first. It is nil once the call has ended.
	silence *time.Timer
}

// KeepingAlive sends progress during every call whose client asks for it, whether or not the tool has any to Report.
func KeepingAlive(next server.ToolHandlerFunc) server.ToolHandlerFunc {
	return func(ctx context.Context, call mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		if call.Params.Meta == nil || call.Params.Meta.ProgressToken == nil {
			return next(ctx, call)
		}
		r := &reporter{token: call.Params.Meta.ProgressToken, meter: batch.NewMeter(time.Now()), told: -1}
		r.mu.Lock()
		r.silence = time.AfterFunc(longestSilence, func() { r.repeat(ctx) })
		r.mu.Unlock()
		defer r.end()
		return next(context.WithValue(ctx, reporterKey{}, r), call)
	}
}

// Report tells the client of the call that ctx belongs to, if it asked to know.
func Report(ctx context.Context, progress batch.Progress) {
	r, asked := ctx.Value(reporterKey{}).(*reporter)
	if !asked {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	isLast := progress.Done == progress.Total && !progress.IsGrowing
	if r.latest = &progress; float64(progress.Done) > r.told && (isLast || time.Since(r.toldAt) >= leastInterval) {
		r.send(ctx, float64(progress.Done))
	}
}

// repeat moves on by a fraction too small to reach the next item in days.
func (r *reporter) repeat(ctx context.Context) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.send(ctx, max(r.told, 0)+1.0/(1<<16))
}

func (r *reporter) send(ctx context.Context, done float64) {
	// A client that has cancelled has forgotten the token.
	if r.silence == nil || ctx.Err() != nil {
		return
	}
	r.told, r.toldAt = done, time.Now()
	r.silence.Reset(longestSilence)
	params := map[string]any{"progressToken": r.token, "progress": done, "message": "Still working"}
	if r.latest != nil {
		params["message"] = r.meter.Read(*r.latest, r.toldAt).String()
		if total := float64(r.latest.Total); total > 0 && done <= total {
			params["total"] = total
		}
	}
	_ = server.ServerFromContext(ctx).SendNotificationToClient(ctx, "notifications/progress", params)
}

func (r *reporter) end() {
	r.mu.Lock()
	r.silence.Stop()
	r.silence = nil
	quiet := time.Since(r.toldAt)
	r.mu.Unlock()
	time.Sleep(replyGap - quiet)
}
