package app

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"apimemcp/compiler"
	"apimemcp/compiler/recording"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/web"
)

// Recording is a recorded browser session, to be made into a template.
type Recording struct {
	Text string
	// ID defaults to the recording's title, else to Name.
	ID, Name string
	// Force replaces a template of that id.
	Force bool
}

// ImportRecording stores a recording as a template. It is not replayed, since it may write.
func (a *App) ImportRecording(ctx context.Context, source Recording) (*Registered, error) {
	imported, err := recording.Import(source.Text)
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "%w", err)
	}
	start, err := web.ParseURL(imported.StartURL)
	if err != nil {
		return nil, err
	}
	registration := Registration{ID: cmp.Or(source.ID, slug(imported.Title), slug(source.Name), "recording"), Steps: imported.Steps, Existing: Refuse}
	if source.Force {
		registration.Existing = Replace
	}
	settings := map[string]any{
		"domainPattern": strings.TrimPrefix(start.Hostname(), "www."), "fixedTargetUrl": imported.StartURL,
		"description": imported.Title, "inputSchema": imported.InputSchema,
	}
	if err := convert(settings, &registration.Settings); err != nil {
		return nil, err
	}
	registered, err := a.Register(ctx, registration)
	if err != nil {
		return nil, err
	}
	registered.Notes = append(registered.Notes, imported.Warnings...)
	registered.Notes = append(registered.Notes, "It has not been replayed, since that repeats what was recorded. To do so: apimemcp run "+registered.ID+" --watch")
	return registered, nil
}

// slug makes an id of a title, or "" if nothing of it is left.
func slug(title string) string {
	id := regexp.MustCompile(`[^a-z0-9]+`).ReplaceAllString(strings.ToLower(title), "-")
	return strings.Trim(id[:min(len(id), compiler.MaxIDLength)], "-")
}
