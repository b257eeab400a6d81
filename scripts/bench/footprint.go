package main

import (
	"context"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"apimemcp/internal/testsite"
)

var handshake = mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: "2025-11-25"}}

// agent is an MCP client of a server of its own.
type agent struct {
	*client.Client
	process *exec.Cmd
}

func (l *lab) connect(workspace string) *agent {
	a := &agent{process: exec.Command(l.path("apimemcp"), "--workspace", workspace)}
	a.Client = must(client.NewStdioMCPClientWithOptions(a.process.Path, nil, nil,
		transport.WithCommandFunc(func(context.Context, string, []string, []string) (*exec.Cmd, error) { return a.process, nil })))
	must(a.Initialize(context.Background(), handshake))
	return a
}

func (a *agent) call(tool string, arguments map[string]any) {
	if reply := must(a.CallTool(context.Background(), mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})); reply.IsError {
		check(fmt.Errorf("%s: %v", tool, reply.Content))
	}
}

func (a *agent) register(id, domain string) {
	a.call("register_extraction_template", map[string]any{
		"templateId": id, "domainPattern": domain, "engine": "static", "executableScript": testsite.ShopScript, "description": "Products of " + domain,
	})
}

// ownMB leaves out the pages of the executable, which all its processes share. It needs Linux.
func (a *agent) ownMB() float64 {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", a.process.Process.Pid))
	_, rest, _ := strings.Cut(string(status), "RssAnon:")
	var kb float64
	if _, err := fmt.Sscan(rest, &kb); err != nil {
		return math.NaN()
	}
	return kb * 1024 / 1e6
}

// stocked is a workspace with some templates, of which "shop" is for the site, and a server on it.
type stocked struct {
	dir string
	*agent
}

func (l *lab) stock(templates int) stocked {
	dir := must(os.MkdirTemp(l.dir, "workspace"))
	s := stocked{dir, l.connect(dir)}
	l.cleanups = append(l.cleanups, func() { _ = s.Close() })
	s.register("shop", "127.0.0.1")
	for i := range templates - 1 {
		s.register(fmt.Sprint("site-", i), fmt.Sprintf("site-%d.test", i))
	}
	return s
}

// footprint is what the program costs before it does anything, and how that grows with the workspace.
func footprint(l *lab) {
	few, many := l.stock(1), l.stock(1000)
	page, script := l.site+"/shop/60", l.path("footprint.js")
	check(os.WriteFile(script, []byte(testsite.ShopScript), 0o600))
	timed := func(do func()) float64 {
		began := time.Now()
		do()
		return since(began)
	}
	cli := func(s stocked, args ...string) float64 {
		return l.exec(append([]string{l.path("apimemcp"), "--workspace", s.dir}, args...)...).MS
	}
	heading("One template and a thousand", "", "1", "1,000", "Ratio")
	for _, measure := range []struct {
		name   string
		rounds int
		take   func(s stocked, id string) float64
	}{
		{"Start and handshake, ms", l.rounds, func(s stocked, _ string) float64 {
			var fresh *agent
			defer func() { _ = fresh.Close() }()
			return timed(func() { fresh = l.connect(s.dir) })
		}},
		{"Idle server, own MB (`RssAnon`)", 1, func(s stocked, _ string) float64 {
			fresh := l.connect(s.dir)
			defer fresh.Close()
			must(fresh.ListTools(context.Background(), mcp.ListToolsRequest{}))
			time.Sleep(2 * time.Second)
			return fresh.ownMB()
		}},
		{"Static run over MCP, chosen by URL, ms", l.rounds, func(s stocked, _ string) float64 {
			return timed(func() { s.call("execute_native_extraction", map[string]any{"targetUrl": page}) })
		}},
		{"`apimemcp run`, ms", l.rounds, func(s stocked, _ string) float64 { return cli(s, "run", "shop", page) }},
		{"Register over MCP, ms", l.rounds, func(s stocked, id string) float64 {
			defer s.call("delete_template", map[string]any{"templateId": id})
			return timed(func() { s.register(id, "new.test") })
		}},
		{"`apimemcp register`, ms", l.rounds, func(s stocked, id string) float64 {
			defer cli(s, "remove", id)
			return cli(s, "register", id, "--domain", "new.test", "--script", script)
		}},
		{"`apimemcp build` of a new template, ms", l.fewRounds(), func(s stocked, id string) float64 {
			s.register(id, filepath.Base(s.dir)+".test")
			return cli(s, "build", id)
		}},
	} {
		var small, large []float64
		// The first round warms the caches.
		for round := range 1 + measure.rounds {
			id := fmt.Sprint("new-", round)
			small, large = append(small, measure.take(few, id)), append(large, measure.take(many, id))
		}
		one, thousand := median(small[1:]), median(large[1:])
		row(measure.name, figure(one), figure(thousand), figure(thousand/one))
	}
}
