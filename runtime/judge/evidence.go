package judge

import (
	"bytes"
	"encoding/json"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/shape"
	"apimemcp/runtime/template"
)

// Evidence is what a run found out. The engines gather it, and draw no conclusion from it.
type Evidence struct {
	// Failure is set if the run got no value.
	Failure *Failure `json:"failure,omitempty"`
	// Empty and Fields describe the value.
	Empty  bool                    `json:"empty,omitempty"`
	Fields map[string]*shape.Field `json:"fields,omitempty"`
	// Pages are those that the value came from.
	Pages []Page `json:"pages,omitempty"`
	// Ending is set for a template that paginates.
	Ending *Ending `json:"ending,omitempty"`
	// Requests are those that the pages made in Chromium.
	Requests []Exchange `json:"requests,omitempty"`
}

// Failure is an engine's own.
type Failure struct {
	Code   fault.Code `json:"code"`
	Status int        `json:"status,omitempty"`
}

// Page is one page of a run, or one turn of a list within a page.
type Page struct {
	// Asked is the address that was requested, and URL where it led. A click or a scroll has neither.
	Asked  string `json:"asked,omitempty"`
	URL    string `json:"url,omitempty"`
	Status int    `json:"status,omitempty"`
	// Rows counts those that the page added to a list, and Position is the value that the paging parameter had.
	Rows     int    `json:"rows,omitempty"`
	Position string `json:"position,omitempty"`
	// Digest is the same for two pages with the same rows.
	Digest string `json:"digest,omitempty"`
	// Reply is set for a template's own request.
	Reply *Reply `json:"reply,omitempty"`
	Observed
}

// Observed is what the code around the script saw of its page. Package script describes the parts that are JSON.
type Observed struct {
	// Lookups has the most elements that each of the script's selectors found at once.
	Lookups map[string]int  `json:"lookups,omitempty"`
	Summary json.RawMessage `json:"summary,omitempty"`
	Calls   json.RawMessage `json:"calls,omitempty"`
	// Source is the page's markup. It is for a crawl, and the judge is not shown it.
	Source string `json:"source,omitempty"`
	// VirtualRows estimates the length of a list that keeps only its visible rows.
	VirtualRows int `json:"virtualRows,omitempty"`
	// Activity is from a run that studied its page.
	Activity map[string]template.Role `json:"activity,omitempty"`
}

// Reply is what a reply says around its data.
type Reply struct {
	// JSON is an Envelope.
	JSON    json.RawMessage `json:"json,omitempty"`
	IsBlank bool            `json:"isBlank,omitempty"`
	// Total and Link are the headers X-Total-Count and Link.
	Total string `json:"total,omitempty"`
	Link  string `json:"link,omitempty"`
	// LacksCursor is set if there is nothing at the template's cursor path, not even null.
	LacksCursor bool `json:"lacksCursor,omitempty"`
}

// Reason says why paging stopped.
type Reason string

const (
	// Last is a page with no way on.
	Last Reason = "last"
	// Capped means that maxPages was reached.
	Capped Reason = "capped"
	// Loop is a link to a page that was read.
	Loop Reason = "loop"
	// Missing is a counted page that was not found.
	Missing Reason = "missing"
	// Repeat is a page with the rows of an earlier one.
	Repeat Reason = "repeat"
	// Rowless is a page that added no rows.
	Rowless Reason = "empty"
)

// Ending says how a list's paging stopped.
type Ending struct {
	Reason Reason `json:"reason"`
	// Page is the one after the last with rows, if it was asked for.
	Page *Page `json:"page,omitempty"`
	// Earlier is the number of the page that a Loop or a Repeat came back to.
	Earlier int `json:"earlier,omitempty"`
	// NextURL is where Page links on to, and Step what the parameter would next grow by.
	NextURL string `json:"nextUrl,omitempty"`
	Step    int    `json:"step,omitempty"`
	// IsList is set if Page's value has a list, though an empty one.
	IsList bool `json:"isList,omitempty"`
}

// Exchange is a request of the page's, and what became of it.
type Exchange struct {
	Method string `json:"method"`
	// URL is the first of a chain of redirects, and FinalURL the last.
	URL       string `json:"url"`
	FinalURL  string `json:"finalUrl,omitempty"`
	WantsJSON bool   `json:"wantsJson,omitempty"`
	Body      string `json:"body,omitempty"`
	Status    int    `json:"status,omitempty"`
	// Error is Chromium's name for a failure of the network.
	Error    string `json:"error,omitempty"`
	Open     bool   `json:"open,omitempty"`
	IsScript bool   `json:"isScript,omitempty"`
	// Action is the number of the last step before it, or a greater one after a turn of the page.
	Action int `json:"action,omitempty"`
	// AtLoad is set if nothing had been done to its document yet.
	AtLoad bool `json:"atLoad,omitempty"`
	// Elsewhere is set if it came from a frame, or from a document that the steps left.
	Elsewhere bool `json:"elsewhere,omitempty"`
	// Said is the reply, as an Envelope or a JSON string. Only the last few of a run have it.
	Said json.RawMessage `json:"said,omitempty"`
}

// Envelope cuts a JSON reply down to what the judge reads: its members, its errors, and which lists are empty.
func Envelope(reply json.RawMessage) json.RawMessage {
	var out bytes.Buffer
	writeEnvelope(&out, gjson.ParseBytes(reply), "", 0)
	return out.Bytes()
}

func writeEnvelope(out *bytes.Buffer, value gjson.Result, name string, depth int) {
	const maxDepth, maxMembers, maxText = 5, 50, 2000
	first := value.Get("0")
	switch {
	case value.IsArray() && first.Exists() && (name == "errors" || name == "error"):
		out.WriteByte('[')
		writeEnvelope(out, first, "", depth+1)
		out.WriteByte(']')
	case value.IsArray() && first.Exists():
		out.WriteString("[0]")
	case value.IsObject() && depth < maxDepth && out.Len() < maxMembers*maxText:
		separator, members := byte('{'), 0
		value.ForEach(func(key, member gjson.Result) bool {
			out.WriteByte(separator)
			out.WriteString(key.Raw + ":")
			writeEnvelope(out, member, key.Str, depth+1)
			separator, members = ',', members+1
			return members < maxMembers
		})
		if members == 0 {
			out.WriteByte('{')
		}
		out.WriteByte('}')
	case len(value.Raw) > maxText:
		out.WriteString(`"…"`)
	default:
		out.WriteString(value.Raw)
	}
}
