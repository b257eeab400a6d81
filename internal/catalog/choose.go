package catalog

import (
	"fmt"
	"net/url"
	"strings"

	"apimemcp/compiler"
	"apimemcp/internal/workspace"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Choose returns the id of the template that serves a URL.
func (s *Service) Choose(rawURL string) (string, error) {
	target, err := web.ParseURL(rawURL)
	if err != nil {
		return "", err
	}
	entries, err := s.Workspace.Entries()
	if err != nil {
		return "", err
	}
	var best, writer *workspace.Entry
	for _, entry := range entries {
		if !serves(entry, target) || (best != nil && !outranks(entry, best)) {
			continue
		}
		if s.mayWrite(entry.ID) {
			writer = entry
		} else {
			best = entry
		}
	}
	switch {
	case best != nil:
		return best.ID, nil
	case writer != nil:
		return "", fault.New(fault.NoTemplate, "Template %q serves %s, but it may write, so it runs only by its templateId. If it only reads, mark it readOnly.",
			writer.ID, web.Show(target))
	}
	return "", fault.New(fault.NoTemplate, "No registered template matches the domain for %s. Inspect the page and register one, or name a templateId.",
		web.Show(target))
}

// mayWrite is false for a template that does not compile, so that its own error is the one shown.
func (s *Service) mayWrite(id string) bool {
	compiled, err := s.Load(id)
	return err == nil && compiled.MayWrite()
}

// serves reports whether a template may be chosen for a URL. Steps act on a site, so they
// run only when asked for by id.
func serves(entry *workspace.Entry, target *url.URL) bool {
	return entry.Kind == "" && template.Covers(DomainOf(entry), target.Hostname()) && entry.MatchesPath(target)
}

// DomainOf normalises a pattern that was written by hand, and costs little for the rest.
func DomainOf(entry *workspace.Entry) string {
	if strings.Trim(entry.Domain, "abcdefghijklmnopqrstuvwxyz0123456789.-") == "" && !strings.HasPrefix(entry.Domain, ".") {
		return entry.Domain
	}
	domain, _ := compiler.NormalizeDomain(entry.Domain)
	return domain
}

// outranks prefers the user's own template to the registry's, then the longer domain, then
// the more exact urlPattern, then the newer template.
func outranks(a, b *workspace.Entry) bool {
	if a.FromRegistry() != b.FromRegistry() {
		return b.FromRegistry()
	}
	if longer := len(DomainOf(a)) - len(DomainOf(b)); longer != 0 {
		return longer > 0
	}
	exactness := func(e *workspace.Entry) int { return len(e.URLPattern) - strings.Count(e.URLPattern, "*") }
	if exactness(a) != exactness(b) {
		return exactness(a) > exactness(b)
	}
	return a.UpdatedAt >= b.UpdatedAt
}

// takeovers names the templates that entry now shadows in choice by URL.
func takeovers(entry *workspace.Entry, all []*workspace.Entry) []string {
	const mostNamed = 5
	var shadowed []string
	for _, other := range all {
		rival := other.ID != entry.ID && other.Kind == "" && entry.Kind == "" && DomainOf(other) == entry.Domain && other.URLPattern == entry.URLPattern
		if rival && outranks(entry, other) {
			shadowed = append(shadowed, fmt.Sprintf("%q", other.ID))
		}
	}
	if shadowed == nil {
		return nil
	}
	if len(shadowed) > mostNamed {
		shadowed = append(shadowed[:mostNamed], fmt.Sprintf("and %d more", len(shadowed)-mostNamed))
	}
	return []string{fmt.Sprintf("%q takes over choice by URL on %s from %s. Each still runs by its id. Give each a urlPattern to share the domain.",
		entry.ID, entry.Domain, strings.Join(shadowed, ", "))}
}

// yields names the user's own templates that keep choice by URL from a registry template.
func yields(entry *workspace.Entry, all []*workspace.Entry) []string {
	if !entry.FromRegistry() || entry.Kind != "" {
		return nil
	}
	var ids []string
	for _, other := range all {
		overlaps := template.Covers(DomainOf(other), entry.Domain) || template.Covers(entry.Domain, DomainOf(other))
		if !other.FromRegistry() && other.Kind == "" && overlaps {
			ids = append(ids, other.ID)
		}
	}
	if ids == nil {
		return nil
	}
	return []string{fmt.Sprintf("Your own templates keep choice by URL where they apply (%.200s); there, run %q by its id.", strings.Join(ids, ", "), entry.ID)}
}

// Resolve returns the template with this id, or with no id the one that serves the URL.
func (s *Service) Resolve(id, rawURL string) (*template.Template, error) {
	if id != "" {
		return s.Load(id)
	}
	if rawURL == "" {
		return nil, fault.New(fault.InvalidInput, "targetUrl or templateId is required.")
	}
	id, err := s.Choose(rawURL)
	if err != nil {
		return nil, err
	}
	return s.Load(id)
}
