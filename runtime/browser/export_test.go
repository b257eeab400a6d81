package browser

// RunsOn counts a host's runs whose tabs have not yet been wiped or closed.
func RunsOn(p *Pool, host string) int {
	p.slots.mu.Lock()
	defer p.slots.mu.Unlock()
	return p.slots.byHost[host]
}
