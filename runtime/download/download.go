// Package download saves files from the web into a folder. It overwrites nothing, and a file
// appears under its name only when it is whole.
package download

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Defaults and limits of one call.
const (
	DefaultConcurrency = 5
	DefaultMaxBytes    = 10_000_000_000
	DefaultTimeout     = time.Hour
	DefaultStall       = 30 * time.Second
	MaxFiles           = 100_000
)

// File is something to save.
type File struct {
	URL string
	// Via may be shared: where one file leads does not affect the next.
	Via *web.Via
	// Err says why its line of a list could not be read. Such a file fails without a request.
	Err error
}

// Files lists URLs that are all asked for in the same way.
func Files(urls []string, via *web.Via) []File {
	files := make([]File, len(urls))
	for i, address := range urls {
		files[i] = File{URL: address, Via: via}
	}
	return files
}

// Options hold for every file of a call. A zero limit means the default.
type Options struct {
	// Folder is created if it is missing.
	Folder string
	// Images has the files checked, numbered and named as the images of a result.
	Images      bool
	Concurrency int
	// Attempts is how often a file is tried while its server is unavailable.
	Attempts int
	// MaxBytes limits each file, after decompression.
	MaxBytes int64
	// Timeout limits each attempt, and Stall a silence within it.
	Timeout, Stall time.Duration

	// OnResult is called in the order of the files, on the caller's goroutine. It may be nil.
	OnResult func(Result, *Report)
	// OnBytes is told of each piece that arrives, from several goroutines. It may be nil.
	OnBytes func(count int)
}

// Report is the outcome of a call.
type Report struct {
	// Success means that no file failed.
	Success     bool     `json:"success"`
	SavedCount  int      `json:"savedCount"`
	FailedCount int      `json:"failedCount"`
	OutputDir   string   `json:"outputDir"`
	Results     []Result `json:"results"`
	Warnings    []string `json:"warnings,omitempty"`
}

// Result is the outcome for one file. Its URL and error are redacted.
type Result struct {
	URL       string     `json:"url"`
	Success   bool       `json:"success"`
	Path      string     `json:"path,omitempty"`
	Bytes     int64      `json:"bytes,omitempty"`
	Error     string     `json:"error,omitempty"`
	ErrorCode fault.Code `json:"errorCode,omitempty"`
}

// job is one file, through all its attempts.
type job struct {
	File
	index    int
	target   *url.URL
	claim    claim
	attempts int
	result   Result
}

// Save fetches the files. One that fails is a result like any other. If ctx ends, the report
// of what was done by then comes with the error.
func Save(ctx context.Context, client *web.Client, files []File, options Options) (*Report, error) {
	if err := options.complete(len(files)); err != nil {
		return nil, err
	}
	into, err := openFolder(options.Folder)
	if err != nil {
		return nil, err
	}
	s := saver{Options: options, client: client, folder: into}
	jobs := make([]job, len(files))
	items := func(yield func(batch.Item, error) bool) {
		for i, file := range files {
			jobs[i] = job{File: file, index: i}
			if !yield(s.prepare(&jobs[i]), nil) {
				return
			}
		}
	}
	report := &Report{OutputDir: options.Folder, Results: make([]Result, 0, len(files))}
	// Files are cheap to serve, so a host is spared only when it asks to be.
	pacing := batch.Options{Concurrency: options.Concurrency, Attempts: options.Attempts, Hosts: batch.NewHosts(0, 0)}
	err = batch.Run(ctx, items, pacing, func(ctx context.Context, request engine.Request) *engine.Result {
		return s.attempt(ctx, &jobs[gjson.GetBytes(request.Input, "index").Int()])
	}, func(_ batch.Item, scheduled *engine.Result) error {
		result := jobs[len(report.Results)].conclude(scheduled)
		if report.add(result); options.OnResult != nil {
			options.OnResult(result, report)
		}
		return nil
	})
	report.Success = report.SavedCount == len(files)
	if fault.CodeOf(err) == fault.Cancelled {
		err = fault.New(fault.Cancelled, "The download was cancelled, with %d of %d files saved in %s.", report.SavedCount, len(files), options.Folder)
	}
	return report, err
}

func (o *Options) complete(files int) error {
	switch {
	case o.Folder == "":
		return fault.New(fault.InvalidInput, "Name a folder for the files.")
	case files > MaxFiles:
		return fault.New(fault.TooLarge, "One call saves at most %d files. Split the list.", MaxFiles)
	case o.Concurrency < 0 || o.Concurrency > batch.MaxConcurrency:
		return fault.New(fault.InvalidInput, "The concurrency must be between 1 and %d.", batch.MaxConcurrency)
	case o.MaxBytes < 0 || o.Timeout < 0 || o.Stall < 0:
		return fault.New(fault.InvalidInput, "Limits on size and time must be positive.")
	}
	o.Concurrency, o.MaxBytes = cmp.Or(o.Concurrency, DefaultConcurrency), cmp.Or(o.MaxBytes, DefaultMaxBytes)
	o.Timeout, o.Stall = cmp.Or(o.Timeout, DefaultTimeout), cmp.Or(o.Stall, DefaultStall)
	return nil
}

func (s *saver) prepare(j *job) (item batch.Item) {
	item = batch.Item{URL: j.URL, Input: fmt.Appendf(nil, `{"index":%d}`, j.index), Err: j.Err}
	if item.Err != nil {
		return item
	}
	if j.target, item.Err = web.ParseURL(j.URL); item.Err == nil && !s.Images {
		j.claim = s.folder.claim(split(lastSegment(j.target)))
	}
	return item
}

// conclude is given the scheduler's view, which alone explains a file that was never asked for.
func (j *job) conclude(scheduled *engine.Result) Result {
	result := j.result
	switch {
	case j.attempts == 0:
		result.Error, result.ErrorCode = scheduled.Error, scheduled.ErrorCode
	case j.attempts > 1 && !result.Success:
		result.Error += fmt.Sprintf(" (tried %d times)", j.attempts)
	}
	result.URL = template.RedactURL(j.URL)
	return result
}

func (r *Report) add(result Result) {
	if r.Results = append(r.Results, result); result.Success {
		r.SavedCount++
	} else {
		r.FailedCount++
	}
}
