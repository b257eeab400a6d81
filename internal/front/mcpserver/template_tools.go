package mcpserver

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"apimemcp/internal/app"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/mcpserve"
	"apimemcp/runtime/template"
)

// watchInterval is how soon a template that was changed, by any process or by hand, is announced.
const watchInterval = 500 * time.Millisecond

// serveTemplates keeps one tool for each template until ctx ends.
func serveTemplates(ctx context.Context, mcpServer *server.MCPServer, a *app.App) {
	tools := &templateTools{server: mcpServer, app: a, reserved: mcpServer.ListTools()}
	tools.sync()
	a.Catalog.Hooks.Listed = tools.sync
	go func() {
		for pause := watchInterval; ; {
			select {
			case <-time.After(pause):
				began := time.Now()
				tools.sync()
				// A look reads every script, so a large workspace is looked at less often.
				pause = min(max(watchInterval, 100*time.Since(began)), 10*watchInterval)
			case <-ctx.Done():
				return
			}
		}
	}()
}

type templateTools struct {
	server *server.MCPServer
	app    *app.App
	// reserved are our own tools, which a template of the same name does not replace.
	reserved map[string]*server.ServerTool

	mu     sync.Mutex
	served map[string]*template.Template
}

func (t *templateTools) limit(ctx context.Context) mcpserve.Limit {
	return limit(t.app.For(ctx), nil)
}

func (t *templateTools) sync() {
	t.mu.Lock()
	defer t.mu.Unlock()
	current := map[string]*template.Template{}
	var changed []server.ServerTool
	for _, compiled := range t.app.Catalog.Templates() {
		id := compiled.ID
		if t.reserved[id] != nil {
			continue
		}
		known := t.served[id]
		delete(t.served, id)
		if current[id] = compiled; known == compiled || reflect.DeepEqual(known, compiled) {
			continue
		}
		run := func(ctx context.Context, request engine.Request) *engine.Result {
			return t.app.For(ctx).Run(ctx, id, request)
		}
		tool, err := mcpserve.TemplateTool(compiled, run, t.limit)
		if err != nil {
			t.app.Log.Warn("the template cannot be a tool", "template", id, "error", err)
			continue
		}
		changed = append(changed, tool)
	}
	// Each of these calls notifies the client.
	if len(t.served) > 0 {
		t.server.DeleteTools(slices.Collect(maps.Keys(t.served))...)
	}
	if changed != nil {
		t.server.AddTools(changed...)
	}
	t.served = current
}
