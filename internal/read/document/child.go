package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"apimemcp/internal/read/markup"
	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

const (
	childVariable     = "APIMEMCP_DOCUMENT_JOB"
	statusOutOfMemory = 70

	maxMemory    = 1 << 30
	maxTextBytes = 8 << 20
)

// The child is this same program. Taking over here makes that work in any program that can
// call Read, with nothing to remember in its main.
func init() {
	if order := os.Getenv(childVariable); order != "" {
		if err := serve(order); err != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func serve(order string) error {
	var wanted job
	if err := json.Unmarshal([]byte(order), &wanted); err != nil {
		return err
	}
	go watch(wanted.Deadline)
	file, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	var reply answer
	if reply.Document, err = convert(file, wanted.Options); fault.CodeOf(err) != "" {
		reply.Code, reply.Error = fault.CodeOf(err), err.Error()
	} else if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(reply)
}

func watch(deadline time.Time) {
	// The process is short-lived, so it collects little until it nears the limit.
	debug.SetGCPercent(400)
	debug.SetMemoryLimit(maxMemory * 3 / 4)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for now := range time.Tick(10 * time.Millisecond) {
		if metrics.Read(heap); heap[0].Value.Uint64() > maxMemory {
			os.Exit(statusOutOfMemory)
		} else if now.After(deadline) {
			os.Exit(1)
		}
	}
}

// draft is a document as HTML, from which both forms of text are made.
type draft struct {
	Document
	strings.Builder
	textBytes int
}

func convert(file []byte, options Options) (Document, error) {
	read := readPDF
	if bytes.HasPrefix(file, []byte(zipMagic)) {
		read = readArchive
	} else if bytes.HasPrefix(file, []byte(compoundMagic)) {
		read = readXLS
	}
	var out draft
	if err := read(file, &out); err != nil {
		return Document{}, err
	}
	address, err := web.ParseURL(options.URL)
	if err != nil {
		return Document{}, err
	}
	page, err := markup.Parse(out.String(), address, nil)
	if err != nil {
		return Document{}, err
	}
	if options.Plain {
		out.Text, err = page.Text()
	} else {
		out.Text, err = page.Markdown()
	}
	return out.Document, err
}

// text adds the document's own words, as far as the limit allows.
func (d *draft) text(words string) {
	if room := maxTextBytes - d.textBytes; len(words) > room {
		words = strings.ToValidUTF8(words[:room], "")
		d.textBytes = maxTextBytes - len(words)
		d.stop("document.textLimit", maxTextBytes>>20)
	}
	d.textBytes += len(words)
	d.WriteString(textToHTML.Replace(words))
}

func (d *draft) element(tag, words string) {
	fmt.Fprintf(d, "<%s>", tag)
	d.text(words)
	fmt.Fprintf(d, "</%s>", tag)
}

// comment sets a reviewer's words apart from the document's.
func comment(words string) string {
	return "(comment: " + strings.TrimSpace(words) + ")"
}

// stop notes the first limit that was reached.
func (d *draft) stop(message string, limit int) {
	if !d.Truncated {
		d.Truncated, d.Warnings = true, append(d.Warnings, messages.Text(message, messages.Values{"Limit": limit}))
	}
}
