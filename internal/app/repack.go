package app

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"apimemcp/internal/jobs/queue"
	"apimemcp/internal/jobs/schedule"
	"apimemcp/runtime/batch"
	"apimemcp/runtime/template"
)

// On PostgreSQL a schedule carries its template and its saved logins, so it must hear of changes to them.

const repackTimeout = 30 * time.Second

// repack returns a warning if the schedules could not be reached.
func (a *App) repack(wanted func(schedule.Stored) bool, renew schedule.Renewal) (warnings []string) {
	ctx, cancel := context.WithTimeout(context.Background(), repackTimeout)
	defer cancel()
	err := a.schedules.Repack(ctx, wanted, renew)
	if err == nil {
		return nil
	}
	a.Log.Warn("could not update the schedules", "error", err)
	return []string{fmt.Sprintf("Schedules keep the earlier version until this is repeated, since they could not be updated: %v.", err)}
}

// shareTemplate is for after a template was stored or removed.
func (a *App) shareTemplate(id string) (warnings []string) {
	wanted := func(s schedule.Stored) bool {
		if s.Spec.TemplateID != "" || s.TemplateID == id {
			return cmp.Or(s.Spec.TemplateID, s.TemplateID) == id
		}
		chosen, _ := a.choose(s.Spec.TargetURL)
		return chosen == id
	}
	return a.repack(wanted, func(s schedule.Stored, anew func() schedule.Packed) schedule.Packed {
		compiled, err := a.Resolve(s.Spec.TemplateID, s.Spec.TargetURL)
		if err != nil || compiled.ID != s.TemplateID || s.Data == nil || uploads(compiled) {
			return anew()
		}
		if carried, _ := a.As(Caller(s.Owner)).Logins.Carry(compiled, s.Spec.UseSavedCookies); !carried.IsEmpty() {
			if packed := anew(); packed.Data != nil {
				return packed
			}
		}
		return a.withTemplate(s, compiled)
	})
}

// withTemplate leaves a schedule its logins, which may have come from another machine's vault.
func (a *App) withTemplate(s schedule.Stored, compiled *template.Template) schedule.Packed {
	var job queue.Job
	// Our own JSON, and nothing to seal.
	_ = json.Unmarshal(s.Data, &job)
	job.Template, _ = a.queueing.codec.Pack(compiled, false)
	job.MayWrite, job.URL = compiled.MayWrite(), template.RedactURL(cmp.Or(s.Spec.TargetURL, compiled.FixedTargetURL))
	job.Host = batch.NewRouter(compiled, s.Spec.Request()).Route(batch.Item{}).Host
	return packedOf(job)
}

// shareLogins is for after the caller saved or forgot a template's cookies or, with no id, a login.
func (a *App) shareLogins(templateID string) {
	wanted := func(s schedule.Stored) bool {
		if s.EndUser != a.Caller.EndUser || templateID != "" {
			return s.EndUser == a.Caller.EndUser && s.TemplateID == templateID
		}
		compiled, err := a.load(s.TemplateID)
		return err == nil && compiled.TypesLogin()
	}
	a.repack(wanted, func(s schedule.Stored, anew func() schedule.Packed) schedule.Packed {
		if packed := anew(); packed.Data != nil {
			return packed
		}
		return s.Packed
	})
}
