package command

import (
	"context"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/template"
)

// Tracker follows a batch for someone who is not at the terminal.
type Tracker interface {
	Report(batch.Progress)
	End(succeeded bool)
}

// Host is what a program with a workspace adds to Execute and Stream.
type Host struct {
	// Track is called when a batch or a file is begun, whose runs get the context that it returns.
	Track func(context.Context) (context.Context, Tracker)
	// TemplateFor returns the template that serves a URL, or nil. It is for a command that names none.
	TemplateFor func(url string) *template.Template
}

type hostKey struct{}

// WithHost is for the context of a command.
func WithHost(ctx context.Context, host Host) context.Context {
	return context.WithValue(ctx, hostKey{}, host)
}

func hostOf(ctx context.Context) Host {
	host, _ := ctx.Value(hostKey{}).(Host)
	return host
}
