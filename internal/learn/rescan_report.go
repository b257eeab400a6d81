package learn

import (
	"fmt"
	"time"

	"apimemcp/compiler/locate"
	"apimemcp/compiler/site"
	"apimemcp/internal/learn/heal"
	"apimemcp/runtime/template"
)

// Rescanned is the report of a rescan.
type Rescanned struct {
	Success bool          `json:"success"`
	Summary RescanSummary `json:"summary"`
	// Healed counts the Repairs, and LowConfidence the steps whose first selector is fragile.
	Healed        int `json:"healed"`
	LowConfidence int `json:"lowConfidence"`
	// BrokenSelectors are broken as the templates are now stored, so they include those whose repair was not written.
	BrokenSelectors []BrokenSelector `json:"brokenSelectors"`
	Changes         []site.Change    `json:"changes"`
	Repairs         []Repair         `json:"repairs"`
	// Failures are the sites and templates that could not be examined, or that fail for no selector's fault.
	Failures  []Failure       `json:"failures,omitempty"`
	Sites     []RescannedSite `json:"sites,omitempty"`
	Examined  []string        `json:"examined"`
	Written   []string        `json:"written,omitempty"`
	Workspace string          `json:"workspace"`
	Notes     []string        `json:"notes,omitempty"`

	at string
}

// RescanSummary has the versions of the first site, and counts by type of element.
type RescanSummary struct {
	PreviousVersion int            `json:"previousVersion"`
	NewVersion      int            `json:"newVersion"`
	Added           map[string]int `json:"added"`
	Removed         map[string]int `json:"removed"`
	Modified        map[string]int `json:"modified"`
	BrokenSelectors int            `json:"brokenSelectors"`
	TotalChanges    int            `json:"totalChanges"`
}

// RescannedSite is one site's crawl.
type RescannedSite struct {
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

func newRescanned(root string, now time.Time) *Rescanned {
	return &Rescanned{
		Workspace: root, BrokenSelectors: []BrokenSelector{}, Changes: []site.Change{}, Repairs: []Repair{}, Examined: []string{}, at: template.Timestamp(now),
	}
}

func (r *Rescanned) add(id string, findings []heal.Finding, written, verified bool) {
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

// include appends the report on one template.
func (r *Rescanned) include(part *Rescanned) {
	r.LowConfidence += part.LowConfidence
	r.BrokenSelectors = append(r.BrokenSelectors, part.BrokenSelectors...)
	r.Changes = append(r.Changes, part.Changes...)
	r.Repairs = append(r.Repairs, part.Repairs...)
	r.Failures = append(r.Failures, part.Failures...)
	r.Examined = append(r.Examined, part.Examined...)
	r.Written = append(r.Written, part.Written...)
	r.Notes = append(r.Notes, part.Notes...)
}

func (r *Rescanned) sum() {
	none := func() map[string]int { return map[string]int{"page": 0, "form": 0, "field": 0, "button": 0, "link": 0} }
	r.Summary = RescanSummary{Added: none(), Removed: none(), Modified: none(), BrokenSelectors: len(r.BrokenSelectors), TotalChanges: len(r.Changes)}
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
