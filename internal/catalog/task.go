package catalog

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"apimemcp/internal/catalog/search"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const maxTaskBytes, maxCandidates = 1000, 5

// Chosen is the template that a task means.
type Chosen struct {
	search.Fit
	// URL is the page that the task names, if any.
	URL     string `json:"-"`
	Warning string `json:"warning,omitempty"`
}

// Candidate is a template that a task may mean.
type Candidate struct {
	search.Fit
	Description string          `json:"description,omitempty"`
	Domain      string          `json:"domainPattern"`
	InputSchema json.RawMessage `json:"inputSchema,omitempty"`
	NeedsURL    bool            `json:"needsUrl,omitempty"`
	MayWrite    bool            `json:"mayWrite"`
	inputs      schema.Inputs
}

// Undecided is the error for a task that has candidates, but none to run unasked.
type Undecided struct {
	Reason     error
	Candidates []Candidate
}

func (u *Undecided) Unwrap() error { return u.Reason }

func (u *Undecided) Error() string {
	lines := []string{u.Reason.Error()}
	for _, candidate := range u.Candidates {
		lines = append(lines, "  "+candidate.line())
	}
	return strings.Join(lines, "\n")
}

func (c Candidate) line() string {
	var inputs []string
	if c.NeedsURL {
		inputs = append(inputs, "URL")
	}
	for _, name := range slices.Sorted(maps.Keys(c.inputs.Properties)) {
		if !slices.Contains(c.inputs.Required, name) {
			name += "?"
		}
		inputs = append(inputs, name)
	}
	line := fmt.Sprintf("%s(%s)  %s", c.ID, strings.Join(inputs, ", "), cmp.Or(strings.Join(strings.Fields(c.Description), " "), c.Domain))
	if c.MayWrite {
		line += " [may write]"
	}
	return line
}

// ChooseForTask returns the template that fits a task in words better than any other, if it accounts for every word and only reads.
// rawURL and input are what the caller gave besides, and may be empty.
func (s *Service) ChooseForTask(text, rawURL string, input json.RawMessage) (*Chosen, error) {
	if strings.TrimSpace(text) == "" || len(text) > maxTaskBytes {
		return nil, fault.New(fault.InvalidInput, `A task is a few words, of at most %d bytes, such as "open issues about checkout".`, maxTaskBytes)
	}
	task := search.Parse(text)
	if task.URL != "" && rawURL != "" {
		return nil, fault.New(fault.InvalidInput, "Give the URL in the task or beside it, not both.")
	}
	fits, err := s.rank(task, cmp.Or(rawURL, task.URL), input)
	if err != nil {
		return nil, err
	}
	const learning = "To learn its site, use `apimemcp from website URL`, or learn_site over MCP."
	if len(fits) == 0 {
		return nil, fault.New(fault.NoTemplate, "No template fits the task. %s", learning)
	}
	best, reason := fits[0], ""
	switch {
	case len(best.Unmatched) > 0:
		reason = fmt.Sprintf("the nearest template does not account for %.200q. %s Or run", strings.Join(best.Unmatched, " "), learning)
	case len(fits) > 1 && search.Compare(best, fits[1]) == 0:
		reason = "several templates fit the task equally well. Run"
	case s.mayWrite(best.ID):
		reason = fmt.Sprintf("%q fits the task, but may write. Run", best.ID)
	case task.Verb != "":
		reason = fmt.Sprintf("the task says to %s something, and %q only reads. Run", task.Verb, best.ID)
	case best.Unfiltered != "":
		return &Chosen{best, task.URL, fmt.Sprintf("The data is not narrowed to %q, since %s has no input to search by.", best.Unfiltered, best.ID)}, nil
	default:
		return &Chosen{Fit: best, URL: task.URL}, nil
	}
	undecided := &Undecided{Reason: fault.New(fault.NoTemplate, "Nothing was run: %s one of the candidates by its id.", reason)}
	for _, fit := range fits[:min(len(fits), maxCandidates)] {
		if compiled, err := s.Load(fit.ID); err == nil {
			undecided.Candidates = append(undecided.Candidates, candidateOf(fit, compiled))
		}
	}
	return nil, undecided
}

func candidateOf(fit search.Fit, compiled *template.Template) Candidate {
	inputs, _ := engine.InputsOf(compiled) // The compiler found it valid.
	return Candidate{
		fit, compiled.Description, compiled.Domain, compiled.InputSchema, compiled.FixedTargetURL == "" && compiled.Calls == nil, compiled.MayWrite(), inputs,
	}
}

// rank reads no script. With a URL, it considers only the templates that serve it.
func (s *Service) rank(task search.Task, rawURL string, input json.RawMessage) (fits []search.Fit, err error) {
	var page *url.URL
	if rawURL != "" {
		if page, err = web.ParseURL(rawURL); err != nil {
			return nil, err
		}
	}
	var given map[string]json.RawMessage
	_ = json.Unmarshal(input, &given) // The run refuses what is no object.
	entries, err := s.Workspace.Entries()
	for _, entry := range entries {
		if page != nil && !serves(entry, page) {
			continue
		}
		if fit, ok := task.Fit(entry.Settings, entry.Shape, given); ok {
			fits = append(fits, fit)
		}
	}
	slices.SortFunc(fits, func(a, b search.Fit) int { return cmp.Or(search.Compare(a, b), strings.Compare(a.ID, b.ID)) })
	return fits, err
}
