// Package outfile writes the rows of a run, a batch or a crawl into a file, through any interruption.
//
// Rows go into a checkpoint beside the file as they arrive, in any order. The file follows twice a second, in the order
// of the input, and a resumed run writes it anew. So the checkpoint alone is trusted, and no format needs a way to recover.
package outfile

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/template"
)

const (
	checkpointSuffix = ".checkpoint"
	version          = 2
)

// Options are what a user asks of the file.
type Options struct {
	// Path's extension names the format.
	Path              string
	Resume, Overwrite bool
	// Key is the column by which rows update those of an earlier run.
	Key string
	// Dashes stand before the name of an option in a message.
	Dashes string `json:"-"`
	// IsQueued is set if the queue, and no user, sees the work to its end. The checkpoint then outlasts only an interruption.
	IsQueued bool `json:"-"`
	// WaitsForAll leaves the file as it is unless all went well.
	WaitsForAll bool `json:"-"`
}

// Source says where rows come from.
type Source struct {
	// Name is that of the template, or of the site that is crawled.
	Name string
	// Asked is all else that shapes the rows, and holds no secret. A run resumes only one that had the same.
	Asked []string
}

// SourceOf is that of a run or a batch. The name is empty if the URLs choose their templates.
func SourceOf(name string, inputs schema.Inputs, request engine.Request, isBatch bool) Source {
	input := sorted(inputs.WithoutSecrets(request.Input))
	return Source{name, append([]string{strconv.FormatBool(isBatch), template.RedactURL(request.URL), string(input)}, request.Select...)}
}

type header struct {
	Version   int
	Source    []byte
	StartedAt string
	// InPlace is set if the run updates a file that was there before it.
	InPlace bool
}

// File is an output file that is being written. It must be closed.
type File struct {
	options Options
	writer  Writer
	// inPlace is the header's.
	inPlace bool
	// stopUpdates returns once no update is under way.
	stopUpdates func()
	// written counts the slots that the writer has had.
	written int

	mutex      sync.Mutex
	checkpoint *checkpoint
	earlier
	// slots has a record's offset for each item or part, in the file's order, or else pending or empty.
	slots []int64
	// writing has the slots of the items that are on record as begun.
	writing map[int]bool
	// hasWrites is set if the checkpoint knows of an item that may have written.
	hasWrites bool
	// hasMore is set if a higher limit would let a resumed run add rows.
	hasMore bool
	// awaitsVerdict keeps the rows of a list from updating good ones before the list has ended and been judged.
	awaitsVerdict bool
	summary       Summary
	// err is the failure of an update, or errClosed.
	err error
}

var errClosed = errors.New("the file is closed")

// Check refuses options that no run could follow.
func (o Options) Check() error {
	extension := strings.ToLower(filepath.Ext(o.Path))
	format, isKnown := formats[extension]
	switch {
	case !isKnown && (extension == ".parquet" || extension == ".sqlite"):
		return fault.New(fault.InvalidInput, "A runner writes no %s files. Use `apimemcp run`, or choose .csv, .json or .jsonl.", extension)
	case !isKnown:
		return fault.New(fault.InvalidInput, "The name %.200q must end in one of %s, which says its format.", o.Path,
			strings.Join(slices.Sorted(maps.Keys(formats)), ", "))
	case o.Key != "" && !format.HasKeys:
		return fault.New(fault.InvalidInput, "%skey updates the rows of a .sqlite file, and %.200q is none.", o.Dashes, o.Path)
	}
	return nil
}

// Open takes the file for one run, or says why it may not be written. The file itself is untouched until there are rows.
func Open(options Options, source Source) (*File, error) {
	if err := options.Check(); err != nil {
		return nil, err
	}
	f := &File{options: options, writing: map[int]bool{}, summary: Summary{OutputPath: options.Path}}
	path, err := resolve(options.Path)
	if err == nil {
		f.checkpoint, err = openCheckpoint(path + checkpointSuffix)
	}
	if err != nil {
		return nil, fault.New(fault.InvalidInput, "%s cannot be written: %w.", options.Path, withoutPath(err))
	}
	head, err := f.choose(path, source)
	if err == nil {
		target := Target{Path: path, Key: options.Key, Source: source.Name, StartedAt: head.StartedAt, InPlace: head.InPlace}
		f.writer, err = formats[strings.ToLower(filepath.Ext(options.Path))].Open(target)
	}
	if err == nil && f.checkpoint.end == firstRecord {
		err = f.begin(head)
	}
	if err != nil {
		if info, statErr := f.checkpoint.file.Stat(); statErr == nil && info.Size() <= firstRecord {
			_ = f.checkpoint.remove()
		} else {
			_ = f.checkpoint.keep()
		}
		return nil, err
	}
	f.inPlace, f.stopUpdates = head.InPlace, f.keepUpdating()
	return f, nil
}

// resolve makes the file's folder, and follows links, so that two names of a file share one checkpoint.
func resolve(path string) (string, error) {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		path = resolved
	}
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return "", errors.New("it is not a plain file")
	}
	return path, os.MkdirAll(filepath.Dir(path), 0o777)
}

func withoutPath(err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return failed.Err
	}
	return err
}

// choose decides between resuming, updating and starting anew.
func (f *File) choose(path string, source Source) (header, error) {
	described, _ := json.Marshal(source)
	digest := sha256.Sum256(described)
	o := f.options
	old, err := f.recall()
	_, statErr := os.Lstat(path)
	exists, isSame := statErr == nil, old != nil && slices.Equal(old.Source, digest[:])
	refuse := func(message string) (header, error) {
		return header{}, fault.New(fault.InvalidInput, "%s %s", o.Path, strings.ReplaceAll(message, "--", o.Dashes))
	}
	switch {
	case o.Resume && isSame && old.InPlace && o.Key == "":
		return refuse("was being updated by a key. Give --key again.")
	case o.Resume && isSame:
		return *old, f.checkpoint.cutAt(f.checkpoint.end)
	case o.Overwrite || (o.IsQueued && o.Key != "" && err == nil):
	case err != nil:
		return header{}, fault.New(fault.InvalidInput, "%s cannot be read: %w. Remove it, or give %soverwrite.", o.Path+checkpointSuffix, err, o.Dashes)
	case old != nil && o.Resume:
		return refuse("was begun with another template, URL, input or selection. Give the same as then, or --overwrite to start anew.")
	// Reads that update a file by a key lose nothing by starting anew.
	case old != nil && (o.Key == "" || f.hasWrites):
		return refuse("belongs to a run that did not finish. Give --resume to continue it, or --overwrite to start anew.")
	case exists && o.Key == "" && o.Resume:
		return refuse("has no checkpoint, as when its run has finished, so there is nothing to resume. Give --overwrite to start anew.")
	case exists && o.Key == "":
		return refuse("exists already. Give --overwrite to replace it, or choose another name.")
	}
	f.earlier, f.slots, f.hasWrites, f.checkpoint.end = earlier{}, nil, false, firstRecord
	f.summary = Summary{OutputPath: o.Path}
	return header{Version: version, Source: digest[:], StartedAt: template.Timestamp(time.Now()), InPlace: exists && !o.Overwrite}, nil
}

func (f *File) begin(head header) error {
	text, _ := json.Marshal(head)
	err := f.checkpoint.cutAt(firstRecord)
	if err == nil {
		_, err = f.checkpoint.append(headerRecord, string(text), nil)
	}
	return f.failure(err)
}

// failure words an error of the disk.
func (f *File) failure(err error) error {
	if err == nil || fault.CodeOf(err) != "" {
		return err
	}
	return fmt.Errorf("%s cannot be written: %w.", f.options.Path, withoutPath(err))
}

// Close completes the file with the rows that there are. cause is what ended the work early, or nil.
// The checkpoint stays if another run could add to the file. The error is that of the file, or else cause.
func (f *File) Close(cause error) (Summary, error) {
	f.stopUpdates()
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.placeUnclaimed()
	summary := &f.summary
	isDone := cause == nil && summary.Failed == 0
	err, code := f.err, fault.CodeOf(cause)
	// A list that broke off or was refused leaves a file that it was to update, and one that has more of its rows.
	isLeft := cause != nil && code != fault.Incomplete && (f.awaitsVerdict || summary.Rows < f.listed)
	if f.err = errClosed; isLeft {
		summary.Rows = max(summary.Rows, f.listed)
	} else if err == nil && (isDone || (summary.Rows > 0 && !f.options.WaitsForAll)) {
		update := f.updateTo(len(f.slots))
		update.IsLast, update.IsWhole = true, isDone && !summary.Capped
		summary.Preview = preview(update.All)
		err = f.failure(f.writer.Write(update))
		summary.IsWritten = err == nil
	}
	changes, closeErr := f.writer.Close()
	if err = cmp.Or(err, f.failure(closeErr)); summary.IsWritten && changes != nil {
		summary.Changes, summary.Rows = changes, changes.Rows
	}
	summary.Success = isDone && err == nil
	// Pages that the judge has refused must not pass for done in a later run. A list is read and judged again.
	hasProgress := f.hasWrites || f.hasDetails || f.listed > 0 || (slices.ContainsFunc(f.slots, isFilled) && code != fault.NotVerified)
	hasProgress = hasProgress && (!f.options.IsQueued || code == fault.Cancelled)
	if summary.Resumable = (!summary.Success || f.hasMore) && hasProgress; summary.Resumable {
		err = cmp.Or(err, f.failure(f.checkpoint.keep()))
	} else {
		err = cmp.Or(err, f.failure(f.checkpoint.remove()))
	}
	// A run that a full disk has ended would call that a mistake in the command.
	return *summary, cmp.Or(err, f.failure(f.checkpoint.failed), cause)
}
