// Package report says what a rescan found and mended.
package report

import (
	"fmt"
	"time"

	"apimemcp/compiler/locate"
	"apimemcp/compiler/site"
	"apimemcp/internal/learn/heal"
	"apimemcp/runtime/template"
)

// Rescan is the report of a rescan.
type Rescan struct {
	Success bool    `json:"success"`
	Summary Summary `json:"summary"`
	// Healed counts the Repairs, and LowConfidence the steps whose first selector is fragile.
	Healed        int `json:"healed"`
	LowConfidence int `json:"lowConfidence"`
	// BrokenSelectors are broken as the templates are now stored, so they include those whose repair was not written.
	BrokenSelectors []BrokenSelector `json:"brokenSelectors"`
	Changes         []site.Change    `json:"changes"`
	Repairs         []Repair         `json:"repairs"`
	// Failures are the sites and templates that could not be examined, or that fail for no selector's fault.
	Failures  []Failure `json:"failures,omitempty"`
	Sites     []Site    `json:"sites,omitempty"`
	Examined  []string  `json:"examined"`
	Written   []string  `json:"written,omitempty"`
	Workspace string    `json:"workspace"`
	Notes     []string  `json:"notes,omitempty"`

	at string
}

// Summary has the versions of the first site, and counts by type of element.
type Summary struct {
	PreviousVersion int            `json:"previousVersion"`
	NewVersion      int            `json:"newVersion"`
	Added           map[string]int `json:"added"`
	Removed         map[string]int `json:"removed"`
	Modified        map[string]int `json:"modified"`
	BrokenSelectors int            `json:"brokenSelectors"`
	TotalChanges    int            `json:"totalChanges"`
}

// Site is one site's crawl.
type Site struct {
	Name            string `json:"name"`
	PreviousVersion int    `json:"previousVersion"`
	NewVersion      int    `json:"newVersion"`
	Pages           int    `json:"pages"`
	StoppedReason   string `json:"stoppedReason"`
}

// Failure names a site or a template.
type Failure struct {
	Name  string `json:"name"`
	Error string `json:"error"`
}

// BrokenSelector has a Reason unless it is Healable.
type BrokenSelector struct {
	ToolName string `json:"toolName"`
	Selector struct {
		Primary    string          `json:"primary"`
		Fallbacks  []string        `json:"fallbacks"`
		Strategy   locate.Strategy `json:"strategy"`
		Confidence float64         `json:"confidence"`
	} `json:"selector"`
	Place    string   `json:"place"`
	Fields   []string `json:"fields,omitempty"`
	Healable bool     `json:"healable"`
	Reason   string   `json:"reason,omitempty"`
}

// Repair is a selector that was healed. Before and After are the script's line, or else the selectors.
type Repair struct {
	ToolName    string `json:"toolName"`
	Place       string `json:"place"`
	OldSelector string `json:"oldSelector"`
	NewSelector string `json:"newSelector"`
	Before      string `json:"before"`
	After       string `json:"after"`
	// Verified is false for a template that may write, which is not run.
	Verified bool `json:"verified"`
	ByClaude bool `json:"byClaude,omitempty"`
	Written  bool `json:"written"`
}

// New returns one with no findings.
func New(root string, now time.Time) *Rescan {
	return &Rescan{
		Workspace: root, BrokenSelectors: []BrokenSelector{}, Changes: []site.Change{}, Repairs: []Repair{}, Examined: []string{}, at: template.Timestamp(now),
	}
}

// Part returns an empty report of the same moment, for Include.
func (r *Rescan) Part() *Rescan { return &Rescan{at: r.at} }

// Add enters the broken selectors of a template.
func (r *Rescan) Add(id string, findings []heal.Finding, written, verified bool) {
	for _, finding := range findings {
		change := site.Change{
			ChangeType: site.SelectorBroken, ElementType: "template", ElementID: id, Timestamp: r.at, OldValue: finding.Selector,
			Description: fmt.Sprintf("The selector at %s of %s broke.", finding.Place, id),
		}
		healed := finding.Repair != nil
		if healed {
			change.NewValue = finding.Repair[0]
			r.Repairs = append(r.Repairs, Repair{
				id, finding.Place, finding.Selector, change.NewValue, finding.Before, finding.After, verified, finding.Advised, written,
			})
		}
		if r.Changes = append(r.Changes, change); healed && written {
			continue
		}
		broken, judged := BrokenSelector{ToolName: id, Place: finding.Place, Fields: finding.Fields, Healable: healed, Reason: finding.Reason},
			locate.Judge(finding.Selector)
		broken.Selector.Primary, broken.Selector.Fallbacks = finding.Selector, append([]string{}, finding.Fallbacks...)
		broken.Selector.Strategy, broken.Selector.Confidence = judged.Strategy, judged.Confidence
		r.BrokenSelectors = append(r.BrokenSelectors, broken)
	}
}

// Include appends the report on one template.
func (r *Rescan) Include(part *Rescan) {
	r.LowConfidence += part.LowConfidence
	r.BrokenSelectors = append(r.BrokenSelectors, part.BrokenSelectors...)
	r.Changes = append(r.Changes, part.Changes...)
	r.Repairs = append(r.Repairs, part.Repairs...)
	r.Failures = append(r.Failures, part.Failures...)
	r.Examined = append(r.Examined, part.Examined...)
	r.Written = append(r.Written, part.Written...)
	r.Notes = append(r.Notes, part.Notes...)
}

// Sum fills in the counts.
func (r *Rescan) Sum() {
	none := func() map[string]int { return map[string]int{"page": 0, "form": 0, "field": 0, "button": 0, "link": 0} }
	r.Summary = Summary{Added: none(), Removed: none(), Modified: none(), BrokenSelectors: len(r.BrokenSelectors), TotalChanges: len(r.Changes)}
	counts := map[string]map[string]int{site.Added: r.Summary.Added, site.Removed: r.Summary.Removed, site.Modified: r.Summary.Modified}
	for _, change := range r.Changes {
		if count := counts[change.ChangeType]; count != nil {
			count[change.ElementType]++
		}
	}
	if len(r.Sites) > 0 {
		r.Summary.PreviousVersion, r.Summary.NewVersion = r.Sites[0].PreviousVersion, r.Sites[0].NewVersion
	}
	r.Healed, r.Success = len(r.Repairs), len(r.Failures) == 0
}
