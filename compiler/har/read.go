package har

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"apimemcp/runtime/fault"
)

// Limits on what Read keeps, so that its memory does not grow with the file.
const (
	maxSamples   = 20
	maxExchanges = 10_000
	maxKeptBytes = 24 << 20
	maxSpares    = 5
	maxItemsKept = 50
	// A longer JSON reply is kept with only the first items of its lists.
	maxWholeReply = 256 << 10
)

type pair struct{ Name, Value, FileName string }

type entry struct {
	StartedDateTime string
	Request         struct {
		Method, URL      string
		Headers, Cookies []pair
		BodySize         json.Number
		PostData         struct {
			MimeType, Text string
			Params         []pair
		}
	}
	Response struct {
		Status           json.Number
		Headers, Cookies []pair
		RedirectURL      string
		Content          struct {
			MimeType, Encoding, Text string
			Size                     json.Number
		}
	}
}

// reader keeps the few exchanges of each operation that learning needs.
type reader struct {
	Recording
	started  []time.Time
	samples  map[string]int
	size     int
	overflow int
	// spares are the latest calls past their operations' samples, one of which may have issued a token.
	spares []timedExchange
}

type timedExchange struct {
	*call
	started time.Time
}

// Read streams an HTTP Archive. The warnings say what it could not keep.
func Read(source io.Reader) (_ Recording, warnings []string, err error) {
	r := &reader{Recording: Recording{dropped: map[string]int{}}, samples: map[string]int{}}
	text := &truncator{source: transform.NewReader(source, unicode.BOMOverride(transform.Nop))}
	decoder := json.NewDecoder(text)
	if err := cmp.Or(enter(decoder, "log"), enter(decoder, "entries"), expect(decoder, '[')); err != nil {
		return Recording{}, nil, fault.New(fault.InvalidInput,
			`This is not a HAR file, which is JSON of the form {"log": {"entries": […]}}. Export one from the network panel of a browser's developer tools.`)
	}
	number := 1
	for ; err == nil && decoder.More(); number++ {
		var e entry
		text.passed = 0
		err = decoder.Decode(&e)
		// Exporters disagree about the types of fields, and the rest of the entry is still read.
		if _, mismatch := errors.AsType[*json.UnmarshalTypeError](err); err == nil || mismatch {
			r.keep(&e)
			err = nil
		}
	}
	if err = cmp.Or(err, expect(decoder, ']')); err != nil {
		return Recording{}, nil, fault.New(fault.InvalidInput, "The HAR file cannot be read at entry %d: %w. Export it again.", max(1, number-1), err)
	}
	if r.overflow > 0 {
		warnings = append(warnings, fmt.Sprintf("%d exchanges were left out or kept without their replies, past the limit of %d exchanges or %d MB. "+
			"Record less at a time.", r.overflow, maxExchanges, maxKeptBytes>>20))
	}
	return r.inOrder(), warnings, nil
}

func expect(decoder *json.Decoder, wanted json.Delim) error {
	token, err := decoder.Token()
	if err == nil && token != wanted {
		return fmt.Errorf("%v is missing", wanted)
	}
	return err
}

// enter reads into an object as far as the value of one member.
func enter(decoder *json.Decoder, name string) error {
	err := expect(decoder, '{')
	for err == nil {
		var token json.Token
		if token, err = decoder.Token(); token == name {
			return nil
		}
		err = cmp.Or(err, decoder.Decode(new(json.RawMessage)))
	}
	return err
}

func (r *reader) keep(e *entry) {
	exchange := e.exchange()
	if reason := noise(&exchange); reason != "" {
		r.dropped[reason]++
		return
	}
	c, err := parseCall(&exchange, nil)
	if err != nil {
		r.dropped[err.Error()]++
		return
	}
	started, _ := time.Parse(time.RFC3339, e.StartedDateTime)
	if r.samples[sampleKey(c)] >= maxSamples {
		r.spares = append(slices.Delete(r.spares, 0, len(r.spares)/maxSpares), timedExchange{c, started})
		return
	}
	r.spares = slices.DeleteFunc(r.spares, func(spare timedExchange) bool {
		issued := slices.ContainsFunc(c.fields, func(f field) bool {
			_, value := f.scheme()
			return f.isCredential() && locate(spare.call, value) != nil
		})
		if issued {
			r.add(spare)
		}
		return issued
	})
	r.add(timedExchange{c, started})
}

func sampleKey(c *call) string { return fmt.Sprint(operationOf(c, nil).key(), c.Status/100) }

// add keeps as much of an exchange as there is room for.
func (r *reader) add(c timedExchange) {
	exchange, key := *c.Exchange, sampleKey(c.call)
	if len(exchange.Reply) > maxWholeReply && c.read().JSON != nil {
		exchange.Reply = firstItems(nil, gjson.ParseBytes(c.read().JSON), 0)
	}
	// A first sample teaches more than a later one, so it may use the second half of the room.
	room := maxKeptBytes - r.size
	if r.samples[key] > 0 {
		room -= maxKeptBytes / 2
	}
	size := len(exchange.URL) + len(exchange.Body) + len(fmt.Sprint(exchange.Header, exchange.ReplyHeader)) + 150*len(c.fields)
	if size+len(exchange.Reply) > room || len(r.Exchanges) == maxExchanges {
		if r.samples[key] > 0 {
			return
		}
		if r.overflow++; size > room+maxKeptBytes/4 || len(r.Exchanges) == maxExchanges {
			return
		}
		exchange.Reply = nil
	}
	r.samples[key]++
	r.size += size + len(exchange.Reply)
	r.Exchanges, r.started = append(r.Exchanges, exchange), append(r.started, c.started)
}

func firstItems(text []byte, value gjson.Result, depth int) []byte {
	if value.Type != gjson.JSON || depth == maxDepth {
		return append(text, value.Raw...)
	}
	text = append(text, value.Raw[0])
	count := 0
	value.ForEach(func(name, member gjson.Result) bool {
		if count++; count > 1 {
			text = append(text, ',')
		}
		if value.IsObject() {
			text = append(append(text, name.Raw...), ':')
		}
		text = firstItems(text, member, depth+1)
		return value.IsObject() || count < maxItemsKept
	})
	return append(text, value.Raw[len(value.Raw)-1])
}

// inOrder sorts by time, which the format leaves to the reader, if every entry has one.
func (r *reader) inOrder() Recording {
	if slices.ContainsFunc(r.started, time.Time.IsZero) {
		return r.Recording
	}
	order := make([]int, len(r.started))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return r.started[a].Compare(r.started[b]) })
	sorted := Recording{dropped: r.dropped}
	for _, i := range order {
		sorted.Exchanges = append(sorted.Exchanges, r.Exchanges[i])
	}
	return sorted
}

func headerOf(pairs []pair) http.Header {
	header := http.Header{}
	for _, p := range pairs {
		// Firefox joins repeated headers by line breaks.
		for value := range strings.SplitSeq(p.Value, "\n") {
			header.Add(strings.TrimSpace(p.Name), strings.TrimSpace(value))
		}
	}
	return header
}

func (e *entry) exchange() Exchange {
	request, response := &e.Request, &e.Response
	status, _ := response.Status.Float64()
	made := Exchange{
		Method: request.Method, URL: strings.TrimSpace(request.URL), Header: headerOf(request.Headers), Status: int(status), ReplyHeader: headerOf(response.Headers),
	}
	supply := func(header http.Header, name string, values ...string) {
		if header.Get(name) == "" && cmp.Or(values...) != "" {
			header[name] = values
		}
	}
	texts := func(cookies []pair) (all []string) {
		for _, cookie := range cookies {
			all = append(all, cookie.Name+"="+cookie.Value)
		}
		return all
	}
	supply(made.Header, "Cookie", texts(request.Cookies)...)
	supply(made.Header, "Content-Type", request.PostData.MimeType)
	supply(made.ReplyHeader, "Set-Cookie", texts(response.Cookies)...)
	supply(made.ReplyHeader, "Content-Type", response.Content.MimeType)
	supply(made.ReplyHeader, "Location", response.RedirectURL)
	made.Body = e.body(made.Header)
	switch content := response.Content; {
	case content.Text == "":
		if size, err := content.Size.Float64(); err == nil && size == 0 && made.Status != http.StatusNotModified && !strings.Contains(content.MimeType, "json") ||
			made.Status == http.StatusNoContent {
			made.Reply = []byte{}
		}
	case len(content.Text) > maxTextBytes/8 && strings.HasSuffix(content.Text, clipped):
	case strings.EqualFold(content.Encoding, "base64"):
		if made.Reply, _ = base64.StdEncoding.DecodeString(content.Text); len(made.Reply) == 0 {
			made.Reply = nil
		}
	default:
		// The exporter has decoded the text, whatever the site's encoding was.
		mediaType, _, _ := strings.Cut(made.ReplyHeader.Get("Content-Type"), ";")
		made.ReplyHeader.Set("Content-Type", mediaType+"; charset=utf-8")
		made.Reply = []byte(content.Text)
	}
	return made
}

// body puts together a form that the exporter gave only as params.
func (e *entry) body(header http.Header) []byte {
	posted := e.Request.PostData
	if posted.Text != "" || len(posted.Params) == 0 {
		return []byte(posted.Text)
	}
	mediaType, _, _ := mime.ParseMediaType(header.Get("Content-Type"))
	var fields []string
	if mediaType == "multipart/form-data" {
		const boundary = "apimemcp-part-boundary"
		header.Set("Content-Type", mediaType+"; boundary="+boundary)
		for _, p := range posted.Params {
			disposition := mime.FormatMediaType("form-data", map[string]string{"name": p.Name, "filename": p.FileName})
			fields = append(fields, "--"+boundary+"\r\nContent-Disposition: "+disposition+"\r\n\r\n"+p.Value+"\r\n")
		}
		return []byte(strings.Join(fields, "") + "--" + boundary + "--\r\n")
	}
	return []byte(e.form(header))
}

var (
	formEncoded = pattern(`^([\w.~*+!'()-]|%[[:xdigit:]]{2})*$`)
	formEscape  = pattern(`%[[:xdigit:]]{2}`)
)

// form encodes params once. Chrome saves them as they were sent, and Firefox decoded, and the format does not say which.
func (e *entry) form(header http.Header) string {
	var asSent, encoded []string
	allEncoded, anyEscape := true, false
	for _, p := range e.Request.PostData.Params {
		name := p.Name
		if !formEncoded().MatchString(name) {
			name = url.QueryEscape(name)
		}
		asSent, encoded = append(asSent, name+"="+p.Value), append(encoded, name+"="+url.QueryEscape(p.Value))
		allEncoded = allEncoded && formEncoded().MatchString(p.Name) && formEncoded().MatchString(p.Value)
		anyEscape = anyEscape || formEscape().MatchString(p.Name) || formEscape().MatchString(p.Value)
	}
	sent, made := strings.Join(asSent, "&"), strings.Join(encoded, "&")
	size := cmp.Or(header.Get("Content-Length"), e.Request.BodySize.String())
	if allEncoded && size != strconv.Itoa(len(made)) && (anyEscape || size == strconv.Itoa(len(sent))) {
		return sent
	}
	return made
}
