package catalog

import (
	"apimemcp/runtime/template"
)

func (s *Service) Demotion(stored *template.Template) *template.Profile { return s.demotion(stored) }
