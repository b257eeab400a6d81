package jobs

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"apimemcp/internal/access"
	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/template"
)

// On PostgreSQL a schedule carries its template and its saved logins, so it must hear of changes to them.

const repackTimeout = 30 * time.Second

// repack returns a warning if the schedules could not be reached.
func (s *Service) repack(wanted func(schedule.Stored) bool, renew schedule.Renewal) (warnings []string) {
	ctx, cancel := context.WithTimeout(context.Background(), repackTimeout)
	defer cancel()
	err := s.schedules.Repack(ctx, wanted, renew)
	if err == nil {
		return nil
	}
	s.Log.Warn("could not update the schedules", "error", err)
	return []string{fmt.Sprintf("Schedules keep the earlier version until this is repeated, since they could not be updated: %v.", err)}
}

// ShareTemplate is for after a template was stored or removed.
func (s *Service) ShareTemplate(id string) (warnings []string) {
	wanted := func(stored schedule.Stored) bool {
		if list, err := s.Catalog.Load(stored.TemplateID); err == nil && leadsTo(list, id) {
			return true
		}
		if stored.Spec.TemplateID != "" || stored.TemplateID == id {
			return cmp.Or(stored.Spec.TemplateID, stored.TemplateID) == id
		}
		chosen, _ := s.Catalog.Choose(stored.Spec.TargetURL)
		return chosen == id
	}
	return s.repack(wanted, func(stored schedule.Stored, anew func() schedule.Packed) schedule.Packed {
		compiled, err := s.Catalog.Resolve(stored.Spec.TemplateID, stored.Spec.TargetURL)
		if err != nil || compiled.ID != stored.TemplateID || stored.Data == nil || uploads(compiled) {
			return anew()
		}
		if carried, _ := s.As(access.Caller(stored.Owner)).Logins.Carry(compiled, stored.Spec.UseSavedCookies); !carried.IsEmpty() {
			if packed := anew(); packed.Data != nil {
				return packed
			}
		}
		return s.withTemplate(stored, compiled)
	})
}

func leadsTo(list *template.Template, id string) bool {
	return slices.ContainsFunc(slices.Collect(list.WithFollowed()), func(each *template.Template) bool { return each != list && each.ID == id })
}

// withTemplate leaves a schedule its logins, which may have come from another machine's vault.
func (s *Service) withTemplate(stored schedule.Stored, compiled *template.Template) schedule.Packed {
	var job queue.Job
	// Our own JSON, and nothing to seal.
	_ = json.Unmarshal(stored.Data, &job)
	job.Template, _ = s.queueing.codec.Pack(compiled, false)
	job.MayWrite, job.URL = compiled.MayWrite(), template.RedactURL(cmp.Or(stored.Spec.TargetURL, compiled.FixedTargetURL))
	job.Host = batch.NewRouter(compiled, stored.Spec.Request()).Route(batch.Item{}).Host
	return packedOf(job)
}

// ShareLogins is for after the caller saved or forgot a template's cookies or, with no id, a login.
func (s *Service) ShareLogins(templateID string) {
	wanted := func(stored schedule.Stored) bool {
		if stored.EndUser != s.Caller.EndUser || templateID != "" {
			return stored.EndUser == s.Caller.EndUser && stored.TemplateID == templateID
		}
		compiled, err := s.Catalog.Load(stored.TemplateID)
		return err == nil && compiled.ReachesVault()
	}
	s.repack(wanted, func(stored schedule.Stored, anew func() schedule.Packed) schedule.Packed {
		if packed := anew(); packed.Data != nil {
			return packed
		}
		return stored.Packed
	})
}
