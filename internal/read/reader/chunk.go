package reader

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"strings"
	"time"
	"unicode/utf8"

	"apimemcp/internal/read/messages"
)

// defaultChunkChars is the length of a default chunk as JSON, with the fields of its Content. The other fields and the
// notes fit in what is left of the 50,000 characters past which Claude Code puts a result in a file.
const defaultChunkChars = 48_000

const (
	chunkCacheBytes    = 128 << 20
	chunkLifetime      = 10 * time.Minute
	maxChunkedContents = 1000
	// leastChunkBytes holds any character, and one group of base64.
	leastChunkBytes = 4
)

// Window chooses a part of the content, in bytes.
type Window struct {
	// ID names content that was fetched before.
	ID           string
	Start, Limit int
	// Truncate drops what is past the limit, where it would be kept for later calls.
	Truncate bool
}

// Chunk is a part of the content, and how to get the rest.
type Chunk struct {
	Content
	IsChunked   bool   `json:"isChunked"`
	ID          string `json:"chunkId,omitempty"`
	StartCursor int    `json:"startCursor"`
	TotalBytes  int    `json:"totalBytes"`
	// FetchedBytes is the next chunk's cursor.
	FetchedBytes   int  `json:"fetchedBytes"`
	RemainingBytes int  `json:"remainingBytes"`
	HasMoreChunks  bool `json:"hasMoreChunks"`
	IsLastChunk    bool `json:"isLastChunk"`
	Truncated      bool `json:"truncated,omitempty"`
}

// chunkKey finds content by its id, or an id by the request that it answered.
type chunkKey struct {
	endUser, id string
	request     fingerprint
}

// Read gives one chunk. The first call fetches, and later ones are answered from memory.
func (r *Reader) Read(ctx context.Context, caller Caller, request Request, window Window) (*Chunk, error) {
	if window.Start < 0 || (window.Limit != 0 && window.Limit < leastChunkBytes) {
		return nil, invalid("chunk.badWindow", messages.Values{"Least": leastChunkBytes})
	}
	// What decides the content; a caller may well drop the rest when it asks for more.
	asked := fingerprintOf(request.URL, request.Format, request.Raw)
	exactly := chunkKey{endUser: caller.EndUser, request: fingerprintOf(request)}
	id := window.ID
	if id == "" && window.Start > 0 {
		id, _ = r.latest.Get(exactly)
	}
	content, found := r.contents.Get(chunkKey{caller.EndUser, id, asked})
	switch {
	case found && request.CloseBrowser:
		caller.Engine.Browser.StopWhenIdle()
	case found:
	case window.ID != "":
		return nil, invalid("chunk.unknown", messages.Values{"Minutes": chunkLifetime.Minutes()})
	default:
		var err error
		if content, err = r.Fetch(ctx, caller, request); err != nil {
			return nil, err
		}
	}
	if window.Start > len(content.Text) {
		return nil, invalid("chunk.pastEnd", messages.Values{"Total": len(content.Text)})
	}
	chunk := cut(content, window.Start, cmp.Or(window.Limit, defaultLimit(*content, window.Start)))
	if window.Truncate {
		chunk.Truncated, chunk.IsChunked, chunk.HasMoreChunks, chunk.IsLastChunk = chunk.HasMoreChunks, false, false, true
	} else if chunk.ID = id; chunk.IsChunked && !found {
		chunk.ID = strings.ToLower(rand.Text())
		weight := max(len(content.Text), chunkCacheBytes/maxChunkedContents)
		r.contents.Update(chunkKey{caller.EndUser, chunk.ID, asked}, func(*Content) (*Content, int) { return content, weight })
		r.latest.Update(exactly, func(string) (string, int) { return chunk.ID, 1 })
	}
	caller.Log.Info("chunk", "cached", found, "from", chunk.StartCursor, "to", chunk.FetchedBytes, "of", chunk.TotalBytes)
	return chunk, nil
}

// defaultLimit counts the bytes that fit, since JSON takes two for a quote or a line break, and six for another control character.
func defaultLimit(content Content, start int) int {
	text := content.Text[start:]
	content.Text = ""
	others, _ := json.Marshal(content)
	room := max(defaultChunkChars-len(others), defaultChunkChars/4)
	for i := range len(text) {
		switch room--; {
		case strings.IndexByte("\"\\\n\r\t", text[i]) >= 0:
			room--
		case text[i] < ' ':
			room -= 5
		}
		if room < 0 {
			return i
		}
	}
	// cut may move the start back.
	return len(text) + leastChunkBytes
}

// cut moves both ends back to where a character, or a group of base64, starts.
func cut(content *Content, start, limit int) *Chunk {
	text := content.Text
	align := func(at int) int {
		if content.Encoding != "" {
			return at - at%leastChunkBytes
		}
		for at > 0 && at < len(text) && !utf8.RuneStart(text[at]) {
			at--
		}
		return at
	}
	start = align(start)
	end := align(start + min(limit, len(text)-start))
	chunk := &Chunk{
		Content: *content, IsChunked: end-start < len(text), StartCursor: start, TotalBytes: len(text),
		FetchedBytes: end, RemainingBytes: len(text) - end, HasMoreChunks: end < len(text), IsLastChunk: end == len(text),
	}
	chunk.Text = text[start:end]
	return chunk
}

// Notes say in words what a client that shows only text would miss.
func (c *Chunk) Notes() []string {
	var notes []string
	progress := messages.Values{"From": c.StartCursor, "To": c.FetchedBytes, "Total": c.TotalBytes, "Left": c.RemainingBytes, "ID": c.ID}
	switch {
	case c.Truncated:
		notes = append(notes, messages.Text("chunk.truncated", progress))
	case c.HasMoreChunks:
		notes = append(notes, messages.Text("chunk.more", progress))
	case c.IsChunked:
		notes = append(notes, messages.Text("chunk.last", progress))
	}
	if c.Encoding != "" {
		notes = append(notes, messages.Text("chunk.base64", nil))
	}
	if c.EngineReason != "" {
		notes = append(notes, c.EngineReason)
	}
	if c.Metadata != nil && c.StartCursor == 0 {
		metadata, _ := json.Marshal(c.Metadata)
		notes = append(notes, messages.Text("chunk.metadata", messages.Values{"JSON": string(metadata)}))
	}
	return append(notes, c.Warnings...)
}
