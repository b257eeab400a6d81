// Package client is the fixed part of an exported Go package. This file is copied there, beside a method for each template.
package client

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/runtime/batch"
	"apimemcp/runtime/browser"
	"apimemcp/runtime/dataset"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/template"
)

// Config is what holds for all of a Client's calls. The zero value works.
type Config struct {
	// Browser is the path of Chrome, Chromium or Edge, if it is not the one installed.
	Browser string
	// Workspace is the folder whose saved logins are used. Empty means the one that apimemcp would choose.
	Workspace string
	// OnWarning is told of what did not fail a call, such as a list that was cut at its last allowed page. Nil logs it.
	OnWarning func(templateID, warning string)
}

// Client runs templates in this process. It is safe for concurrent use.
// Its calls share one browser, which starts when the first needs it, and see nothing of each other.
type Client struct {
	engine    *engine.Engine
	hosts     *batch.Hosts
	onWarning func(templateID, warning string)
	// templates has each one that was called, by its id.
	templates sync.Map
}

// New returns a client that must be closed.
func New(config Config) *Client {
	// With no home folder this is the current one, which serves a call that needs nothing saved.
	workspace, _ := home.Locate(config.Workspace)
	if config.OnWarning == nil {
		config.OnWarning = func(id, warning string) { slog.Warn(warning, "template", id) }
	}
	return &Client{
		engine: engine.New(
			engine.Options{Browser: browser.Options{Executable: config.Browser, Spares: browser.ServerSpares}, Logins: logins.InWorkspace(workspace)},
		),
		hosts:     batch.NewHosts(batch.DefaultHostConcurrency, batch.DefaultHostRate),
		onWarning: config.OnWarning,
	}
}

// Close stops the browser.
func (c *Client) Close() { c.engine.Close() }

// Error is the failure of a call.
type Error struct {
	// Code is such as "login_required" or "timeout".
	Code    string
	Message string
	// Missing names the inputs that an "input_required" call lacks.
	Missing []string
	// Data is what a "not_verified" call gave, or the rows that an "incomplete" one has.
	Data json.RawMessage

	cause error
}

func (e *Error) Error() string { return e.Code + ": " + e.Message }

// Unwrap gives the context's error, if that had ended.
func (e *Error) Unwrap() error { return e.cause }

// Option changes one call.
type Option func(*call)

type call struct {
	engine.Request
	raw *json.RawMessage
}

// WithURL reads another page than the template's own.
func WithURL(url string) Option { return func(c *call) { c.URL = url } }

// WithCookie sends cookies, written as in a Cookie header.
func WithCookie(header string) Option { return func(c *call) { c.Cookies = header } }

// WithConnection signs in with an app connection of the workspace.
func WithConnection(name string) Option { return func(c *call) { c.Connection = name } }

// WithProxy goes through an HTTP or SOCKS5 proxy.
func WithProxy(url string) Option { return func(c *call) { c.Proxy = url } }

// WithTimeout replaces the template's limit, which holds even if the context allows more.
func WithTimeout(limit time.Duration) Option { return func(c *call) { c.Timeout = limit } }

// WithAllowEmpty accepts an empty result.
func WithAllowEmpty() Option { return func(c *call) { c.AllowEmpty = true } }

// WithAllowStatus treats a page with one of these error statuses as data.
func WithAllowStatus(statuses ...int) Option { return func(c *call) { c.AllowStatus = statuses } }

// WithJSON also keeps the data as it came, with any field that its type lacks.
func WithJSON(into *json.RawMessage) Option { return func(c *call) { c.raw = into } }

// run calls the template whose JSON is definition. input may be nil.
func run[Data any](ctx context.Context, c *Client, id, definition, url string, input any, options []Option) (data Data, err error) {
	compiled, err := c.load(id, definition)
	if err != nil {
		return data, err
	}
	asked := call{Request: engine.Request{URL: url}}
	for _, apply := range options {
		apply(&asked)
	}
	if input != nil {
		if asked.Input, err = json.Marshal(input); err != nil {
			return data, &Error{Code: string(fault.InvalidInput), Message: err.Error()}
		}
	}
	result := dataset.Run(dataset.With(ctx, dataset.Options{Pace: batch.Options{Hosts: c.hosts}}), c.engine, compiled, asked.Request)
	for _, warning := range slices.Concat(result.Meta.Warnings, result.Meta.Drift) {
		c.onWarning(id, warning)
	}
	if asked.raw != nil {
		*asked.raw = result.Data
	}
	if !result.Success {
		return data, &Error{string(result.ErrorCode), result.Error, result.Missing, result.Data, ctx.Err()}
	}
	if data, err = decode[Data](result.Data); err != nil {
		message := fmt.Sprintf("The run succeeded, but its data does not fit the exported type: %v. Give %s an outputSchema, and export it again.", err, id)
		return *new(Data), &Error{Code: string(fault.NotVerified), Message: message, Data: result.Data}
	}
	return data, nil
}

func (c *Client) load(id, definition string) (*template.Template, error) {
	known, isKnown := c.templates.Load(id)
	if !isKnown {
		compiled := &template.Template{}
		if err := json.Unmarshal([]byte(definition), compiled); err != nil {
			return nil, err
		}
		known, _ = c.templates.LoadOrStore(id, compiled)
	}
	return known.(*template.Template), nil
}

func decode[Data any](text []byte) (data Data, err error) {
	err = store(reflect.ValueOf(&data).Elem(), gjson.ParseBytes(text))
	return data, err
}

// store is for the types that an export writes. encoding/json would put a member "Name" into the field for "name",
// round a long integer, and refuse 2.0 for one.
func store(into reflect.Value, value gjson.Result) (err error) {
	switch kind := into.Kind(); {
	case value.Type == gjson.Null:
	case kind == reflect.Pointer:
		into.Set(reflect.New(into.Type().Elem()))
		return store(into.Elem(), value)
	case kind == reflect.Struct && value.IsObject():
		members := value.Map()
		for i := 0; i < into.NumField() && err == nil; i++ {
			name, _, _ := strings.Cut(into.Type().Field(i).Tag.Get("json"), ",")
			if err = store(into.Field(i), members[name]); err != nil {
				err = fmt.Errorf("%s: %w", name, err)
			}
		}
	case kind == reflect.Slice && value.IsArray():
		items := value.Array()
		into.Set(reflect.MakeSlice(into.Type(), len(items), len(items)))
		for i, item := range items {
			err = cmp.Or(err, store(into.Index(i), item))
		}
	case kind == reflect.Map && value.IsObject():
		into.Set(reflect.MakeMap(into.Type()))
		for name, member := range value.ForEach {
			item := reflect.New(into.Type().Elem()).Elem()
			err = cmp.Or(err, store(item, member))
			into.SetMapIndex(reflect.ValueOf(name.Str), item)
		}
	case kind == reflect.Int64 && value.Type == gjson.Number && value.Num == math.Trunc(value.Num) && math.Abs(value.Num) < 1<<53:
		into.SetInt(int64(value.Num))
	case kind == reflect.Float64 && value.Type == gjson.Number && isRounded(value):
		return fmt.Errorf("a float64 would round %s", value.Raw)
	default:
		decoder := json.NewDecoder(strings.NewReader(value.Raw))
		decoder.UseNumber()
		return decoder.Decode(into.Addr().Interface())
	}
	return err
}

// isRounded is true of an integer that would not be written again as it came.
func isRounded(number gjson.Result) bool {
	return !strings.ContainsAny(number.Raw, ".eE") && strconv.FormatFloat(number.Num, 'f', -1, 64) != number.Raw
}
