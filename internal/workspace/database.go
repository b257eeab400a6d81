package workspace

// DatabaseFile is where the SQLite database is, or would be. Init makes its folder.
func (w *Workspace) DatabaseFile() string { return w.abs(privateDir + "/apimemcp.db") }
