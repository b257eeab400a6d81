package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

type object = map[string]any

// doors are the interfaces of one server and its workspace. They speak the protocols themselves,
// so that the time in which a client library decodes a reply is not charged to the server.
type doors struct {
	*lab
	workspace, server string
	stdio, remote     exchange
}

// exchange sends a JSON-RPC request and gives the response.
type exchange func(request []byte) []byte

func (l *lab) openDoors() *doors {
	d := &doors{lab: l, workspace: must(os.MkdirTemp(l.dir, "workspace"))}
	server := exec.Command(l.path("apimemcp"), "--workspace", d.workspace)
	in, out := must(server.StdinPipe()), bufio.NewReaderSize(must(server.StdoutPipe()), 1<<16)
	check(server.Start())
	l.cleanups = append(l.cleanups, func() { _, _ = in.Close(), server.Wait() })
	d.stdio = func(request []byte) []byte {
		must(in.Write(append(request, '\n')))
		for {
			if line := must(out.ReadBytes('\n')); gjson.GetBytes(line, "id").Exists() {
				return line
			}
		}
	}
	var session string
	d.remote = func(request []byte) []byte {
		reply, header := d.send("POST", "/mcp", request, http.Header{
			"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"}, "Mcp-Session-Id": {session},
		})
		if session == "" {
			session = header.Get("Mcp-Session-Id")
		}
		// An event has the response after its name.
		return reply[bytes.IndexByte(reply, '{'):]
	}
	d.stdio(rpc("initialize", handshake.Params))
	status := gjson.GetBytes(d.stdio(rpc("resources/read", object{"uri": "status://server"})), "result.contents.0.text").Str
	d.server = regexp.MustCompile(`http://127\.0\.0\.1:\d+`).FindString(status)
	d.remote(rpc("initialize", handshake.Params))
	return d
}

func rpc(method string, params any) []byte {
	return must(json.Marshal(object{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))
}

// tool gives the structured reply, with any part that was too long for it put back.
func (d *doors) tool(over exchange, name string, arguments object) func() measured {
	request := rpc("tools/call", object{"name": name, "arguments": arguments})
	return func() measured {
		began := time.Now()
		response := over(request)
		ms, reply := since(began), gjson.GetBytes(response, "result.structuredContent")
		if !reply.Exists() || gjson.GetBytes(response, "result.isError").Bool() {
			check(fmt.Errorf("%s: %.500s", name, response))
		}
		data := []byte(reply.Raw)
		if file := reply.Get("dataFile"); file.Exists() {
			data = must(sjson.SetRawBytes(data, spilled[name], must(os.ReadFile(file.Str))))
		}
		return measured{MS: ms, Data: data}
	}
}

var spilled = map[string]string{"execute_native_extraction": "data", "map_site": "urls", "batch_download_assets": "results"}

func (d *doors) send(method, path string, body []byte, header http.Header) ([]byte, http.Header) {
	request := must(http.NewRequest(method, d.server+path, bytes.NewReader(body)))
	request.Header = header
	response, err := http.DefaultClient.Do(request)
	check(err)
	defer response.Body.Close()
	reply := must(io.ReadAll(response.Body))
	if response.StatusCode >= http.StatusBadRequest {
		check(fmt.Errorf("%s %s: %s %.500s", method, path, response.Status, reply))
	}
	return reply, response.Header
}

func (d *doors) route(method, path string, arguments object) func() measured {
	var body []byte
	if arguments != nil {
		body = must(json.Marshal(arguments))
	}
	return func() measured {
		began := time.Now()
		reply, _ := d.send(method, path, body, http.Header{})
		return measured{MS: since(began), Data: reply}
	}
}

func (d *doors) command(words ...string) []string {
	return slices.Concat([]string{d.path("apimemcp"), "--workspace", d.workspace}, words)
}

// unrouted is the job of a tool that has no route of its own, so that HTTP reaches it at /mcp.
func (d *doors) unrouted(tool string, arguments object, path, proof string, words ...string) job {
	return job{
		mcp: d.tool(d.stdio, tool, arguments), http: d.tool(d.remote, tool, arguments), cli: d.command(words...), inReply: path, inOutput: path, proof: proof,
	}
}
