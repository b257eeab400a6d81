package workspace

// DatabaseFile is where the SQLite database is, or would be. Init makes its folder.
func (w *Workspace) DatabaseFile() string { return w.abs(privateDir + "/apimemcp.db") }

// MetricsPath is the CSV file to which successful runs are added.
const MetricsPath = templatesDir + "/extraction_metrics.csv"
