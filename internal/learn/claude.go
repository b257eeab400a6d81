package learn

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"apimemcp/internal/learn/claude"
	"apimemcp/internal/learn/survey"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/template"
)

// improveNames returns the candidates with the ids that Claude suggests, or as they are.
func (d *Adopted) improveNames(ctx context.Context, candidates []Candidate) []Candidate {
	client := claude.FromEnvironment()
	if client == nil {
		d.warn("The names were not improved, since %s is not set.", claude.KeyVariable)
		return candidates
	}
	var operations []claude.Operation
	for _, candidate := range candidates {
		proposed, _, _ := propose(candidate, freeID(candidate.ID, nil)) // One that does not compile is reported when it is chosen.
		operations = append(operations, claude.Operation{ID: candidate.ID, Description: proposed.Description, Inputs: proposed.Inputs, MayWrite: proposed.MayWrite})
	}
	names, err := client.Names(ctx, operations)
	if err != nil {
		d.warn("%v", err)
	}
	candidates = slices.Clone(candidates)
	for i, candidate := range candidates {
		if name, ok := names[candidate.ID]; ok {
			candidates[i].ID = name
		}
		candidates[i].SignIn = cmp.Or(names[candidate.SignIn], candidate.SignIn)
	}
	return candidates
}

// rankWithClaude returns nil, which ranks by words, without a key or for a crawl with a login. After one failure it asks no more.
func (work *SiteCrawl) rankWithClaude(warn func(string)) survey.Ranker {
	client := claude.FromEnvironment()
	if client == nil || work.Settings.Goal == "" {
		return nil
	} else if work.Settings.SignIn || work.Cookies+work.Connection != "" || template.RedactURL(work.URL) != work.URL {
		warn("Links were ranked by words: Claude is not shown pages that are seen with secrets.")
		return nil
	}
	return func(ctx context.Context, goal string, found []crawl.Found) []crawl.Found {
		if found = survey.ByWords(ctx, goal, found); client == nil {
			return found
		}
		links := make([]claude.Link, len(found))
		for i, link := range found {
			address := template.RedactURL(link.URL.String())
			links[i] = claude.Link{Text: link.Text, Path: strings.TrimPrefix(address, template.URLPrefix(address))}
		}
		order, err := client.Rank(ctx, goal, links)
		if err != nil {
			client = nil
			warn(err.Error() + " Links were ranked by words.")
		}
		ranked := make([]crawl.Found, len(order))
		for i, place := range order {
			ranked[i] = found[place]
		}
		return ranked
	}
}
