package catalog

import (
	"context"
	"path/filepath"
	"strings"

	"apimemcp/internal/catalog/export"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
)

// ExportRequest describes a client or a Worker. Its Output is a folder, and its platform is that of Python's runner.
type ExportRequest struct {
	BuildRequest
	Target string
	// IsLenient leaves out a template that the target cannot run, even if it is named.
	IsLenient bool
}

// Export writes templates, as they are stored now, into a folder for another program to use.
func (s *Service) Export(ctx context.Context, request ExportRequest) (*export.Exported, error) {
	if err := s.OwnerOnly("export templates"); err != nil {
		return nil, err
	}
	target, err := export.TargetNamed(request.Target)
	switch {
	case err != nil:
		return nil, err
	case request.Output == "":
		return nil, fault.New(fault.InvalidInput, "Give the folder to write into, with -o.")
	case request.OS+request.Arch != "" && !strings.EqualFold(request.Target, export.Python):
		return nil, fault.New(fault.InvalidInput, "--os and --arch are for the runner of --target python.")
	}
	work := export.Request{OS: request.OS, HasRecordedCookies: s.hasRecordedCookies, BuildRunner: s.runnerBuilder(request.BuildRequest)}
	if !request.IsLenient {
		work.Required = request.IDs
	}
	if work.Folder, err = s.Permit(request.Output); err == nil {
		work.Folder, err = filepath.Abs(work.Folder)
	}
	if err != nil {
		return nil, err
	}
	ids, _, err := s.contents(request.BuildRequest)
	if err != nil {
		return nil, err
	}
	apis, err := s.current(ids, "")
	if err != nil {
		return nil, err
	}
	for _, api := range apis {
		work.Templates = append(work.Templates, api.Template)
	}
	return target.Write(ctx, work)
}

func (s *Service) hasRecordedCookies(t *template.Template) bool {
	saved, _ := s.Logins.Cookies.Get(t.ID) // A vault that does not open is the business of runs.
	return saved != nil && saved.Recorded
}

func (s *Service) runnerBuilder(request BuildRequest) func(context.Context, string) (platform, needs string, err error) {
	return func(ctx context.Context, path string) (string, string, error) {
		request.Output = path
		runner, err := s.Build(ctx, request)
		if err != nil {
			return "", "", err
		}
		return runner.OS + "/" + runner.Arch, runner.Needs, nil
	}
}
