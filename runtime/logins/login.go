package logins

import (
	"cmp"
	"encoding/base64"
	"maps"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pquerna/otp"
	"github.com/pquerna/otp/totp"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/template"
	"apimemcp/runtime/web"
)

// Login is what a person types into one origin's sign-in form.
type Login struct {
	Origin   string `json:"origin"`
	Username string `json:"username,omitempty"`
	Email    string `json:"email,omitempty"`
	Password string `json:"password,omitempty"`
	// TOTP is the seed of one-time codes: base 32, or an otpauth:// URL.
	TOTP string `json:"totp,omitempty"`
	// Tokens are the site's API keys and the like, by the names that requests give them.
	Tokens map[string]string `json:"tokens,omitempty"`
	// Shared names the tokens that came out of templates. Like those, they serve every end user.
	Shared    []string `json:"shared,omitempty"`
	UpdatedAt string   `json:"updatedAt"`
}

// ParseOrigin reduces a URL to its origin. A bare host is taken to be https.
func ParseOrigin(text string) (string, error) {
	if text = strings.TrimSpace(text); !strings.Contains(text, "://") {
		text = "https://" + text
	}
	target, err := web.ParseURL(text)
	if err != nil {
		return "", fault.New(fault.InvalidInput, "%w Give the origin of the sign-in form, such as https://example.com.", err)
	}
	return web.Origin(target), nil
}

// SaveLogin checks a login and stores it. Fields left empty keep their saved values.
func (s *Store) SaveLogin(login Login) (err error) {
	if login.Origin, err = ParseOrigin(login.Origin); err != nil {
		return err
	}
	login.Username, login.Email, login.TOTP = strings.TrimSpace(login.Username), strings.TrimSpace(login.Email), strings.TrimSpace(login.TOTP)
	if login.Username+login.Email+login.Password+login.TOTP == "" && len(login.Tokens) == 0 {
		return fault.New(fault.InvalidInput, "Every field is empty, so nothing was saved.")
	}
	for name, token := range login.Tokens {
		if slot, _ := template.WholeSlot("{" + name + "}"); slot.Name != name || name == "origin" || !template.VaultField(name).IsToken() || token == "" {
			return fault.New(fault.InvalidInput, "A token needs a value, and a name of letters, digits, _ and - other than origin, username, email, password and totp.")
		}
	}
	if _, err := login.value(template.VaultTOTP, time.Now()); err != nil {
		return err
	}
	return s.Logins.Update(login.Origin, func(old *Login) *Login {
		old = cmp.Or(old, &Login{})
		tokens := map[string]string{}
		maps.Copy(tokens, old.Tokens)
		maps.Copy(tokens, login.Tokens)
		return &Login{
			Origin: login.Origin, Tokens: tokens, Shared: old.Shared, UpdatedAt: now(),
			Username: cmp.Or(login.Username, old.Username), Email: cmp.Or(login.Email, old.Email),
			Password: cmp.Or(login.Password, old.Password), TOTP: cmp.Or(login.TOTP, old.TOTP),
		}
	})
}

// AddSharedToken saves a template's token and returns its name, which is numbered if another token has it.
func (s *Store) AddSharedToken(origin, wanted, value string) (name string, err error) {
	name = wanted
	err = s.Logins.Update(origin, func(old *Login) *Login {
		login := cmp.Or(old, &Login{Origin: origin})
		for n := 2; cmp.Or(login.Tokens[name], value) != value; n++ {
			name = wanted + "_" + strconv.Itoa(n)
		}
		if slices.Contains(login.Shared, name) {
			return nil
		}
		if login.Tokens == nil {
			login.Tokens = map[string]string{}
		}
		login.Tokens[name], login.Shared, login.UpdatedAt = value, append(login.Shared, name), now()
		return login
	})
	return name, err
}

// sharedPart is what end users may have of the owner's login.
func (l *Login) sharedPart() Login {
	part := Login{Origin: l.Origin, Tokens: map[string]string{}}
	for _, name := range l.Shared {
		part.Tokens[name] = l.Tokens[name]
	}
	return part
}

// LoginValue is what a step types into a field of origin: from the environment if that names
// this origin, else from the vault. A nil store has only the environment.
func (s *Store) LoginValue(origin string, field template.VaultField) (value string, err error) {
	login, err := s.supplier(origin, field)
	if err != nil {
		return "", err
	}
	value, err = login.value(field, time.Now())
	switch {
	case value != "" || err != nil:
	case field == template.VaultBasic:
		err = fault.New(fault.LoginRequired, "No username and password are saved for %s. Save them with `apimemcp login %[1]s`, or set %s=%[1]s, %[3]s and %s.",
			origin, template.LoginVariable("origin"), template.LoginVariable(template.VaultUsername), template.LoginVariable(template.VaultPassword))
	case field.IsToken():
		err = fault.New(fault.LoginRequired,
			"No token named %[2]q is saved for %[1]s. Save it with `apimemcp login %[1]s --token %[2]s`, or set %[3]s=%[1]s and %[4]s.",
			origin, field, template.LoginVariable("origin"), template.LoginVariable(field))
	default:
		err = fault.New(fault.LoginRequired,
			"The field is on %s, for which no %s is saved. If that is the right site, use request_login or `apimemcp login %[1]s`, or set %[3]s=%[1]s and %[4]s.",
			origin, field, template.LoginVariable("origin"), template.LoginVariable(field))
	}
	return value, err
}

// supplier is the login from which a field of origin is taken. It is empty if there is none.
func (s *Store) supplier(origin string, field template.VaultField) (_ Login, err error) {
	var found []Login
	if s == nil || !s.NoEnvironment {
		found = slices.DeleteFunc(fromEnvironment(field), func(login Login) bool { return login.Origin != origin })
	}
	// The parts of a sign-in come from one login, but a token may come from any.
	supplies := func(login Login) bool { return !field.IsToken() || login.has(field) }
	if s != nil && !slices.ContainsFunc(found, supplies) {
		found, err = s.savedLogins(origin)
	}
	if at := slices.IndexFunc(found, supplies); at >= 0 {
		return found[at], err
	}
	return Login{}, err
}

// fromEnvironment has a login for each origin that the environment names.
func fromEnvironment(wanted ...template.VaultField) (all []Login) {
	get := func(field template.VaultField) string { return os.Getenv(template.LoginVariable(field)) }
	tokens := map[string]string{}
	for _, field := range wanted {
		tokens[string(field)] = get(field)
	}
	for named := range strings.SplitSeq(get("origin"), ",") {
		if origin, err := ParseOrigin(named); err == nil {
			all = append(all, Login{
				Origin: origin, Username: get(template.VaultUsername), Email: get(template.VaultEmail),
				Password: get(template.VaultPassword), TOTP: get(template.VaultTOTP), Tokens: tokens,
			})
		}
	}
	return all
}

func (l *Login) has(token template.VaultField) bool {
	value, _ := l.value(token, time.Time{})
	return value != ""
}

// value lets the username and the email stand in for each other, as most forms do.
func (l *Login) value(field template.VaultField, at time.Time) (string, error) {
	switch {
	case field == template.VaultUsername:
		return cmp.Or(l.Username, l.Email), nil
	case field == template.VaultEmail:
		return cmp.Or(l.Email, l.Username), nil
	case field == template.VaultPassword:
		return l.Password, nil
	case field == template.VaultBasic && l.Tokens[string(field)] == "" && l.Password != "":
		return base64.StdEncoding.EncodeToString([]byte(cmp.Or(l.Username, l.Email) + ":" + l.Password)), nil
	case field.IsToken():
		return l.Tokens[string(field)], nil
	case l.TOTP == "":
		return "", nil
	}
	seed, options := l.TOTP, totp.ValidateOpts{Digits: otp.DigitsSix}
	if key, err := otp.NewKeyFromURL(seed); err == nil && key.Type() == "totp" {
		seed, options = key.Secret(), totp.ValidateOpts{Period: uint(key.Period()), Digits: key.Digits(), Algorithm: key.Algorithm()}
	}
	// Sites show a seed in groups. None is as short as a code, which people give by mistake.
	seed = strings.NewReplacer(" ", "", "-", "").Replace(seed)
	code, err := totp.GenerateCodeCustom(seed, at, options)
	if err != nil || len(seed) <= 8 {
		return "", fault.New(fault.InvalidInput,
			"The TOTP seed is neither base 32 nor an otpauth://totp/ URL. It is the setup key that the site shows beside its QR code, not a six-digit code.")
	}
	return code, nil
}
