package claude

import (
	"context"
	"regexp"
	"slices"
	"sync"
)

// MaxItems limits the templates or links in one question.
const MaxItems = 100

// Choose gives the index of the candidate that plays the part of an element that is gone, or -1.
func (c *Client) Choose(ctx context.Context, was string, candidates []string) (int, error) {
	const task = "A web page was redesigned. `was` describes elements of the old page, and `candidates` elements of the new one. " +
		"Give the index, from 0, of the candidate that has the same meaning. Give -1 if none has or you are unsure: a wrong choice is far worse than none."
	choice, err := ask[int](ctx, c, task, `{"type":"integer"}`, map[string]any{"was": was, "candidates": candidates})
	if err != nil || choice < 0 || choice >= len(candidates) {
		return -1, err
	}
	return choice, nil
}

// Operation is what a template is named by.
type Operation struct {
	ID          string   `json:"id"`
	Description string   `json:"description"`
	Inputs      []string `json:"inputs"`
	MayWrite    bool     `json:"mayWrite"`
}

var validName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][a-z0-9]{0,19}(-[a-z0-9]{1,20}){0,4}$`) })

// Names suggests a name for operations, by their id. One for which no good name came is left out.
func (c *Client) Names(ctx context.Context, operations []Operation) (map[string]string, error) {
	const task = "These are operations of one website. Map each id to a short, distinct name in kebab-case, verb first, that says what it does, " +
		"such as search-products."
	operations = operations[:min(len(operations), MaxItems)]
	answered, err := ask[map[string]string](ctx, c, task, `{"type":"object","additionalProperties":{"type":"string"}}`, operations)
	names, taken := map[string]string{}, map[string]bool{}
	for _, operation := range operations {
		if name := answered[operation.ID]; validName().MatchString(name) && !taken[name] {
			names[operation.ID], taken[name] = name, true
		}
	}
	return names, err
}

// Link is a link as it is ranked.
type Link struct {
	Index int    `json:"index"`
	Text  string `json:"text"`
	Path  string `json:"path"`
}

// Rank gives every link's place in links once: those that serve the goal best first, and then the rest as they were.
func (c *Client) Rank(ctx context.Context, goal string, links []Link) ([]int, error) {
	const task = "A crawler is to reach `goal`. List the indexes of the links that lead towards it, the most promising first."
	offered := slices.Clone(links[:min(len(links), MaxItems)])
	for i := range offered {
		offered[i].Index = i
	}
	best, err := ask[[]int](ctx, c, task, `{"type":"array","items":{"type":"integer"}}`, map[string]any{"goal": goal, "links": offered})
	var order []int
	for _, i := range best {
		if i >= 0 && i < len(offered) && !slices.Contains(order, i) {
			order = append(order, i)
		}
	}
	ranked := len(order)
	for i := range links {
		if !slices.Contains(order[:ranked], i) {
			order = append(order, i)
		}
	}
	return order, err
}
