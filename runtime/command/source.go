package command

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"os"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/batch/list"
	"apimemcp/runtime/fault"
)

// maxCheckedBytes limits a file that is checked whole before anything runs.
const maxCheckedBytes = 64 << 20

// source is where the items of a batch come from: the arguments, or else a file.
type source struct {
	urls []string
	// path is "-" for stdin.
	path string
	read func(io.Reader, list.Options) iter.Seq2[batch.Item, error]
	file *os.File
}

// chooseSource returns nil for a single run.
func (call *invocation) chooseSource(urls []string) (*source, error) {
	c := call.c
	if err := CheckURLs(c, urls); err != nil {
		return nil, err
	}
	switch hasURLs, hasInputs := c.IsSet("urls"), c.IsSet("inputs"); {
	case hasURLs && hasInputs:
		return nil, Usage(c, "Give --urls or --inputs, not both; a table of inputs may have a url column")
	case hasURLs && len(urls) > 0:
		return nil, Usage(c, "Give the URLs as arguments or with --urls, not both")
	case hasInputs && len(urls) > 1:
		return nil, Usage(c, "--inputs goes with at most one URL; a table of inputs may have a url column")
	case hasInputs && call.compiled == nil:
		return nil, Usage(c, "--inputs needs the id of a template")
	case hasInputs:
		return &source{path: c.String("inputs"), read: list.Inputs}, nil
	case hasURLs:
		return &source{path: c.String("urls"), read: list.URLs}, nil
	case len(urls) > 1:
		return &source{urls: urls}, nil
	case len(urls) == 1 && urls[0] == "-":
		return nil, Usage(c, "To read URLs from stdin, use --urls -")
	case len(urls) == 0 && (call.compiled == nil || call.compiled.FixedTargetURL == "") && isPiped(c.App.Reader):
		return &source{path: "-", read: list.URLs}, nil
	case len(urls) == 0 && call.compiled == nil:
		return nil, Usage(c, "Name a template or a URL")
	}
	return nil, nil
}

// isPiped is false for a terminal and for the null device.
func isPiped(stdin io.Reader) bool {
	file, ok := stdin.(*os.File)
	if !ok {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

// open gives the items of a source, and tells the progress bar how many they are if it can.
func (call *invocation) open(from *source, bar *progress, warn func(string)) (items iter.Seq2[batch.Item, error], err error) {
	if from.urls != nil {
		bar.setTotal(len(from.urls))
		return batch.URLs(from.urls), nil
	}
	options := list.Options{Name: "stdin", Inputs: call.inputs, Strict: call.mayWrite()}
	text := call.c.App.Reader
	if from.path != "-" {
		file, err := os.Open(from.path)
		if err != nil {
			return nil, cmp.Or(checkListPath(call.c, from.path), fault.New(fault.InvalidInput, "The list cannot be read: %w.", err))
		}
		from.file, text, options.Name = file, file, from.path
		isWatched := bar.isShown() || hostOf(call.c.Context).Track != nil
		if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && isWatched && !call.mayWrite() {
			// A long list is counted while its first items run.
			go func(options list.Options) {
				total, _ := survey(from.read(io.NewSectionReader(file, 0, info.Size()), options))
				bar.setTotal(total)
			}(options)
		}
	}
	if call.mayWrite() {
		whole, err := readWhole(call.c.Context, text, options.Name)
		if err != nil {
			return nil, err
		}
		total, err := survey(from.read(bytes.NewReader(whole), options))
		if err != nil {
			return nil, fault.New(fault.InvalidInput, "%w Nothing was run, since the template may write.", err)
		}
		bar.setTotal(total)
		text = bytes.NewReader(whole)
	}
	options.Warn = warn
	return from.read(text, options), nil
}

func (from *source) close() {
	if from.file != nil {
		_ = from.file.Close()
	}
}

// readWhole can be interrupted while stdin is silent.
func readWhole(ctx context.Context, text io.Reader, name string) ([]byte, error) {
	var whole []byte
	finished := make(chan error, 1)
	go func() {
		var err error
		whole, err = io.ReadAll(io.LimitReader(text, maxCheckedBytes+1))
		finished <- err
	}()
	select {
	case <-ctx.Done():
		return nil, fault.New(fault.Cancelled, "The batch was cancelled before anything ran.")
	case err := <-finished:
		if err != nil {
			return nil, fault.New(fault.InvalidInput, "The list cannot be read: %w.", err)
		}
	}
	if len(whole) > maxCheckedBytes {
		return nil, fault.New(fault.InvalidInput, "%s is over %d MB, the limit for a template that may write. Split it.", name, maxCheckedBytes>>20)
	}
	return whole, nil
}

// survey counts the items, and returns what is wrong with the first few bad ones.
func survey(items iter.Seq2[batch.Item, error]) (total int, err error) {
	const most = 10
	var problems []error
	for item, err := range items {
		if err == nil {
			total++
		}
		if problem := cmp.Or(err, item.Err); problem != nil && len(problems) < most {
			problems = append(problems, problem)
		}
	}
	return total, errors.Join(problems...)
}
