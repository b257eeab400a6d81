package template

import (
	"encoding/json"
	"maps"
	"slices"
	"time"
)

// Knowledge is what good runs have shown of a template. Later runs are held to it. It is replaced, never changed.
type Knowledge struct {
	// Pages are some on which the template worked, for control runs.
	Pages []Page `json:"pages,omitempty"`
	// Filled are the paths, such as [].price, that mostly had a value on each of them.
	Filled []string `json:"filled,omitempty"`
	// Selectors are the script's lookups that matched on each of them.
	Selectors []string `json:"selectors,omitempty"`
	// PageSize is the number of rows on a page that had another after it.
	PageSize int `json:"pageSize,omitempty"`
	// Ends are the ways in which its lists were seen to end.
	Ends []string `json:"ends,omitempty"`
	// Activity has the role of each timer and request of its pages. script/activity.js describes the keys.
	Activity map[string]Role `json:"activity,omitempty"`
}

// Page names a run of a template.
type Page struct {
	// URL is empty for the fixed target.
	URL string `json:"url,omitempty"`
	// Input is JSON, without the secret inputs.
	Input string `json:"input,omitempty"`
	// Login stands for the cookies or the connection with which a run was shown the page, so that no other is sent there.
	Login string `json:"login,omitempty"`
}

// Role is what a timer or a request of the page's means for the value.
type Role string

const (
	// Background never ends, or repeats, and Ignored changes only other parts of the page. Neither is waited for.
	Background Role = "background"
	Ignored    Role = "ignored"
	// Aside changes other parts, but may say more of another page. It is waited for briefly, and may fail.
	Aside Role = "aside"
	// Awaited may matter, and Failing has failed beside good data.
	Awaited Role = "awaited"
	Failing Role = "failing"
	// Needed changes the value.
	Needed Role = "needed"
)

var rolesByWeight = []Role{Background, Ignored, Aside, Awaited, Failing, Needed}

// Limits on what is kept.
const (
	MaxControlPages = 3
	maxEnds         = 8
	maxActivity     = 200
)

// Merge returns what holds of both. Either may be nil. The pages of k come first.
func (k *Knowledge) Merge(other *Knowledge) *Knowledge {
	if k == nil {
		return other
	} else if other == nil {
		return k
	}
	merged := &Knowledge{
		Pages:     union(k.Pages, other.Pages, MaxControlPages),
		Filled:    intersection(k.Filled, other.Filled),
		Selectors: intersection(k.Selectors, other.Selectors),
		PageSize:  max(k.PageSize, other.PageSize),
		Ends:      union(k.Ends, other.Ends, maxEnds),
		Activity:  maps.Clone(other.Activity),
	}
	if merged.Activity == nil {
		merged.Activity = k.Activity
		return merged
	}
	for _, key := range slices.Sorted(maps.Keys(k.Activity)) {
		was, known := merged.Activity[key]
		if role := k.Activity[key]; slices.Index(rolesByWeight, role) > slices.Index(rolesByWeight, was) && (known || len(merged.Activity) < maxActivity) {
			merged.Activity[key] = role
		}
	}
	return merged
}

func union[T comparable](a, b []T, limit int) (both []T) {
	for _, item := range slices.Concat(a, b) {
		if len(both) < limit && !slices.Contains(both, item) {
			both = append(both, item)
		}
	}
	return both
}

func intersection(a, b []string) []string {
	return slices.DeleteFunc(slices.Clone(a), func(item string) bool { return !slices.Contains(b, item) })
}

// Declared are the parts of a template that the judge of a run reads.
type Declared struct {
	Domain       string          `json:"domainPattern"`
	Code         string          `json:"code,omitempty"`
	Steps        []StepType      `json:"steps,omitempty"`
	MayWrite     bool            `json:"mayWrite,omitempty"`
	AllowEmpty   bool            `json:"allowEmpty,omitempty"`
	AllowStatus  []int           `json:"allowStatus,omitempty"`
	OutputSchema json.RawMessage `json:"outputSchema,omitempty"`
	Paginate     *Paginate       `json:"paginate,omitempty"`
	IsSignIn     bool            `json:"isSignIn,omitempty"`
	// WritingStep is the number of the last step that Writes, from 1.
	WritingStep int `json:"writingStep,omitempty"`
}

// Declared returns them.
func (t *Template) Declared() Declared {
	declared := Declared{t.Domain, t.Script.Code, nil, t.MayWrite(), t.AllowEmpty, t.AllowStatus, t.OutputSchema, t.Paginate, t.IsSignIn, 0}
	for i, step := range t.Steps {
		if declared.Steps = append(declared.Steps, step.Type); step.Writes {
			declared.WritingStep = i + 1
		}
	}
	return declared
}

// Experience is what a template's good runs have taught, apart from its samples. It is replaced, never changed.
type Experience struct {
	// Basis identifies the version of the template.
	Basis string     `json:"basis"`
	Known *Knowledge `json:"known,omitempty"`
	// Runs counts those that Known is from.
	Runs      int       `json:"runs,omitempty"`
	LearnedAt time.Time `json:"learnedAt,omitzero"`
}
