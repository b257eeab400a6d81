package app

// Caller is who asks. The zero value is the workspace's owner, on this machine.
type Caller struct {
	// EndUser is one of a builder's users, who has logins, cookies, runs and schedules of their own.
	EndUser string
	// Remote is set for a caller who may name no file outside the output folder.
	Remote bool
}

// As returns the App as it serves another caller.
func (a *App) As(caller Caller) *App {
	view := *a
	view.Caller = caller
	return &view
}
