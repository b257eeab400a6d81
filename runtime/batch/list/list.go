// Package list reads the items of a batch from files as people and spreadsheets save them.
package list

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
)

// Options say how a file is read.
type Options struct {
	// Name is the file's, for messages.
	Name string
	// Inputs are the template's. Their names tell a table's header from a title.
	Inputs schema.Inputs
	// Strict refuses a column that may be a misspelt input, where otherwise it is ignored.
	Strict bool
	// Warn is told what is skipped. It may be nil.
	Warn func(message string)
}

// URLs reads a URL a line, or the url column of a table. It makes no use of Options.Inputs.
// A bad line is an item with Err set. An error that leaves the rest in doubt ends the sequence.
func URLs(source io.Reader, options Options) iter.Seq2[batch.Item, error] {
	return read(source, options, true)
}

// Inputs reads CSV, JSON Lines or a JSON array, with errors as in URLs.
func Inputs(source io.Reader, options Options) iter.Seq2[batch.Item, error] {
	return read(source, options, false)
}

// errStopped unwinds a reader whose consumer wants no more.
var errStopped = errors.New("stopped")

type reader struct {
	Options
	*text
	urlsOnly bool
	yield    func(batch.Item, error) bool
	count    int
	warned   map[string]bool
}

func read(source io.Reader, options Options, urlsOnly bool) iter.Seq2[batch.Item, error] {
	return func(yield func(batch.Item, error) bool) {
		r := reader{Options: options, text: newText(source), urlsOnly: urlsOnly, yield: yield, warned: map[string]bool{}}
		if urlsOnly || r.Inputs.Schema == nil {
			r.Inputs, _ = schema.ParseInputs(nil)
		}
		err := r.all()
		switch {
		case errors.Is(err, errStopped):
		case !errors.Is(err, io.EOF):
			yield(batch.Item{}, fault.New(fault.InvalidInput, "%s, line %d: %w.", r.Name, r.line, err))
		case r.count > 0:
		case urlsOnly:
			yield(batch.Item{}, fault.New(fault.InvalidInput, "%s has no URL. Give one a line, starting with http:// or https://.", r.Name))
		default:
			yield(batch.Item{}, fault.New(fault.InvalidInput, "%s has no rows. It needs a header that names some of %s, and a row for each run.", r.Name,
				r.knownNames()))
		}
	}
}

// all reads until an error, which is io.EOF if all went well.
func (r *reader) all() error {
	if r.startsJSONDocument() {
		return r.jsonDocument()
	}
	head, err := r.findHeader()
	switch {
	case err != nil:
		return err
	case head != nil:
		return r.table(head)
	case isJSONLine(r.held):
		return r.eachLine(r.jsonLine)
	}
	return r.eachLine(plainURL)
}

// eachLine makes an item of each line that is not blank or a comment.
func (r *reader) eachLine(parse func(line string) (batch.Item, error)) error {
	for {
		line, err := r.nextFilled()
		if err != nil {
			return err
		}
		if isComment(line) {
			continue
		}
		item, problem := parse(line)
		if err := r.deliver(r.line, item, problem); err != nil {
			return err
		}
	}
}

// deliver hands over the item that starts on a line, as a failure if there is a problem.
func (r *reader) deliver(line int, item batch.Item, problem error) error {
	if problem == nil {
		problem = errors.Join(checkEncoding(item.URL), checkEncoding(string(item.Input)))
	}
	if problem != nil {
		item = batch.Item{Err: fault.New(fault.InvalidInput, "%s, line %d: %w.", r.Name, line, problem)}
	}
	item.Line = line
	r.count++
	if !r.yield(item, nil) {
		return errStopped
	}
	return nil
}

func (r *reader) warn(format string, args ...any) {
	const most = 20
	if message := r.Name + ": " + fmt.Sprintf(format, args...); r.Warn != nil && !r.warned[message] && len(r.warned) < most {
		r.warned[message] = true
		r.Warn(message)
	}
}
