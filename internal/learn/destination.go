package learn

import "path/filepath"

// Destination returns the service of the workspace that an adoption stores into, and what to call when done with it.
func (s *Service) Destination(how Adoption) (_ *Service, done func(), err error) {
	if err := s.OwnerOnly("change templates"); err != nil || how.Output == "" {
		return s, func() {}, err
	}
	config := s.Config
	if config.Workspace, err = filepath.Abs(how.Output); err == nil {
		config.Workspace, err = s.Permit(config.Workspace)
	}
	if err != nil || config.Workspace == s.Workspace.Root() {
		return s, func() {}, err
	}
	config.Resident, config.DatabaseURL = false, ""
	other, done := s.Open(config)
	return other, done, nil
}
