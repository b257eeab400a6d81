package mcpserve

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/tidwall/gjson"

	"apimemcp/runtime/schema"
)

// MaxLineBytes limits a message on stdio.
const MaxLineBytes = 16 << 20

// lineFilter answers the messages that are too long or too deep, and passes on the others. The
// library would hold a line of any length, and answer a deep one without the id that its sender waits for.
type lineFilter struct {
	in      *bufio.Reader
	out     *replyWriter
	pending []byte
	err     error
}

func (f *lineFilter) Read(p []byte) (int, error) {
	for len(f.pending) == 0 {
		if f.err != nil {
			return 0, f.err
		}
		f.pending = f.next()
	}
	n := copy(p, f.pending)
	if f.pending = f.pending[n:]; len(f.pending) == 0 {
		f.pending = nil
	}
	return n, nil
}

// next returns nothing for a line that it has refused.
func (f *lineFilter) next() (line []byte) {
	const tailBytes = 200
	var tail, piece []byte
	for more := true; more; more = errors.Is(f.err, bufio.ErrBufferFull) {
		if piece, f.err = f.in.ReadSlice('\n'); len(line) <= MaxLineBytes {
			line = append(line, piece...)
		}
		tail = append(tail[max(0, len(tail)-tailBytes):], piece[max(0, len(piece)-tailBytes):]...)
	}
	refusal := schema.CheckDepth(line)
	if len(line) > MaxLineBytes {
		refusal = fmt.Errorf("The message is over the limit of %d MB. Send its data in parts.", MaxLineBytes>>20)
	}
	if refusal == nil {
		f.out.note(line)
		return line
	}
	// Clients put the id before the parameters or at the very end.
	id := gjson.GetBytes(line, "id").Raw
	if last := regexp.MustCompile(`"id"\s*:\s*(\d+|"[\w-]*")[^{}]*}\s*$`).FindSubmatch(tail); last != nil {
		id = string(last[1])
	}
	if !gjson.Valid(id[:min(len(id), tailBytes)]) {
		id = "null"
	}
	_, _ = fmt.Fprintf(f.out, `{"jsonrpc":"2.0","id":%s,"error":{"code":%d,"message":%q}}`+"\n", id, mcp.INVALID_REQUEST, refusal)
	return nil
}

// replyWriter keeps the filter's replies out of the middle of the library's. It drops the reply to a call that the
// client has cancelled, as the protocol asks: Claude Code would take it for a fault, and end the server.
type replyWriter struct {
	mu  sync.Mutex
	out io.Writer
	// isCancelled has the id of each call that is under way. It has no part in mu, since reading must go on while a write is blocked.
	isCancelled sync.Map
}

func (w *replyWriter) note(message []byte) {
	switch gjson.GetBytes(message, "method").Str {
	case "tools/call":
		if id := gjson.GetBytes(message, "id"); id.Exists() {
			w.isCancelled.Store(id.String(), false)
		}
	case "notifications/cancelled":
		w.isCancelled.CompareAndSwap(gjson.GetBytes(message, "params.requestId").String(), false, true)
	}
}

// Write takes one whole message.
func (w *replyWriter) Write(message []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if id := gjson.GetBytes(message, "id"); id.Exists() {
		if isCancelled, _ := w.isCancelled.LoadAndDelete(id.String()); isCancelled == true {
			return len(message), nil
		}
	}
	return w.out.Write(message)
}
