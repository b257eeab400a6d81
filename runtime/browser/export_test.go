package browser

// CloseTab closes the tab in front, as a person would.
func CloseTab(s *Session) { _ = s.visit.front().page.Close() }
