package mcpserver

import (
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"

	"apimemcp/internal/app"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/serve"
	"apimemcp/runtime/template"
)

// templatesToolset has a tool for each template. It is off by default, since some clients stop at 40 tools.
const templatesToolset = "templates"

var toolsets = []struct {
	name  string
	tools []binder
}{
	{"core", []binder{inspectPage, registerTemplate, executeExtraction, listTemplates, deleteTemplate, optimizeTemplate, buildRunner, addCommunityTemplate}},
	{"operations", []binder{downloadAssets, sendNotification, scheduleCheck, listSchedules, cancelSchedule, getExtractionStats, inspectRun, resumeRun, cancelRun}},
	{"logins", []binder{saveTemplateCookies, connectApp, confirmAppConnection, listAppConnections, requestLogin, forgetLogin}},
	{readToolset, append(fetchTools(), takeScreenshot, mapSite)},
	{"learn", []binder{browseOpen, browseSnapshot, browseAct, browseFinish, learnSite, rescanSite}},
}

func chooseToolsets(list string) (map[string]bool, error) {
	var defaults []string
	for _, set := range toolsets {
		defaults = append(defaults, set.name)
	}
	all := append(slices.Clone(defaults), templatesToolset)
	chosen := map[string]bool{}
	for name := range strings.FieldsSeq(strings.ToLower(strings.ReplaceAll(cmp.Or(list, "default"), ",", " "))) {
		names, isGroup := map[string][]string{"default": defaults, "all": all}[name]
		if !isGroup && !slices.Contains(all, name) {
			return nil, fault.New(fault.InvalidInput, "There is no toolset %q. Choose from default, all, %s.", name, strings.Join(all, ", "))
		}
		for _, member := range append(names, name) {
			chosen[member] = true
		}
	}
	return chosen, nil
}

// watchInterval is how soon a template that was changed, by any process or by hand, is announced.
const watchInterval = 500 * time.Millisecond

// serveTemplates keeps one tool for each template until ctx ends.
func serveTemplates(ctx context.Context, mcpServer *server.MCPServer, a *app.App) {
	tools := &templateTools{server: mcpServer, app: a, reserved: mcpServer.ListTools()}
	tools.sync()
	a.OnChange(tools.sync)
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

func (t *templateTools) limit(ctx context.Context) serve.Limit {
	return serve.Limit{MaxChars: serve.DefaultMaxResultChars, Save: t.app.For(ctx).SaveResult}
}

func (t *templateTools) sync() {
	t.mu.Lock()
	defer t.mu.Unlock()
	current := map[string]*template.Template{}
	var changed []server.ServerTool
	for _, compiled := range t.app.Templates() {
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
		tool, err := serve.TemplateTool(compiled, run, t.limit)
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
