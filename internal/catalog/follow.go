package catalog

import (
	"maps"
	"slices"
	"strings"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

type loader = func(id string) (*workspace.Entry, string, error)

// link gives a template those that it follows.
func link(compiled *template.Template, load func(id string) (*template.Template, error)) (*template.Template, error) {
	linked, diagnostics := compiler.Link(compiled, load)
	if linked == nil {
		return nil, &Refusal{Diagnostics: diagnostics, Script: "templates/" + compiled.ID + ".js"}
	}
	return linked, nil
}

// linkStored is link with the templates as load has them.
func linkStored(compiled *template.Template, load loader) (*template.Template, error) {
	return link(compiled, func(id string) (*template.Template, error) { return compileFrom(load, id) })
}

func compileFrom(load loader, id string) (*template.Template, error) {
	entry, source, err := load(id)
	if err != nil {
		return nil, Missing(id, err)
	}
	compiled, _, err := CompileStored(entry, source)
	return compiled, err
}

// linkedCopy is a template as it was last linked, and the parts that went into it.
type linkedCopy struct {
	linked *template.Template
	parts  map[*template.Template]bool
}

// linkLoaded gives the same pointer for as long as neither the template nor any that it follows has changed.
func (s *Service) linkLoaded(compiled *template.Template) (*template.Template, error) {
	parts := map[*template.Template]bool{compiled: true}
	linked, err := link(compiled, func(id string) (*template.Template, error) {
		part, err := s.loadAlone(id)
		parts[part] = true
		return part, err
	})
	known, _ := s.linked.Load(compiled.ID)
	if hit, ok := known.(linkedCopy); ok && err == nil && maps.Equal(hit.parts, parts) {
		return hit.linked, nil
	} else if err == nil {
		s.linked.Store(compiled.ID, linkedCopy{linked, parts})
	}
	return linked, err
}

// followersOf lists the templates that lead to this one or are signed in by it, at any depth.
func followersOf(id string, entries []*workspace.Entry) []string {
	found := []string{id}
	for i := 0; i < len(found); i++ {
		for _, entry := range entries {
			leads := entry.SignIn == found[i] || slices.ContainsFunc(entry.Follow, func(follow template.Follow) bool { return follow.Template == found[i] })
			if leads && !slices.Contains(found, entry.ID) {
				found = append(found, entry.ID)
			}
		}
	}
	return found[1:]
}

// guardFollowers makes a change to a template, unless that breaks one which follows it.
func guardFollowers(tx *workspace.Tx, id string, change func() error) error {
	problemOf := func(follower string) error {
		compiled, err := compileFrom(tx.Load, follower)
		if err == nil {
			_, err = linkStored(compiled, tx.Load)
		}
		return err
	}
	working := slices.DeleteFunc(followersOf(id, tx.Entries()), func(follower string) bool { return problemOf(follower) != nil })
	if err := change(); err != nil {
		return err
	}
	for _, follower := range working {
		if refusal, ok := problemOf(follower).(*Refusal); ok { //nolint:errorlint // It is never wrapped.
			cause, relation, setting := refusal.Diagnostics[0], "follows", "follow"
			if cause.Field == "signIn" {
				relation, setting = "is signed in by", cause.Field
			}
			return fault.New(fault.InvalidInput, "Nothing was changed, since %q %s %q and would stop working: %s Change its %s first.",
				follower, relation, id, strings.TrimSuffix(cause.Message, " List the templates, or register it."), setting)
		}
	}
	return nil
}
