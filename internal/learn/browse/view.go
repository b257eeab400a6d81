package browse

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/locate"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/script"
)

const (
	// PartBytes keeps a reply under 10 KB, with its JSON escapes and the fields around the page.
	PartBytes = 8000
	maxFrames = 10
	// goneBytes is how much of what an action removed is quoted.
	goneBytes = 500
)

var (
	//go:embed page/refs.js
	refsSource string
	//go:embed page/view.js
	viewSource string
)

var errDisturbed = fault.New(fault.Script, "The page's own code disturbed the script that reads it.")

// ViewOptions chooses what a snapshot shows. The zero value is the page's first part.
type ViewOptions struct {
	// Part counts from 1.
	Part int
	// Find keeps the lines that have this text, in any letter case.
	Find string
}

// View is what an agent sees of a session.
type View struct {
	Session string `json:"sessionId"`
	URL     string `json:"url"`
	Title   string `json:"title,omitempty"`
	// Page is one of Parts parts. After an action that changed little, Changes takes its place.
	Page     string   `json:"page,omitempty"`
	Changes  string   `json:"changes,omitempty"`
	Part     int      `json:"part,omitempty"`
	Parts    int      `json:"parts,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// frameView is what viewPage gives for one document.
type frameView struct {
	Title string
	Lines []struct{ Text, Frame string }
	Cut   bool
	Next  int
}

// withRefs is an expression in which refs numbers the page's elements.
func (s *Session) withRefs(expression string) string {
	return fmt.Sprintf(
		"(() => {\n%s\nconst refs = createRefs(%d);\nreturn %s;\n})()",
		locate.Source+script.ElementStep+refsSource+viewSource,
		len(s.frames),
		expression,
	)
}

func (s *Session) ask(ctx context.Context, frame []string, expression string, answer any) error {
	value, err := s.browser.Evaluate(ctx, s.withRefs(expression), frame...)
	if err != nil {
		return err
	}
	if json.Unmarshal(value, answer) != nil {
		return errDisturbed
	}
	return nil
}

// noteRefs takes the numbers up to next as given out in a frame.
func (s *Session) noteRefs(next int, frame []string) {
	const mostAtOnce = 1 << 20
	for range min(next-len(s.frames), mostAtOnce) {
		s.frames = append(s.frames, frame)
	}
}

// read returns the lines of the page, with those of its frames in their places.
func (s *Session) read(ctx context.Context) (*View, []string, error) {
	view, frames := &View{Session: s.id}, 0
	var lines []string
	var add func(frame []string, indent string) error
	add = func(frame []string, indent string) error {
		var page frameView
		if err := s.ask(ctx, frame, "viewPage(refs)", &page); err != nil {
			return err
		}
		if s.noteRefs(page.Next, frame); frame == nil {
			view.Title = s.browser.Conceal(page.Title)
		}
		if page.Cut {
			view.Warnings = append(view.Warnings, "The page's text is cut after a million characters.")
		}
		for _, line := range page.Lines {
			if lines = append(lines, indent+line.Text); line.Frame == "" {
				continue
			}
			if frames++; frames > maxFrames || add(append(slices.Clip(frame), line.Frame), indent+"  ") != nil {
				lines = append(lines, indent+"  (not read)")
			}
		}
		return nil
	}
	if err := add(nil, ""); err != nil {
		return nil, nil, err
	}
	view.URL, view.Warnings = s.browser.Location(), append(view.Warnings, s.browser.Warnings()...)
	return view, strings.Split(s.browser.Conceal(strings.Join(lines, "\n")), "\n"), nil
}

// Snapshot shows the page as it is now.
func (s *Session) Snapshot(ctx context.Context, look ViewOptions) (*View, error) {
	view, lines, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	if wanted := strings.ToLower(look.Find); wanted == "" {
		s.seen = lines
	} else if lines = slices.DeleteFunc(lines, func(line string) bool { return !strings.Contains(strings.ToLower(line), wanted) }); len(lines) == 0 {
		lines = []string{"(no line has that text)"}
	}
	return view, view.show(lines, max(look.Part, 1))
}

func (v *View) show(lines []string, part int) error {
	parts := split(lines, PartBytes)
	if part > len(parts) {
		return fault.New(fault.InvalidInput, "There is no part %d; the last is %d.", part, len(parts))
	}
	if v.Page = parts[part-1]; strings.TrimSpace(v.Page) == "" {
		v.Page = "(the page shows nothing)"
	}
	if len(parts) > 1 {
		v.Part, v.Parts = part, len(parts)
	}
	return nil
}

// split joins whole lines into at least one part.
func split(lines []string, limit int) (parts []string) {
	from, size := 0, 0
	for i, line := range lines {
		if size += len(line) + 1; size > limit && i > from {
			parts, from, size = append(parts, strings.Join(lines[from:i], "\n")), i, len(line)+1
		}
	}
	return append(parts, strings.Join(lines[from:], "\n"))
}

// changes shows how the page differs from what the agent has seen, or the page if that is shorter.
func (s *Session) changes(ctx context.Context) (*View, error) {
	view, lines, err := s.read(ctx)
	if err != nil {
		return nil, err
	}
	added, gone := without(lines, s.seen, "+ "), without(s.seen, lines, "- ")
	if s.seen = lines; 2*len(added) > len(lines) || len(split(added, PartBytes-goneBytes)) > 1 {
		return view, view.show(lines, 1)
	}
	if quoted := strings.Join(gone, "\n"); len(quoted) > goneBytes {
		gone = []string{fmt.Sprintf("- (%d lines)", len(gone))}
	}
	if view.Changes = strings.Join(append(gone, added...), "\n"); view.Changes == "" {
		view.Changes = "(none)"
	}
	return view, nil
}

// without marks the lines that others lack.
func without(lines, others []string, mark string) (rest []string) {
	count := make(map[string]int, len(others))
	for _, line := range others {
		count[line]++
	}
	for _, line := range lines {
		if count[line]--; count[line] < 0 {
			rest = append(rest, mark+strings.TrimSpace(line))
		}
	}
	return rest
}
