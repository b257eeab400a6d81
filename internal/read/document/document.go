// Package document reads PDF, docx, xlsx and xls files. Each is read in a child process, so
// that a hostile one can take down, hang or bloat nothing but that.
package document

import (
	"bytes"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"time"

	"apimemcp/internal/read/messages"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// The first bytes of each container.
const (
	pdfMagic      = "%PDF-"
	zipMagic      = "PK\x03\x04"
	compoundMagic = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// Info describes a document.
type Info struct {
	// Kind is pdf, docx, xlsx or xls.
	Kind   string   `json:"kind"`
	Pages  int      `json:"pages,omitempty"`
	Sheets []string `json:"sheets,omitempty"`
	// Truncated is set if a limit ended the text early.
	Truncated bool `json:"truncated,omitempty"`
}

// Document is a file's text.
type Document struct {
	Info
	Text     string
	Warnings []string
}

// Options say how to write the text.
type Options struct {
	// URL is where relative links start.
	URL string
	// Plain asks for plain text in place of Markdown.
	Plain bool
}

// job goes to the child in childVariable, and the file on its stdin.
type job struct {
	Options
	// Deadline ends a child whose parent has died.
	Deadline time.Time
}

// answer comes back on its stdout.
type answer struct {
	Document
	Code  fault.Code
	Error string
}

// Recognizes goes by the file itself, since servers often give the wrong type or none.
func Recognizes(file []byte, mediaType string) bool {
	return bytes.HasPrefix(file, []byte(zipMagic)) || bytes.HasPrefix(file, []byte(compoundMagic)) ||
		bytes.HasPrefix(bytes.TrimLeft(file, "\ufeff \t\r\n"), []byte(pdfMagic)) ||
		(mediaType == "application/pdf" && bytes.Contains(file[:min(len(file), 1024)], []byte(pdfMagic)))
}

var children = make(chan struct{}, runtime.NumCPU())

// Read reads a file that Recognizes accepted.
func Read(ctx context.Context, file []byte, options Options) (*Document, error) {
	select {
	case children <- struct{}{}:
		defer func() { <-children }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	order, err := json.Marshal(job{options, time.Now().Add(template.MaxTimeout)})
	if err != nil {
		return nil, err
	}
	child := exec.CommandContext(ctx, program)
	child.Env, child.Stdin = append(os.Environ(), childVariable+"="+string(order)), bytes.NewReader(file)
	output, err := child.Output()
	var reply answer
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case child.ProcessState == nil:
		return nil, errNoProcess(err)
	case child.ProcessState.ExitCode() == statusOutOfMemory:
		return nil, errOutOfMemory()
	case err != nil || json.Unmarshal(output, &reply) != nil:
		return nil, errDamaged()
	case reply.Error != "":
		return nil, fault.New(reply.Code, "%w", messages.Translated(reply.Error))
	}
	return &reply.Document, nil
}

func errDamaged() error   { return messages.Fault(fault.Unsupported, "document.damaged", nil) }
func errEncrypted() error { return messages.Fault(fault.Unsupported, "document.encrypted", nil) }
func errOtherKind() error { return messages.Fault(fault.Unsupported, "document.otherKind", nil) }

func errNoProcess(cause error) error {
	return messages.Fault(fault.Unsupported, "document.noProcess", messages.Values{"Cause": cause})
}

func errOutOfMemory() error {
	return messages.Fault(fault.TooLarge, "document.memory", messages.Values{"MB": maxMemory >> 20})
}
