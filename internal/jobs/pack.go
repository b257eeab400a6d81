package jobs

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"apimemcp/internal/access"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/crawl"
	"apimemcp/runtime/engine"
	"apimemcp/runtime/fault"
	"apimemcp/runtime/logins"
	"apimemcp/runtime/outfile"
	"apimemcp/runtime/template"
)

// sharedPart is what the items of a batch have in common.
type sharedPart struct {
	Caller  access.Caller
	Request engine.Request
	// Wish is set if the task is one of a Spread.
	Wish   *pageWish `json:",omitempty"`
	Logins logins.Carried
	// Vault names the vault of the request's connection, unless the workers share the workspace.
	Vault string `json:",omitempty"`
	// Folder is where the relative paths of uploads start.
	Folder string `json:",omitempty"`
	Secret bool   `json:",omitempty"`
	// Output has a path if the rows go to a file.
	Output outfile.Options `json:",omitzero"`
	// Crawl is set if the URL is where a crawl starts.
	Crawl *Crawl `json:",omitempty"`
}

// Crawl makes a crawl of a queued run.
type Crawl struct {
	crawl.Scope
	// Others are its templates beside the run's own.
	Others []*template.Template `json:",omitempty"`
}

func (c *Crawl) of(compiled *template.Template, request engine.Request) crawl.Extraction {
	return crawl.Extraction{Request: request, Templates: append([]*template.Template{compiled}, c.Others...), Scope: c.Scope}
}

// ownPart is what they do not.
type ownPart struct {
	URL     string `json:",omitempty"`
	Input   string `json:",omitempty"`
	Warning string `json:",omitempty"`
	Secret  bool   `json:",omitempty"`
}

// HostPolicy says how hard queued runs may press a host.
type HostPolicy struct {
	queue.Limits
	// Attempts is how often a read is tried while the site is unavailable.
	Attempts int
}

var politePolicy = HostPolicy{queue.Limits{Concurrency: batch.DefaultHostConcurrency, Rate: batch.DefaultHostRate}, batch.DefaultAttempts}

// policyFor takes a caller's hostRate, which replaces the polite limits if it is given.
func policyFor(hostRate *float64) (HostPolicy, error) {
	policy := politePolicy
	if hostRate != nil {
		policy.Limits = queue.Limits{Rate: *hostRate}
	}
	return policy, batch.CheckHostRate(hostRate)
}

// packer makes the jobs of one batch.
type packer struct {
	*Service
	policy HostPolicy
	router *batch.Router
	made   map[commonKey]queue.Job
	// isSpread is set if the caller follows the rows itself.
	isSpread bool
	extras
}

// extras are what only a single run can have.
type extras struct {
	// folder is where the relative paths of uploads start. Empty means this process's.
	folder string
	output outfile.Options
	crawl  *Crawl
}

type commonKey struct {
	compiled   *template.Template
	hasCookies bool
	wish       pageWish
}

func (s *Service) newPacker(compiled *template.Template, request engine.Request, policy HostPolicy) (*packer, error) {
	if request.Watch || request.KeepVia {
		return nil, fault.New(fault.InvalidInput, "A queued run is made by a worker, so it can neither be watched nor download its images. Run it directly.")
	}
	return &packer{Service: s, policy: policy, router: batch.NewRouter(compiled, request), made: map[commonKey]queue.Job{}}, nil
}

// pack makes a schedule's job. Any process may fire it, so its relative paths start in the workspace.
func (s *Service) pack(ctx context.Context, spec schedule.Spec) (queue.Job, error) {
	compiled, err := s.Catalog.Resolve(spec.TemplateID, spec.TargetURL)
	if err != nil {
		return queue.Job{}, err
	}
	output, err := s.checkQueuedOutput(outfile.Options{Path: spec.OutputPath, Key: spec.Key, Overwrite: spec.OutputPath != "" && spec.Key == ""})
	if err != nil {
		return queue.Job{}, err
	}
	policy, err := policyFor(spec.HostRate)
	if err != nil {
		return queue.Job{}, err
	}
	uses := extras{folder: s.Workspace.Root(), output: output}
	if spec.Crawl != nil {
		uses.crawl = &Crawl{Scope: *spec.Crawl}
	}
	return s.packOne(ctx, compiled, spec.Request(), policy, uses)
}

func (s *Service) packOne(ctx context.Context, compiled *template.Template, request engine.Request, policy HostPolicy, uses extras) (queue.Job, error) {
	p, err := s.newPacker(compiled, request, policy)
	if err != nil {
		return queue.Job{}, err
	}
	p.extras = uses
	// The cookies of a single run are for its own URL, wherever that is.
	return p.job(ctx, compiled, request, batch.Route{Host: p.router.Route(batch.Item{}).Host})
}

func (p *packer) job(ctx context.Context, compiled *template.Template, request engine.Request, route batch.Route) (job queue.Job, err error) {
	key := commonKey{compiled, request.Cookies != "", wishOf(request)}
	job, known := p.made[key]
	if !known {
		if job, err = p.common(ctx, compiled, request); err != nil {
			return job, err
		}
		p.made[key] = job
	}
	input := p.Engine.InputWithSecrets(compiled, request)
	own := ownPart{URL: request.URL, Input: string(input), Warning: route.Withheld}
	own.Secret = HoldsSecrets(compiled, engine.Request{URL: own.URL, Input: input})
	job.Host, job.URL = route.Host, template.RedactURL(cmp.Or(request.URL, compiled.FixedTargetURL))
	job.Own, err = p.queueing.codec.Pack(own, own.Secret)
	return job, err
}

func (p *packer) common(ctx context.Context, compiled *template.Template, request engine.Request) (job queue.Job, err error) {
	request.URL, request.Input = "", nil
	shared := sharedPart{Caller: p.Caller, Request: request, Output: p.output, Crawl: p.crawl}
	if uploads(compiled) {
		if p.isFleet() {
			return job, fault.New(fault.Unsupported, "Template %q uploads files of this machine, which workers on PostgreSQL do not share. Run it directly.",
				compiled.ID)
		}
		if shared.Folder, err = filepath.Abs(p.folder); err != nil {
			return job, err
		}
	}
	if p.isSpread {
		shared.Wish = new(wishOf(request))
	}
	owner := cmp.Or(request.LoginOf, compiled)
	if err := p.Catalog.SealFor(owner, request); err != nil {
		return job, err
	}
	if shared.Logins, err = p.Logins.Carry(owner, request.UseSavedCookies); err != nil {
		return job, err
	}
	if request.Connection != "" && p.isFleet() {
		if shared.Vault, err = p.shareConnection(ctx, request.Connection); err != nil {
			return job, err
		}
	}
	shared.Secret = HoldsSecrets(compiled, request) || !shared.Logins.IsEmpty()
	job.Limits = p.policy.Limits
	job.Spec = queue.Spec{TemplateID: compiled.ID, EndUser: p.Caller.EndUser, MayWrite: compiled.MayWrite(), Attempts: p.policy.Attempts}
	if job.Template, err = p.queueing.codec.Pack(compiled, false); err != nil {
		return job, err
	}
	job.Shared, err = p.queueing.codec.Pack(shared, shared.Secret)
	return job, err
}

func uploads(compiled *template.Template) bool {
	return slices.ContainsFunc(compiled.Steps, func(step template.Step) bool { return step.Type == template.Upload })
}
