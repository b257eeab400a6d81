package browser

import (
	"apimemcp/runtime/fault"
	"apimemcp/runtime/job"
	"apimemcp/runtime/web"
)

// policy applies the network policy to where the main frames have been, and were sent.
type policy struct {
	proxied bool
	trail   web.Trail
	checked int
}

func newPolicy(work *job.Job) *policy {
	return &policy{proxied: work.Access.Proxy != nil}
}

// check looks at the hops that are new since the last call.
func (p *policy) check(seen *events) error {
	hops, _ := seen.snapshot()
	for ; p.checked < len(hops); p.checked++ {
		hop := hops[p.checked]
		target, err := web.ParseURL(hop.URL)
		if err != nil {
			return fault.New(fault.Denied, "The page went to an address that is not http or https.")
		}
		addr, known := web.LiteralAddr(target)
		if !known && !p.proxied {
			addr = hop.Server()
		}
		if err := p.trail.Admit(addr); err != nil {
			return err
		}
		p.trail.Pass(target, addr)
		if location := hop.Header.Get("Location"); location != "" && hop.Status/100 == 3 {
			next, err := web.Resolve(target, location)
			if err != nil {
				return err
			}
			if err := p.trail.AdmitURL(next); err != nil {
				return err
			}
		}
	}
	return nil
}
