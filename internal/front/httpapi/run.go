package httpapi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"apimemcp/compiler"
	"apimemcp/internal/app"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/httpserve"
	"apimemcp/runtime/template"
)

// aliases are this route's own names for arguments of the tool.
var aliases = map[string]string{"url": "targetUrl", "urls": "targetUrls", "headful": "watch"}

// run answers POST /api/run/{templateId}.
func (s *Server) run(w http.ResponseWriter, r *http.Request, a *app.App) error {
	id := r.PathValue("templateId")
	// A manifest that was written by hand may have ids that a registration would refuse.
	if malformed := compiler.CheckID(id); malformed != nil {
		if _, err := a.Catalog.Resolve(id, ""); fault.CodeOf(err) == fault.NoTemplate {
			return fault.New(fault.InvalidInput, "%w", malformed)
		}
	}
	args, err := runArguments(w, r)
	if err = cmp.Or(err, checkQuery(r, "format")); err != nil {
		return err
	}
	return s.runWith(w, r, id, args)
}

// runWith answers with a call of the run tool.
func (s *Server) runWith(w http.ResponseWriter, r *http.Request, id string, args arguments) error {
	if key := r.Header.Get("Idempotency-Key"); key != "" {
		if given := args["idempotencyKey"]; given != nil && gjson.ParseBytes(given).String() != key {
			return fault.New(fault.InvalidInput, "Give Idempotency-Key or idempotencyKey, not both.")
		}
		args.set("idempotencyKey", key)
	}
	output, err := format.Parse(r.URL.Query().Get("format"))
	if err != nil {
		return err
	}
	isAsync := gjson.ParseBytes(args["async"]).Bool()
	if output != format.JSON && (args["targetUrls"] != nil || args["outputPath"] != nil || isAsync) {
		return fault.New(fault.InvalidInput, "format is for a reply that has the data of one run. Leave it out.")
	}
	// A program takes data of any length, and a file has no room for a preview.
	if args["maxResultChars"] == nil || output != format.JSON {
		args.set("maxResultChars", 0)
	}
	ctx := r.Context()
	if args["idempotencyKey"] != nil {
		// The key is for a caller who loses the connection, and then asks again for this run's result.
		var release func()
		ctx, release = httpserve.OutliveConnection(ctx)
		defer release()
	}
	var result reply
	err = s.inTime(r.Context(), args, func() (err error) {
		result, err = s.call(ctx, "execute_native_extraction", args)
		return err
	})
	switch {
	case err != nil:
		return err
	case result.status == http.StatusOK && isAsync:
		result.status = http.StatusAccepted
		w.Header().Set("Location", "/api/runs/"+gjson.GetBytes(result.body, "runId").Str)
	case result.status == http.StatusOK && output != format.JSON:
		var envelope engine.Result
		if err := json.Unmarshal(result.body, &envelope); err != nil {
			return err
		}
		return writeData(w, r, output, id, &envelope)
	}
	result.write(w)
	return nil
}

func runArguments(w http.ResponseWriter, r *http.Request) (arguments, error) {
	args, err := readArguments(w, r, "templateId")
	if err != nil {
		return nil, err
	}
	// A form sends its empty fields.
	for name, value := range args {
		if string(value) == `""` || string(value) == "null" {
			delete(args, name)
		}
	}
	for alias, name := range aliases {
		if value, given := args[alias]; given {
			if other, both := args[name]; both && !bytes.Equal(value, other) {
				return nil, fault.New(fault.InvalidInput, "Give %s or %s, not both.", alias, name)
			}
			args[name] = value
			delete(args, alias)
		}
	}
	return args, nil
}

// inTime passes the gate, and charges the wait there to the caller's timeoutMs.
func (s *Server) inTime(ctx context.Context, args arguments, work func() error) error {
	began, limit := time.Now(), gjson.ParseBytes(args["timeoutMs"]).Int()
	if limit <= 0 || limit > template.MaxTimeout.Milliseconds() {
		return s.gate.Pass(ctx, work)
	}
	ctx, cancel := context.WithTimeout(ctx, time.Duration(limit)*time.Millisecond)
	defer cancel()
	return s.gate.Pass(ctx, func() error {
		args.set("timeoutMs", max(1, limit-time.Since(began).Milliseconds()))
		return work()
	})
}

// writeData sends a run's bare data as a file.
func writeData(w http.ResponseWriter, r *http.Request, output format.Format, name string, result *engine.Result) error {
	var text bytes.Buffer
	// What a browser saves is opened in a spreadsheet, while a program may take the mark for a part of the header.
	if output == format.CSV && r.Method == http.MethodGet && strings.HasPrefix(r.UserAgent(), "Mozilla/") {
		text.WriteString(format.ByteOrderMark)
	}
	if err := output.WriteResult(&text, result); err != nil {
		return err
	}
	contentType, extension := "text/plain; charset=utf-8", "txt"
	if known, ok := map[format.Format]string{
		format.JSON: httpserve.JSONType, format.JSONL: "application/jsonl", format.CSV: "text/csv; charset=utf-8",
	}[output]; ok {
		contentType, extension = known, string(output)
	}
	attach(w, name+"."+extension)
	httpserve.Write(w, http.StatusOK, contentType, text.Bytes())
	return nil
}

func attach(w http.ResponseWriter, filename string) {
	w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": filename}))
}
