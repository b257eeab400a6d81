package e2e

import (
	"bufio"
	"encoding/json"
	"io"
	"os/exec"
	"sync"
	"testing"
	"time"
)

// client speaks MCP over stdio with no library between, so that a test sees the exact
// bytes and can send what a library would not. Every line of stdout must be JSON-RPC.
type client struct {
	t       *testing.T
	process *exec.Cmd
	stdin   io.WriteCloser

	mu      sync.Mutex
	replies []chan json.RawMessage
	// notified lists the methods of the notifications so far, and notes their messages.
	notified, notes []string
}

type object = map[string]any

func (f *folder) serve(args ...string) *client {
	return f.connect(f.command(binary, args...))
}

func (f *folder) connect(process *exec.Cmd) *client {
	c := &client{t: f.t, process: process}
	c.stdin, _ = process.StdinPipe()
	stdout, _ := process.StdoutPipe()
	if err := process.Start(); err != nil {
		f.t.Fatal(err)
	}
	drained := make(chan struct{})
	go func() {
		defer close(drained)
		c.read(bufio.NewReader(stdout))
	}()
	f.t.Cleanup(func() {
		_ = c.stdin.Close()
		<-drained
		_ = process.Wait()
	})
	c.request("initialize", object{"protocolVersion": "2025-11-25", "capabilities": object{}, "clientInfo": object{"name": "test", "version": "1"}})
	c.send(object{"method": "notifications/initialized"})
	return c
}

func (c *client) read(stdout *bufio.Reader) {
	for {
		line, err := stdout.ReadBytes('\n')
		if err != nil {
			return
		}
		var message struct {
			JSONRPC, Method string
			ID              *int
			Result, Error   json.RawMessage
			Params          struct{ Message string }
		}
		if json.Unmarshal(line, &message) != nil || message.JSONRPC != "2.0" {
			c.t.Errorf("stdout has a line that is not JSON-RPC: %.200s", line)
		}
		c.mu.Lock()
		if message.ID != nil {
			c.replies[*message.ID] <- append(message.Result, message.Error...)
		} else {
			c.notified, c.notes = append(c.notified, message.Method), append(c.notes, message.Params.Message)
		}
		c.mu.Unlock()
	}
}

func (c *client) send(message object) {
	message["jsonrpc"] = "2.0"
	if err := json.NewEncoder(c.stdin).Encode(message); err != nil {
		c.t.Error(err)
	}
}

// start sends a request and returns its id, for finish.
func (c *client) start(method string, params object) int {
	c.mu.Lock()
	id := len(c.replies)
	c.replies = append(c.replies, make(chan json.RawMessage, 1))
	c.mu.Unlock()
	c.send(object{"id": id, "method": method, "params": params})
	return id
}

func (c *client) finish(id int) json.RawMessage {
	c.t.Helper()
	c.mu.Lock()
	reply := c.replies[id]
	c.mu.Unlock()
	select {
	case result := <-reply:
		return result
	case <-time.After(5 * time.Minute):
		c.t.Fatal("no reply")
		return nil
	}
}

func (c *client) request(method string, params object) json.RawMessage {
	c.t.Helper()
	return c.finish(c.start(method, params))
}

// reply is a tool's answer.
type reply struct {
	t       *testing.T
	text    string
	fields  map[string]json.RawMessage
	isError bool
}

func (c *client) call(tool string, arguments any) reply {
	c.t.Helper()
	return c.parse(c.request("tools/call", object{"name": tool, "arguments": arguments}))
}

func (c *client) parse(raw json.RawMessage) reply {
	c.t.Helper()
	var result struct {
		Content           []struct{ Type, Text string }
		StructuredContent map[string]json.RawMessage
		IsError           bool
	}
	if err := json.Unmarshal(raw, &result); err != nil || len(result.Content) == 0 {
		c.t.Fatalf("not a tool result: %.500s", raw)
	}
	parsed := reply{t: c.t, text: result.Content[0].Text, isError: result.IsError}
	err := json.Unmarshal([]byte(parsed.text), &parsed.fields)
	if result.Content[len(result.Content)-1].Type == "image" {
		if err != nil || result.StructuredContent != nil {
			c.t.Fatalf("an image needs an object as text, and no structuredContent: %.500s", raw)
		}
	} else if err != nil || len(parsed.fields) != len(result.StructuredContent) {
		c.t.Fatalf("the text and structuredContent are not the same object: %.500s", raw)
	}
	return parsed
}

func (r reply) ok() reply {
	r.t.Helper()
	if r.isError {
		r.t.Fatalf("the tool failed: %s", r.text)
	}
	return r
}

func (r reply) says(texts ...string) {
	r.t.Helper()
	wantText(r.t, r.ok().text, texts...)
}

func (r reply) gives(data string) {
	r.t.Helper()
	if got := string(r.ok().fields["data"]); got != data {
		r.t.Errorf("\n got %.1000s\nwant %s", got, data)
	}
}

func (r reply) fails(code string, texts ...string) {
	r.t.Helper()
	if !r.isError || string(r.fields["success"]) != "false" || string(r.fields["errorCode"]) != `"`+code+`"` {
		r.t.Errorf("got %.1000s, want %s", r.text, code)
	}
	wantText(r.t, r.text, texts...)
}

func (r reply) string(field string) (text string) {
	_ = json.Unmarshal(r.fields[field], &text)
	return text
}
