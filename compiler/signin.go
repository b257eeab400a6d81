package compiler

import (
	"slices"
	"strings"

	"apimemcp/compiler/diag"
	"apimemcp/runtime/schema"
	"apimemcp/runtime/script"
	"apimemcp/runtime/template"
)

// signIn checks what can be without the template that it names.
func (c *settingsCheck) signIn(id, own string) string {
	switch id = strings.TrimSpace(id); {
	case id == "":
	case CheckID(id) != nil:
		c.refuse(diag.InvalidSignIn, "signIn", quote(id)+" is not the id of a template.", "Name the template that signs in to the site, such as login.")
	case id == own:
		c.refuse(diag.InvalidSignIn, "signIn", "A template cannot be its own signIn.", "Give signIn to the templates that need this one.")
	}
	return id
}

// linkSignIn returns the template that signs compiled in, as it is run for that.
func (l *linker) linkSignIn(compiled *template.Template) *template.Template {
	refuse := func(message, suggestion string) { l.refuse(diag.InvalidSignIn, "signIn", message, suggestion) }
	signIn, err := l.load(compiled.SignIn)
	if err != nil {
		refuse(err.Error(), "")
		return nil
	}
	id := quote(signIn.ID)
	switch {
	case compiled.Allowlist != nil || signIn.Allowlist != nil:
		refuse("A template from the registry neither signs in nor is signed in.", "Read it, and register it with trust.")
	case signIn.SignIn != "" || signIn.Follow != nil:
		refuse(id+" has a signIn or a follow of its own, so it cannot sign others in.", "")
	case signIn.FixedTargetURL == "":
		refuse(id+" has no fixedTargetUrl, so there is no page on which to sign in.", "")
	case !template.Covers(signIn.Domain, compiled.Domain) && !template.Covers(compiled.Domain, signIn.Domain):
		refuse(id+" signs in to "+signIn.Domain+", and this template is for "+compiled.Domain+".", "Give the sign-in a domainPattern that covers both.")
	}
	inputs, _ := schema.ParseInputs(signIn.InputSchema)
	for name, input := range inputs.Properties {
		if inputs.IsSecret(name) || (input.Default == nil && slices.Contains(inputs.Required, name)) {
			refuse(id+" needs the input "+name+", and a sign-in is given none.",
				`Take the login from the vault: "vault": "password" in a step, or {vault:password} in a request.`)
		}
	}
	return AsSignIn(signIn)
}

// AsSignIn is a copy of a template that is run for its session. Steps that type the password end by waiting for the form to go,
// and their data gains the tokens that the page has stored, which a run of the template itself must not show.
func AsSignIn(compiled *template.Template) *template.Template {
	signIn := *compiled
	if signIn.IsSignIn = true; signIn.PasswordStep() >= 0 {
		signIn.Steps = append(slices.Clip(signIn.Steps),
			template.Step{Type: template.WaitForElement, Selectors: []string{":root"}, Condition: script.SignedOutAsShown + ` !== "form"`})
		if signIn.Script.Code != "" {
			signIn.Script.Code = "async function (...given) { const data = await (" + signIn.Script.Code + "\n).apply(this, given);\n" +
				"return data?.constructor === Object ? {...(" + script.Tokens + ")(), ...data} : data; }"
		}
	}
	return &signIn
}
