package site

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"apimemcp/compiler/locate"
	"apimemcp/runtime/template"
)

// The values of Change.ChangeType.
const (
	Added          = "added"
	Removed        = "removed"
	Modified       = "modified"
	SelectorBroken = "selector-broken"
)

// Change is one way in which a site differs from its last crawl.
type Change struct {
	ChangeType string `json:"changeType"`
	// ElementType is page, form, field, button or link; or template, for a selector that broke.
	ElementType string `json:"elementType"`
	ElementID   string `json:"elementId"`
	PageID      string `json:"pageId"`
	Description string `json:"description"`
	Timestamp   string `json:"timestamp"`
	OldValue    string `json:"oldValue,omitempty"`
	NewValue    string `json:"newValue,omitempty"`
}

// compared is a page or an element of one, as it is compared.
type compared struct {
	kind, id, name string
	// facts are pairs of a name and a value.
	facts [][2]string
	// selectors are set only on the first page that has the element.
	selectors locate.Selectors
	parts     []compared
}

func (p compared) key() string { return p.kind + " " + p.id }

// PathOf is an address without its origin.
func PathOf(address string) string { return strings.TrimPrefix(address, template.URLPrefix(address)) }

func partsOf(descriptor *Descriptor) (pages []compared) {
	for _, page := range descriptor.Pages {
		whole := compared{kind: "page", id: page.ID, name: "/" + strings.TrimPrefix(PathOf(page.URL), "/"), facts: [][2]string{{"title", page.Title}}}
		for _, form := range page.Forms {
			whole.parts = append(whole.parts, formPart(form))
		}
		for _, button := range page.Buttons {
			if !slices.ContainsFunc(page.Forms, func(form Form) bool { return form.Submit != nil && form.Submit.Text == button.Text }) {
				whole.parts = append(whole.parts, buttonPart(button, button.ID))
			}
		}
		for _, link := range page.Links {
			whole.parts = append(whole.parts, compared{
				kind: "link", id: link.ID, name: link.Text, selectors: link.Selectors, facts: [][2]string{{"text", link.Text}, {"address", PathOf(link.URL)}},
			})
		}
		pages = append(pages, whole)
	}
	return pages
}

func formPart(form Form) compared {
	whole := compared{kind: "form", id: form.ID, name: form.Caption, selectors: form.Selectors, facts: [][2]string{
		{"method", form.Method}, {"action", PathOf(form.Action)}, {"hidden fields", strings.Join(slices.Sorted(slices.Values(form.Hidden)), ", ")},
	}}
	for _, field := range form.Fields {
		var options []string
		for _, option := range field.Options {
			options = append(options, option.Value)
		}
		slices.Sort(options)
		whole.parts = append(whole.parts,
			compared{kind: "field", id: form.ID + "/" + field.ID, name: cmp.Or(field.Label, field.Name), selectors: field.Selectors, facts: [][2]string{
				{"name", field.Name}, {"type", field.Type}, {"label", field.Label}, {"requirement", fmt.Sprint(field.Required)}, {"options", strings.Join(options, ", ")},
			}})
	}
	if form.Submit != nil {
		whole.parts = append(whole.parts, buttonPart(*form.Submit, form.ID+"/submit"))
	}
	return whole
}

func buttonPart(button Button, id string) compared {
	return compared{
		kind: "button", id: id, name: button.Text, selectors: button.Selectors,
		facts: [][2]string{{"text", button.Text}, {"name", button.Name}, {"value", button.Value}},
	}
}

type comparison struct {
	at      string
	changes []Change
	told    map[string]bool
}

// Compare lists how a site differs from its last crawl. What changed on many pages alike, such as a menu, is listed once.
func Compare(before, now *Descriptor) []Change {
	c := comparison{at: now.CrawledAt, told: map[string]bool{}}
	c.compare(nil, partsOf(before), partsOf(now))
	return c.changes
}

func (c *comparison) compare(page *compared, before, now []compared) {
	index := func(parts []compared) map[string]compared {
		byKey := map[string]compared{}
		for _, p := range parts {
			byKey[p.key()] = p
		}
		return byKey
	}
	had, has := index(before), index(now)
	for _, old := range before {
		if _, stays := has[old.key()]; stays {
			continue
		}
		// A field's id is its name, but with its label it is still the same field.
		renamed := slices.IndexFunc(now, func(p compared) bool {
			_, isOld := had[p.key()]
			return !isOld && p.kind == "field" && old.kind == "field" && p.name != "" && p.name == old.name
		})
		if renamed >= 0 {
			had[now[renamed].key()] = old
		} else {
			c.tell(page, old, Removed, "is gone", "", "")
		}
	}
	for _, p := range now {
		old, stayed := had[p.key()]
		if !stayed {
			c.tell(page, p, Added, "is new", "", "")
			continue
		}
		for i, fact := range p.facts {
			if fact != old.facts[i] {
				c.tell(page, p, Modified, "changed its "+fact[0], old.facts[i][1], fact[1])
			}
		}
		// A fragile selector changes whenever anything near it does.
		if len(old.selectors) > 0 && len(p.selectors) > 0 && old.selectors[0].Confidence >= locate.Fragile &&
			!slices.Contains(p.selectors.Texts(), old.selectors[0].Selector) {
			c.tell(page, p, Modified, "changed its selector", old.selectors[0].Selector, p.selectors[0].Selector)
		}
		c.compare(cmp.Or(page, &p), old.parts, p.parts)
	}
}

func (c *comparison) tell(page *compared, p compared, changeType, what, oldValue, newValue string) {
	key := p.key() + " " + what
	if c.told[key] {
		return
	}
	c.told[key] = true
	subject := fmt.Sprintf("The %s %q", p.kind, cmp.Or(p.name, p.id))
	if page != nil {
		subject += " on " + page.name
	}
	c.changes = append(c.changes, Change{changeType, p.kind, p.id, cmp.Or(page, &p).id, subject + " " + what + ".", c.at, oldValue, newValue})
}
