//go:build linux

package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"
)

// callLimit is above a run's own timeout: a call that meets it hangs.
const callLimit = 2 * time.Minute

type object = map[string]any

// server is one apimemcp process, with a client for each of its two protocols.
type server struct {
	process *os.Process
	stdin   io.Closer
	mcp     *client.Client
	url     string
	// alive ends with the process.
	alive context.Context
}

func (s *soak) startServer(ctx context.Context, name string) (*server, error) {
	log, err := os.OpenFile(s.path(name+".log"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	command := exec.Command("/proc/self/exe", "--workspace", s.path("workspace"), "--listen", "127.0.0.1:0", "--database-url=", "--auth-token=")
	command.Env = append(os.Environ(), probeVariable+"="+s.path(name+".probe"), "TMPDIR="+s.path("tmp"), "APIMEMCP_VAULT_KEY="+s.path("vault.key"))
	command.Stderr = log
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr, command.Start()); err != nil {
		return nil, err
	}
	alive, end := context.WithCancel(context.Background())
	go func() {
		_ = command.Wait()
		end()
	}()
	started := &server{process: command.Process, stdin: stdin, alive: alive, mcp: client.NewClient(transport.NewIO(stdout, stdin, nil))}
	if err := started.mcp.Start(alive); err != nil {
		return nil, err
	}
	if _, err := started.mcp.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ProtocolVersion: "2025-11-25"}}); err != nil {
		return nil, err
	}
	status, err := started.mcp.ReadResource(ctx, mcp.ReadResourceRequest{Params: mcp.ReadResourceParams{URI: "status://server"}})
	if err != nil {
		return nil, err
	}
	text, _ := mcp.AsTextResourceContents(status.Contents[0])
	started.url = gjson.Get(text.Text, "dashboard").Str
	return started, nil
}

func (s *soak) startSecond(ctx context.Context) error {
	second, err := s.startServer(ctx, "second")
	if err == nil {
		s.second.Store(second)
	}
	return err
}

// call returns a tool's reply. It is an error only if there is none.
func (v *server) call(ctx context.Context, tool string, arguments object) (gjson.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, callLimit)
	defer cancel()
	defer context.AfterFunc(v.alive, cancel)()
	reply, err := v.mcp.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: arguments}})
	if err != nil {
		return gjson.Result{}, err
	}
	return gjson.Parse(mcp.GetTextFromContent(reply.Content[0])), nil
}

// do is call for a tool that must succeed.
func (v *server) do(ctx context.Context, tool string, arguments object) (gjson.Result, error) {
	reply, err := v.call(ctx, tool, arguments)
	if err == nil && reply.Get("error").Exists() {
		err = fmt.Errorf("%s: %s", tool, reply.Raw)
	}
	return reply, err
}

var web = &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 64}, Timeout: callLimit}

func (v *server) post(ctx context.Context, path string, body object) (gjson.Result, error) {
	encoded, _ := json.Marshal(body)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, v.url+path, bytes.NewReader(encoded))
	if err != nil {
		return gjson.Result{}, err
	}
	response, err := web.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return gjson.ParseBytes(reply), err
}

// died tells a call that was cut off by a kill from one that a live server left unanswered.
func (v *server) died(ctx context.Context) bool {
	return within(ctx, 10*time.Second, func() bool { return v.alive.Err() != nil })
}
