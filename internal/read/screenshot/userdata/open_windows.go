package userdata

// isOpen looks for the file that Windows deletes when Chromium closes it.
func isOpen(dir string) bool {
	return glob(dir, "lockfile") != nil
}
