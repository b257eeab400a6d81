// Package auto decides when the static engine's answer may stand for Chromium's. Like a
// JIT it trusts only pages like those on which both were seen to agree, under guards.
package auto

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// maxSignatures bounds each list of a profile. The oldest trusted page is forgotten first.
const maxSignatures = 256

// Evidence is what one static run showed.
type Evidence struct {
	Signature string
	// Queries tells whether each of the script's lookups matched.
	Queries map[string]bool
	Shape   *template.Shape
	// Empty is set for a result with no content, which proves nothing.
	Empty bool

	pages []string
}

// AddPage adds one page of a run. A run of several is signed by the set of their signatures,
// and a lookup counts as matched only if it did on all of them.
func (e *Evidence) AddPage(signature string, matches map[string]int) {
	if e.pages == nil {
		e.Queries = map[string]bool{}
		for query := range matches {
			e.Queries[query] = true
		}
	}
	for query := range e.Queries {
		e.Queries[query] = e.Queries[query] && matches[query] > 0
	}
	if at, known := slices.BinarySearch(e.pages, signature); !known {
		e.pages = slices.Insert(e.pages, at, signature)
	}
	if e.Signature = signature; len(e.pages) > 1 {
		e.Signature = add(emptyDigest, strings.Join(e.pages, "")).String()
	}
}

// Doubt says which guard a static answer fails, or "" if it may be returned.
func Doubt(profile *template.Profile, seen Evidence) string {
	switch {
	case profile.Derivation != nil:
		// It gives no answer that fails its own guards.
		return ""
	case slices.Contains(profile.Distrusted, seen.Signature):
		return "on a page with this code the engines disagreed"
	case len(profile.Pages) == 0:
		return "the engines have not yet been seen to agree"
	case !slices.Contains(profile.Pages, seen.Signature):
		return "the page's scripts, embedded data or encoding are new to the profile"
	}
	return doubtResult(profile, seen)
}

func doubtResult(profile *template.Profile, seen Evidence) string {
	for _, selector := range profile.Selectors {
		if !seen.Queries[selector] {
			return fmt.Sprintf("%.100q, which always matched, matched nothing in the page as served", selector)
		}
	}
	if seen.Empty {
		return "the page as served gave an empty result"
	}
	if changes := shape.Changes(profile.Shape, seen.Shape); changes != nil {
		return "in the page as served, " + changes[0].String()
	}
	return ""
}

// CanTeach reports whether comparing this run with Chromium's could change the profile.
func CanTeach(profile *template.Profile, seen Evidence) bool {
	return profile.Derivation == nil && !slices.Contains(profile.Distrusted, seen.Signature) && len(profile.Distrusted) < maxSignatures
}

// Agreed returns the profile widened to a page on which both engines gave the same data.
func Agreed(profile *template.Profile, seen Evidence) *template.Profile {
	if seen.Empty || !CanTeach(profile, seen) || (profile.Strict && doubtResult(profile, seen) != "") {
		return profile
	}
	next := *profile
	if profile.Shape == nil {
		next.Selectors = slices.Sorted(maps.Keys(seen.Queries))
	}
	next.Selectors = slices.DeleteFunc(slices.Clone(next.Selectors), func(selector string) bool { return !seen.Queries[selector] })
	next.Shape = shape.Merge(profile.Shape, seen.Shape)
	if !slices.Contains(profile.Pages, seen.Signature) {
		next.Pages = slices.Concat(profile.Pages[max(0, len(profile.Pages)+1-maxSignatures):], []string{seen.Signature})
	}
	return &next
}

// Disagreed returns a profile that will go on refusing a page on which the static answer
// was wrong, whatever it learns later.
func Disagreed(profile *template.Profile, seen Evidence) *template.Profile {
	next := *profile
	switch {
	case seen.Empty || !CanTeach(profile, seen):
		// No profile ever accepts these.
		return profile
	case slices.Contains(profile.Pages, seen.Signature) && doubtResult(profile, seen) != "":
		next.Strict = true
	default:
		next.Distrusted = slices.Concat(profile.Distrusted, []string{seen.Signature})
	}
	return &next
}
