package syntax

import (
	"sort"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/evanw/esbuild/pkg/api"
	"github.com/go-sourcemap/sourcemap"

	"apimemcp/compiler/diag"
)

// reprinted is a program as esbuild prints it. It is for analysis only: esbuild's stand-ins for
// newer syntax differ from it in timing and errors, so Chromium runs the author's text.
type reprinted struct {
	text string
	// origin gives the place in the Source of an offset in text.
	origin func(offset int) int
}

// reprint is the second opinion on a program that goja refused.
func reprint(program string, origin func(offset int) int) (reprinted, []Finding) {
	result := api.Transform(program, api.TransformOptions{
		Sourcemap:      api.SourceMapExternal,
		SourcesContent: api.SourcesContentExclude,
		LegalComments:  api.LegalCommentsNone,
		TreeShaking:    api.TreeShakingFalse,
		Supported:      map[string]bool{"using": false},
	})
	input := splitLines(program)
	var errs []Finding
	for _, message := range result.Errors[:min(len(result.Errors), 2*diag.Limit)] {
		offset := len(program)
		if at := message.Location; at != nil {
			offset = input.starts[at.Line-1] + at.Column
		}
		errs = append(errs, syntaxError(origin(offset), sentence(message.Text), ""))
	}
	if errs != nil {
		return reprinted{}, errs
	}
	mappings, err := sourcemap.Parse("", result.Map)
	if err != nil {
		return reprinted{}, []Finding{syntaxError(0, "The script could not be read: "+sentence(err.Error()), "")}
	}
	output := splitLines(string(result.Code))
	return reprinted{output.text, func(offset int) int {
		// The output is ASCII, so its columns are bytes.
		row := output.row(offset)
		_, _, line, column, ok := mappings.Source(row+1, offset-output.starts[row])
		if !ok {
			return origin(len(program))
		}
		return origin(input.offset(line-1, column))
	}}, nil
}

// lines is text divided at JavaScript's line terminators, as esbuild divides it.
type lines struct {
	text   string
	starts []int
}

func splitLines(text string) lines {
	starts := []int{0}
	for i, r := range text {
		if strings.ContainsRune(lineTerminators, r) {
			starts = append(starts, i+utf8.RuneLen(r))
		}
	}
	return lines{text, starts}
}

func (l lines) row(offset int) int {
	return sort.SearchInts(l.starts, offset+1) - 1
}

// offset converts a source map's column, which counts UTF-16 units.
func (l lines) offset(row, column int) int {
	for i, r := range l.text[l.starts[row]:] {
		if column <= 0 {
			return l.starts[row] + i
		}
		column -= utf16.RuneLen(r)
	}
	return len(l.text)
}
