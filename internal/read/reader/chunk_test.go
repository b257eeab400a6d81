package reader

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"apimemcp/runtime/fault"
)

// chunks reads to the end, each time with the window that next makes of the last chunk.
func (r *rig) chunks(request Request, limit int, next func(*Chunk) Window) (texts []string) {
	r.t.Helper()
	for window := (Window{}); ; {
		window.Limit = limit
		chunk, err := r.reader.Read(r.t.Context(), r.caller, request, window)
		if err != nil {
			r.t.Fatal(err)
		}
		if len(chunk.Text) > limit || !utf8.ValidString(chunk.Text) || chunk.FetchedBytes+chunk.RemainingBytes != chunk.TotalBytes {
			r.t.Fatalf("limit %d: %d bytes from %d", limit, len(chunk.Text), chunk.StartCursor)
		}
		if texts, window = append(texts, chunk.Text), next(chunk); !chunk.HasMoreChunks {
			return texts
		}
	}
}

func byID(last *Chunk) Window { return Window{ID: last.ID, Start: last.FetchedBytes} }

func TestChunksRejoinExactlyFromOneFetch(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	random := rand.New(rand.NewPCG(5, 6))
	var text strings.Builder
	for text.Len() < 2<<20 {
		text.WriteString([]string{"a", "é", "茶", "🍵", "\r\n"}[random.IntN(5)])
	}
	request := Request{URL: r.serve("/r/long", 200, "text/plain", text.String()), Format: Text}
	byCursor := func(last *Chunk) Window { return Window{Start: last.FetchedBytes} }
	for i, next := range []func(*Chunk) Window{byID, byCursor} {
		if joined := strings.Join(r.chunks(request, 4999, next), ""); joined != text.String() || len(r.Requests("/r/long")) != i+1 {
			t.Errorf("%d of %d bytes after %d requests", len(joined), text.Len(), len(r.Requests("/r/long")))
		}
	}
}

func TestEachChunkOfBytesDecodesByItself(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	const file = "\x00\x01\x02\xff\xfe\xfd\x80\x81\x82\x83"
	var joined []byte
	for _, text := range r.chunks(Request{URL: r.serve("/r/file", 200, "application/octet-stream", file), Format: Text, Raw: true}, 7, byID) {
		joined, _ = base64.StdEncoding.AppendDecode(joined, []byte(text))
	}
	if string(joined) != file {
		t.Errorf("%q", joined)
	}
}

func TestWindows(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	request := Request{URL: r.serve("/r/text", 200, "text/plain", "茶茶茶"), Format: Text}
	first, _ := r.reader.Read(t.Context(), r.caller, request, Window{Limit: 4})
	cut, _ := r.reader.Read(t.Context(), r.caller, request, Window{Limit: 7, Truncate: true})
	if cut.Text != "茶茶" || !cut.Truncated || cut.HasMoreChunks || cut.ID != "" || !strings.Contains(cut.Notes()[0], "truncated") {
		t.Errorf("%+v", cut)
	}

	stranger, elsewhere := r.caller, request
	stranger.EndUser, elsewhere.URL = "second", r.URL
	for name, c := range map[string]struct {
		Caller
		Request
		Window
	}{
		"another end user": {stranger, request, byID(first)},
		"another URL":      {r.caller, elsewhere, byID(first)},
		"past the end":     {r.caller, request, Window{ID: first.ID, Start: 10}},
		"before the start": {r.caller, request, Window{Start: -1}},
		"a tiny limit":     {r.caller, request, Window{Limit: 3}},
	} {
		if _, err := r.reader.Read(t.Context(), c.Caller, c.Request, c.Window); fault.CodeOf(err) != fault.InvalidInput {
			t.Errorf("%s: %v", name, err)
		}
	}
}
