package command

import (
	"cmp"
	"fmt"
	"io"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/download"
	"apimemcp/runtime/fault"
)

// Files lists the URLs of the arguments, else of --urls, else of a piped stdin.
func Files(c *cli.Context) ([]download.File, error) {
	call, urls := invocation{c: c}, c.Args().Slice()
	if len(urls) == 0 && !c.IsSet("urls") && !isPiped(c.App.Reader) {
		return nil, Usage(c, "Give URLs as arguments, with --urls or on stdin")
	}
	from, err := call.chooseSource(urls)
	if err != nil {
		return nil, err
	}
	if from == nil || from.urls != nil {
		return download.Files(urls, nil), nil
	}
	defer from.close()
	items, err := call.open(from, newProgress(io.Discard), func(message string) { PrintWarnings(c, []string{message}) })
	if err != nil {
		return nil, err
	}
	// Reading on another goroutine lets an interrupt through while stdin is silent.
	var files []download.File
	read := make(chan error, 1)
	go func() {
		defer close(read)
		for item, err := range items {
			if err != nil || len(files) > download.MaxFiles {
				read <- err
				return
			}
			files = append(files, download.File{URL: item.URL, Err: item.Err})
		}
	}()
	select {
	case err := <-read:
		return files, err
	case <-c.Done():
		return nil, fault.New(fault.Cancelled, "The download was cancelled before it began.")
	}
}

// DownloadOptions reads --retries and --timeout, and has a download of total files show its
// progress and its failures on stderr. The path of each saved file goes to paths.
// The caller must call stop when the download ends.
func DownloadOptions(c *cli.Context, total int, paths io.Writer) (options download.Options, stop func(), err error) {
	if options.Attempts, err = attempts(c); err != nil {
		return options, nil, err
	}
	if options.Timeout, err = Duration(c, "timeout"); err != nil {
		return options, nil, err
	}
	survivePipe()
	bar := newProgress(c.App.ErrWriter)
	bar.setTotal(total)
	stderr, stdout := bar.around(c.App.ErrWriter), bar.around(paths)
	options.OnBytes = func(count int) { bar.bytes.Add(int64(count)) }
	options.OnResult = func(result download.Result, report *download.Report) {
		bar.advance(batch.Progress{Done: len(report.Results), Failed: report.FailedCount})
		if result.Success {
			fmt.Fprintln(stdout, result.Path)
		} else if result.ErrorCode != fault.Cancelled {
			printEach(stderr, "warning: ", []string{cmp.Or(result.URL, "A file") + " was not saved: " + result.Error})
		}
	}
	return options, bar.stop, nil
}
