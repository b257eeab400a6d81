package mcpserver

func fetchTools() []binder { return nil }
