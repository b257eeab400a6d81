package schedule

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

const redactedValue = `"` + template.Redacted + `"`

// secrets are what a Job has redacted.
type secrets struct {
	TargetURL string                     `json:"targetUrl,omitempty"`
	NotifyURL string                     `json:"notifyUrl,omitempty"`
	Input     map[string]json.RawMessage `json:"input,omitempty"`
}

// redactWebhook keeps only the origin, since the rest is all that it takes to post.
func redactWebhook(rawURL string) string {
	if rawURL == "" {
		return ""
	}
	target, err := web.ParseURL(rawURL)
	if err != nil {
		return template.Redacted
	}
	return web.Origin(target) + "/" + template.Redacted
}

func membersOf(input json.RawMessage) (members map[string]json.RawMessage) {
	// What is no object is refused by the run.
	_ = json.Unmarshal(input, &members)
	return members
}

// redact takes out the secrets that a spec has in clear, and reports whether there were any.
func (k *Keeper) redact(spec Spec) (shown Spec, taken secrets, found bool) {
	shown, taken.Input = spec, map[string]json.RawMessage{}
	if shown.TargetURL = template.RedactURL(spec.TargetURL); shown.TargetURL != spec.TargetURL {
		taken.TargetURL = spec.TargetURL
	}
	if shown.NotifyURL = redactWebhook(spec.NotifyURL); shown.NotifyURL != spec.NotifyURL {
		taken.NotifyURL = spec.NotifyURL
	}
	inputs := membersOf(spec.Input)
	for name, value := range inputs {
		if string(value) != redactedValue && (template.IsSecretName(name) || k.Host.IsSecretInput(spec, name)) {
			taken.Input[name], inputs[name] = value, json.RawMessage(redactedValue)
		}
	}
	if len(taken.Input) > 0 {
		shown.Input, _ = template.JSON(inputs, "")
	}
	return shown, taken, taken.TargetURL != "" || taken.NotifyURL != "" || len(taken.Input) > 0
}

// conceal adds the secrets that a job has in clear to those that it has sealed.
func (k *Keeper) conceal(job Job) (Job, error) {
	shown, taken, found := k.redact(job.Spec)
	if !found {
		return job, nil
	}
	// Secrets that another key sealed give way, since writing them again is how to mend that.
	kept, _ := k.secretsOf(job)
	for name, value := range kept.Input {
		if taken.Input[name] == nil {
			taken.Input[name] = value
		}
	}
	taken.TargetURL, taken.NotifyURL = cmp.Or(taken.TargetURL, kept.TargetURL), cmp.Or(taken.NotifyURL, kept.NotifyURL)
	plain, _ := json.Marshal(taken)
	sealed, err := k.Sealer.Seal(plain, true)
	if err == nil {
		job.Spec, job.Sealed = shown, sealed
	}
	return job, err
}

func (k *Keeper) secretsOf(job Job) (kept secrets, err error) {
	if job.Sealed == nil {
		return kept, nil
	}
	plain, err := k.Sealer.Open(job.Sealed)
	if err != nil {
		return kept, fmt.Errorf("the schedule's secrets cannot be opened: %w; put the vault's key back, or make the schedule again", err)
	}
	return kept, json.Unmarshal(plain, &kept)
}

// reveal puts each secret back, unless its place has been edited since.
func (k *Keeper) reveal(job Job) (Spec, error) {
	spec := job.Spec
	kept, err := k.secretsOf(job)
	if err != nil {
		return spec, err
	}
	if spec.TargetURL == template.RedactURL(kept.TargetURL) {
		spec.TargetURL = kept.TargetURL
	}
	if spec.NotifyURL == redactWebhook(kept.NotifyURL) {
		spec.NotifyURL = kept.NotifyURL
	}
	inputs := membersOf(spec.Input)
	for name, value := range kept.Input {
		if string(inputs[name]) == redactedValue {
			inputs[name] = value
			spec.Input, _ = json.Marshal(inputs)
		}
	}
	return spec, spec.checkWhole()
}

// checkWhole refuses a spec that has a stand-in where a secret should be.
func (s Spec) checkWhole() error {
	if strings.Contains(s.TargetURL, "="+template.Redacted) || strings.HasSuffix(s.NotifyURL, template.Redacted) ||
		strings.Contains(string(s.Input), redactedValue) {
		return fault.New(fault.InvalidInput, "The schedule has %s in place of a secret. Write the real value there, and it will be sealed.", template.Redacted)
	}
	return nil
}
