package site

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	"apimemcp/runtime/template"
)

// signInScript gives nothing while the site still asks for the password, which fails the run.
const signInScript = `[...document.querySelectorAll("input[type=password]")].some((field) => field.checkVisibility()) ? null : {signedIn: true}`

// oneTimeCode finds a field that no crawl sees, since it comes only after the password.
var oneTimeCode = []string{
	"input[autocomplete=one-time-code]", "input:is([name*=otp i], [name*=code i], [name*=token i], [name*='2fa' i], [id*=otp i], [id*=code i]):visible",
}

// SignInSteps type the vault's login into a sign-in form, and send it.
func (f *Form) SignInSteps() []template.Step {
	steps := slices.Clone(f.Before)
	for _, field := range f.Fields {
		part := map[string]template.VaultField{"password": template.VaultPassword, "email": template.VaultEmail}[field.Type]
		if !field.isChoice() {
			steps = append(steps, template.Step{Type: template.Fill, Selectors: field.Selectors.Texts(), Vault: cmp.Or(part, template.VaultUsername)})
		} else if field.Type == "checkbox" && field.Required {
			steps = append(steps, template.Step{Type: template.Check, Selectors: field.Selectors.Texts()})
		}
	}
	if steps = append(steps, f.Send()); f.AsksCode {
		// Some forms send the code as soon as it is whole.
		steps = append(
			steps,
			template.Step{Type: template.Fill, Selectors: oneTimeCode, Vault: template.VaultTOTP},
			template.Step{Type: template.Press, Key: "Enter"},
		)
	}
	return steps
}

// SignIn is the template of a page's sign-in form, which takes the login from the vault.
func SignIn(page *Page, form *Form) Learned {
	learned := Learned{Origin: Origin{Pages: []string{page.ID}, Form: form.ID}, SignsIn: true}
	learned.ID, learned.Description = string(ForLogin), "Sign in with the saved login. Templates that name it as their signIn run it when they need to."
	learned.FixedTargetURL, learned.Steps, learned.Source = page.URL, encode(form.SignInSteps()), signInScript
	if address, err := url.Parse(page.URL); err == nil && strings.Contains(page.URL, template.Redacted) {
		// It was for that one visit.
		address.RawQuery = ""
		learned.FixedTargetURL = address.String()
	}
	if page.Status != 0 {
		learned.AllowStatus = []int{page.Status}
	}
	return learned
}

// signIns has the template of the first sign-in form, if there is one.
func signIns(d *Descriptor) []Learned {
	for _, page := range pointers(d.Pages) {
		for _, form := range pointers(page.Forms) {
			if form.Purpose == ForLogin && len(form.Fields[0].Selectors) > 0 {
				return []Learned{SignIn(page, form)}
			}
		}
	}
	return nil
}
