// Package read has the use cases that read a site without a template: fetches, screenshots, site maps and downloads.
package read

import (
	"apimemcp/internal/access"
	"apimemcp/internal/jobs"
	"apimemcp/internal/read/reader"
)

// Service is that of one caller.
type Service struct {
	*access.Scope
	// Jobs lists the progress of downloads.
	Jobs      *jobs.Service
	reader    *reader.Reader
	debugLogs *debugLogs
}

// New returns the service of the jobs' caller.
func New(work *jobs.Service) *Service {
	return &Service{work.Scope, work, reader.New(), newDebugLogs()}
}

// For returns the service of another caller.
func (s *Service) For(work *jobs.Service) *Service {
	return &Service{work.Scope, work, s.reader, s.debugLogs}
}
