package command

import (
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/chrome"
	"apimemcp/runtime/engine"
)

// BrowserFlag names the browser's executable.
func BrowserFlag() cli.Flag {
	return &cli.StringFlag{Name: "browser", EnvVars: []string{chrome.PathVariable}, Usage: "`PATH` of Chrome, Chromium or Edge"}
}

// ProxyFlag is one of PageFlags.
func ProxyFlag() cli.Flag {
	return &cli.StringFlag{Name: "proxy", EnvVars: []string{"APIMEMCP_PROXY"}, Usage: "`URL` of an HTTP or SOCKS5 proxy"}
}

// RunFlags are the flags that Execute reads.
func RunFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.StringSliceFlag{Name: "set", KeepSpace: true, Usage: "give an input as `NAME=VALUE` (repeatable)"},
		&cli.StringFlag{Name: "input", Usage: "give inputs as a `JSON` object, or - to read that from stdin"},
		&cli.StringSliceFlag{Name: "select", Usage: "print only these `PATHS`, such as 'results[].{id,title},total'"},
		&cli.StringFlag{Name: "format", Usage: "`FORMAT` of the output: json, jsonl, csv or table", DefaultText: "json"},
		&cli.StringFlag{Name: "urls", Usage: "run each URL in `FILE`, or - for stdin", TakesFile: true},
		&cli.StringFlag{Name: "inputs", Usage: "run each row of a CSV or JSON Lines `FILE`, or - for stdin", TakesFile: true},
		&cli.IntFlag{Name: "concurrency", Value: batch.DefaultConcurrency, Usage: "a batch runs `N` items at once"},
		&cli.IntFlag{Name: "host-concurrency", Value: batch.DefaultHostConcurrency, Usage: "at most `N` of them on one host; 0 for no limit"},
		&cli.Float64Flag{Name: "host-rate", Value: batch.DefaultHostRate, Usage: "a batch starts at most `N` items a second on one host; 0 for no limit"},
		&cli.IntFlag{Name: "retries", Value: batch.DefaultAttempts - 1, Usage: "a batch repeats a read up to `N` times while the site is unavailable"},
		&cli.BoolFlag{Name: "download", Usage: "also save the result's images in ./<id>-images/", DisableDefaultText: true},
		&cli.BoolFlag{Name: "watch", Usage: "run in a visible browser", DisableDefaultText: true},
		savedCookiesFlag(),
	}, append(OutFlags(), PageFlags()...)...)
}

// PageFlags are the flags that Request and Print read.
func PageFlags() []cli.Flag {
	return append([]cli.Flag{
		&cli.BoolFlag{Name: "meta", Usage: "print the whole envelope, not only the data", DisableDefaultText: true},
		&cli.StringFlag{Name: "timeout", Usage: "limit for the whole run: a `DURATION` such as 45s, or milliseconds", DefaultText: "the template's, else 30s"},
		ProxyFlag(),
		&cli.BoolFlag{Name: "allow-empty", Usage: "accept an empty result", DisableDefaultText: true},
		&cli.StringSliceFlag{Name: "allow-status", Usage: "treat a page with this error `STATUS` as data (repeatable)"},
		&cli.BoolFlag{Name: "low-bandwidth", Usage: "keep out CSS too; =false loads everything", DefaultText: "no images, media or fonts"},
	}, LoginFlags()...)
}

// Request reads PageFlags.
func Request(c *cli.Context) (engine.Request, error) {
	request := engine.Request{Proxy: c.String("proxy"), AllowEmpty: c.Bool("allow-empty")}
	if err := readLogin(c, &request); err != nil {
		return request, err
	}
	if c.IsSet("low-bandwidth") {
		request.LowBandwidth = new(c.Bool("low-bandwidth"))
	}
	var err error
	if request.AllowStatus, err = Numbers(c, "allow-status"); err != nil {
		return request, err
	}
	request.Timeout, err = Duration(c, "timeout")
	return request, err
}

// Numbers reads a repeatable flag, whose values may also be lists.
func Numbers(c *cli.Context, flag string) ([]int, error) {
	var numbers []int
	for text := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(c.StringSlice(flag), " "), ",", " ")) {
		number, err := strconv.Atoi(text)
		if err != nil {
			return nil, Usage(c, "--%s takes numbers such as 404, not %q", flag, text)
		}
		numbers = append(numbers, number)
	}
	return numbers, nil
}

// Duration reads a flag that holds a duration or a number of milliseconds; zero if it is absent.
func Duration(c *cli.Context, flag string) (time.Duration, error) {
	text := c.String(flag)
	if text == "" {
		return 0, nil
	}
	// Nobody means so few milliseconds.
	const leastBare = 200
	if bare, err := strconv.Atoi(text); err == nil && bare > 0 && bare < leastBare {
		return 0, Usage(c, "--%s %d would be %[2]d milliseconds. Write %[2]ds for seconds, or %[2]dms", flag, bare)
	} else if err == nil {
		text += "ms"
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < time.Millisecond {
		return 0, Usage(c, "--%s must be a duration such as 45s, or a number of milliseconds, not %q", flag, c.String(flag))
	}
	return duration, nil
}
