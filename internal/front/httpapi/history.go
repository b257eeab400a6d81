package httpapi

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"apimemcp/internal/app"
	"apimemcp/internal/jobs"
	"apimemcp/internal/jobs/runs"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/format"
	"apimemcp/runtime/httpserve"
)

func (s *Server) routeHistory() {
	s.handle("GET /api/runs", answer(listRuns))
	s.handle("GET /api/runs/{runId}", answer(inspectRun))
	s.handle("GET /api/runs/{runId}/data", runData)
	s.handle("POST /api/runs/{runId}/rows", runRows)
	s.handle("POST /api/runs/{runId}/cancel", answer(func(r *http.Request, a *app.App) (*jobs.RunReport, error) {
		return a.Jobs.CancelRun(r.Context(), r.PathValue("runId"))
	}))
	s.handle("POST /api/runs/{runId}/resume", s.resumeRun)
	s.handle("GET /api/stats", answer(func(r *http.Request, a *app.App) (*jobs.Stats, error) { return a.Jobs.Stats(r.Context()) }))
	s.handle("GET /api/series", answer(series))
	s.handle("GET /api/jobs", answer(listJobs))
	s.handleTool("POST /api/jobs", "schedule_stock_check", quick)
	s.handleTool("DELETE /api/jobs/{jobId}", "cancel_schedule", quick)
}

func listRuns(r *http.Request, a *app.App) (*runs.Page, error) {
	query := r.URL.Query()
	limit, err := wholeNumber(r, "limit", runs.DefaultPageSize)
	if err = cmp.Or(err, checkQuery(r, "templateId", "state", "jobId", "limit", "cursor")); err != nil {
		return nil, err
	}
	return a.Jobs.ListRuns(r.Context(), runs.Filter{
		TemplateID: query.Get("templateId"), State: runs.State(query.Get("state")), ScheduleID: query.Get("jobId"), Cursor: query.Get("cursor"), Limit: limit,
	})
}

func inspectRun(r *http.Request, a *app.App) (*jobs.RunReport, error) {
	return a.Jobs.InspectRun(r.Context(), r.PathValue("runId"), r.URL.Query()["select"])
}

func runData(w http.ResponseWriter, r *http.Request, a *app.App) error {
	output, err := format.Parse(r.URL.Query().Get("format"))
	if err = cmp.Or(err, checkQuery(r, "format", "select")); err != nil {
		return err
	}
	report, err := inspectRun(r, a)
	if err != nil {
		return err
	}
	if report.Data == nil {
		return notFound(w, "Run %s has no data. Its state is %s.", report.RunID, report.State)
	}
	return writeData(w, r, output, cmp.Or(report.Meta.TemplateID, "run")+"-"+report.RunID, report.Result)
}

// runRows sends chosen rows of one of a run's lists as CSV, so that a table is exported as it is shown.
func runRows(w http.ResponseWriter, r *http.Request, a *app.App) error {
	var wanted struct {
		// Member has the list. Without one, the data is the list.
		Member *string `json:"member"`
		Rows   []uint  `json:"rows"`
	}
	body, err := readObject(w, r, httpserve.MaxBodyBytes)
	if err = cmp.Or(err, checkQuery(r)); err != nil {
		return err
	}
	if json.Unmarshal(body, &wanted) != nil || wanted.Rows == nil {
		return fault.New(fault.InvalidInput, `The body must have the rows' places from 0, as in {"member": "items", "rows": [2, 0]}.`)
	}
	report, err := inspectRun(r, a)
	if err != nil {
		return err
	}
	list := gjson.ParseBytes(report.Data)
	if wanted.Member != nil {
		list = memberAt(list, *wanted.Member)
	}
	if !list.IsArray() {
		return notFound(w, "The history has no such list of run %s.", report.RunID)
	}
	all, chosen := list.Array(), make([]string, len(wanted.Rows))
	for i, place := range wanted.Rows {
		if place >= uint(len(all)) || all[place].Raw == "" {
			return fault.New(fault.InvalidInput, "Row %d is named twice, or is not among the list's %d.", place, len(all))
		}
		chosen[i], all[place].Raw = all[place].Raw, ""
	}
	return writeData(w, r, format.CSV, report.RunID, &engine.Result{Data: []byte("[" + strings.Join(chosen, ",") + "]")})
}

// memberAt follows names that are joined by dots, and may have dots of their own.
func memberAt(data gjson.Result, path string) gjson.Result {
	members := data.Map()
	found := members[path]
	for name, member := range members {
		if rest, ok := strings.CutPrefix(path, name+"."); ok && !found.Exists() {
			found = memberAt(member, rest)
		}
	}
	return found
}

// resumeRun answers as the run itself would have.
func (s *Server) resumeRun(w http.ResponseWriter, r *http.Request, a *app.App) error {
	input, err := readInput(w, r)
	if err = cmp.Or(err, checkQuery(r, "select")); err != nil {
		return err
	}
	if input == nil {
		return fault.New(fault.InvalidInput, `The body must have the missing inputs, such as {"input": {"query": "tea"}}.`)
	}
	return s.gate.Pass(r.Context(), func() error {
		report, err := a.ResumeRun(r.Context(), r.PathValue("runId"), input, r.URL.Query()["select"])
		if err != nil {
			return err
		}
		status := http.StatusOK
		if !report.Success {
			status = httpserve.StatusOf(report.ErrorCode)
		}
		httpserve.WriteJSON(w, status, report)
		return nil
	})
}

func series(r *http.Request, a *app.App) ([]runs.Point, error) {
	hours, badHours := wholeNumber(r, "hours", 1)
	points, badPoints := wholeNumber(r, "points", 24)
	if err := cmp.Or(badHours, badPoints, checkQuery(r, "templateId", "hours", "points")); err != nil {
		return nil, err
	}
	return a.Jobs.RunSeries(r.Context(), r.URL.Query().Get("templateId"), hours, points)
}

func listJobs(r *http.Request, a *app.App) ([]schedule.Status, error) {
	list, err := a.Jobs.Schedules(r.Context())
	if err != nil {
		return nil, err
	}
	// An array has no place for them, and an empty one would pass for "no schedules".
	if len(list.Schedules) == 0 && len(list.Problems) > 0 {
		return nil, errors.New(list.Problems[0])
	}
	return list.Schedules, nil
}

func wholeNumber(r *http.Request, name string, usual int) (int, error) {
	text := r.URL.Query().Get(name)
	if text == "" {
		return usual, nil
	}
	number, err := strconv.ParseUint(text, 10, 20)
	if err != nil || number == 0 {
		return 0, fault.New(fault.InvalidInput, "%s must be a whole number from 1, not %.40q.", name, text)
	}
	return int(number), nil
}
