package dataset

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/pick"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
)

const (
	// A failure's message names namedRows, and its result has listedRows.
	namedRows  = 3
	listedRows = 1000
)

// ErrTooManyRows ends a run whose rows are returned whole.
var ErrTooManyRows = fault.New(fault.TooLarge,
	"The rows hold more than %d MB of JSON. Have them written to a file, with --out or outputPath, one list at a time.", script.MaxResultBytes>>20)

// outcome is what has become of a list's rows.
type outcome struct {
	selection *pick.Selection
	// unmatched are the selected paths that no row has had.
	unmatched []string
	// whole has the complete rows, with commas between them, unless a sink gets them.
	whole           []byte
	count, failures int
	failed          []engine.FailedRow
	// isBare is set for a value without rows, such as {"total": 0, "items": []}, which stays as it is.
	isBare bool
	// isPreview is set if only the first rows are followed.
	isPreview bool
}

func (o *outcome) prepare(request engine.Request) (err error) {
	o.selection, err = pick.Parse(request.Select)
	return err
}

func (l *list) deliver(next row, data json.RawMessage, failure *engine.FailedRow) error {
	if failure != nil {
		failure.Row, failure.Data = l.count, json.RawMessage(strings.Clone(next.value.Raw))
		if l.failures++; len(l.failed) < listedRows {
			l.failed = append(l.failed, *failure)
		}
	} else if l.group != nil {
		l.group.addRow()
	}
	switch {
	case l.Sink != nil && failure != nil:
		err := fault.New(failure.ErrorCode, "Row %d: %s", failure.Row, failure.Error)
		return l.Sink.Take(Part{Slot: next.slot, URL: failure.URL, TemplateID: failure.TemplateID, Err: err})
	case l.Sink != nil:
		return l.Sink.Take(Part{Mark: next.mark, Slot: next.slot, Data: l.selected(data), IsRow: !l.layout.isRecord})
	case failure == nil && len(l.whole) <= script.MaxResultBytes:
		if l.whole != nil {
			l.whole = append(l.whole, ',')
		}
		l.whole = append(l.whole, data...)
	}
	return nil
}

// selected narrows one row, and adds what stands beside the list. The paths start at the whole value, as they do without a sink.
func (l *list) selected(data json.RawMessage) json.RawMessage {
	narrowed, missing := l.selection.Apply(l.layout.with(l.frame, data))
	if l.unmatched == nil {
		l.unmatched = append([]string{}, missing...)
	}
	l.unmatched = slices.DeleteFunc(l.unmatched, func(path string) bool { return !slices.Contains(missing, path) })
	if l.layout.member != nil {
		if rows, ok := format.Unframed(narrowed); ok && l.compiled.Paginate != nil && len(rows) > len("[]") {
			return rows[1 : len(rows)-1]
		}
		for row := range format.RowsAt(narrowed, *l.layout.member) {
			return json.RawMessage(row)
		}
	}
	if rows := l.layout.rows(gjson.ParseBytes(narrowed)); len(rows) == 1 {
		return json.RawMessage(rows[0].Raw)
	}
	return json.RawMessage("{}")
}

// verify holds a value to the outputSchema. With a sink, the rows are checked one by one, and the rest at the end.
func (l *list) verify(value json.RawMessage, isForRow bool) error {
	if l.compiled.OutputSchema == nil {
		return nil
	}
	violations, err := schema.Violations(l.compiled.OutputSchema, value)
	if (l.Sink != nil || l.isPreview) && !l.layout.isRecord {
		violations = slices.DeleteFunc(violations, func(violation string) bool {
			return strings.HasPrefix(violation, l.layout.path()) != isForRow || strings.HasPrefix(violation, "and ")
		})
	}
	return cmp.Or(err, engine.SchemaFailure(l.compiled, violations))
}

// conclude turns the result of the list's own run into that of the whole.
func (l *list) conclude(ctx context.Context, result *engine.Result) {
	if l.isTop {
		l.details.tell(result)
	}
	own, err := result.Data, result.Err()
	result.Data, result.Pages, result.FailedRows = nil, nil, l.failed
	switch cause := context.Cause(ctx); {
	case errors.Is(cause, context.Canceled) && result.ErrorCode != fault.OutcomeUnknown:
		err = fault.New(fault.Cancelled, "The run was cancelled.")
	case cause != nil && result.ErrorCode != fault.OutcomeUnknown:
		err = cause
	case own == nil:
	case l.Sink != nil:
		if err = cmp.Or(err, l.shortfall()); err == nil && !l.layout.isRecord {
			err = l.verify(own, false)
		}
		result.Meta.SelectMissing, result.RowsWritten = l.unmatched, l.count-l.failures
	case len(l.whole) > script.MaxResultBytes:
		err = ErrTooManyRows
	default:
		if result.Data = l.layout.with(gjson.ParseBytes(own), l.whole); l.isBare {
			result.Data = own
		}
		if err = cmp.Or(err, l.shortfall()); err == nil {
			err = l.verify(result.Data, l.isPreview)
		}
		if result.Data != nil {
			result.Data, result.Meta.SelectMissing = l.selection.Apply(result.Data)
		}
	}
	if err != nil {
		result.Success, result.Error, result.ErrorCode = false, err.Error(), cmp.Or(fault.CodeOf(err), fault.InvalidInput)
	}
}

// shortfall says which details the rows lack.
func (l *list) shortfall() error {
	for _, f := range l.followers {
		if l.count > 0 && len(f.unmet) > 0 {
			return fault.New(fault.NotVerified, "No row has the field %s, by which %q is followed. Correct follow, or the script.", f.unmet[0], f.Template)
		}
	}
	if l.failures == 0 {
		return nil
	}
	named := make([]string, min(len(l.failed), namedRows))
	for i := range named {
		failure := l.failed[i]
		if named[i] = fmt.Sprintf("Row %d: %s", failure.Row, failure.Error); failure.URL != "" && !strings.Contains(failure.Error, failure.URL) {
			named[i] = fmt.Sprintf("Row %d, %s: %s", failure.Row, failure.URL, failure.Error)
		}
	}
	return fault.New(fault.Incomplete, "%d of %d rows failed and are left out. %s", l.failures, l.count, strings.Join(named, " "))
}
