// Package logins keeps what signs a run in: a template's saved cookies, the state of a connected
// app, the passwords that steps type, and the sessions that come of those.
// Each is sealed, and bound to the site it was given for.
package logins

import (
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"apimemcp/runtime/fault"
	"apimemcp/runtime/home"
	"apimemcp/runtime/template"
	"apimemcp/runtime/vault"
	"apimemcp/runtime/web"
)

// Store is safe for concurrent use, by several processes too.
type Store struct {
	Cookies     vault.Shelf[SavedCookies]
	Connections vault.Shelf[Connection]
	Logins      vault.Shelf[Login]
	// Sessions gives the shelf of those that sign-in templates make.
	Sessions func() SessionShelf
	// NoEnvironment is for the store of someone other than the user who started the process.
	NoEnvironment bool
	// Owner is set in an end user's store, and lends it the shared tokens.
	Owner *Store

	carried *Carried
}

// InWorkspace returns the store of the workspace at root. It touches nothing on disk.
func InWorkspace(root string) *Store {
	return New(vault.Open(filepath.Join(root, home.PrivateDir, "vault")))
}

// New returns the store that a vault holds.
func New(sealed *vault.Vault) *Store {
	return &Store{
		Cookies:     vault.Shelf[SavedCookies]{Vault: sealed, Kind: "cookies"},
		Connections: vault.Shelf[Connection]{Vault: sealed, Kind: "connection"},
		Logins:      vault.Shelf[Login]{Vault: sealed, Kind: "login"},
		Sessions: sync.OnceValue(func() SessionShelf {
			if sealed.CheckWritable() != nil {
				return newMemoryShelf()
			}
			return vault.Shelf[SiteSessions]{Vault: sealed, Kind: "session"}
		}),
	}
}

// Choice is how a caller asks to be signed in.
type Choice struct {
	// Cookies is the text of a Cookie header, or of a browser's export.
	Cookies string
	// Connection is the id of a confirmed connection.
	Connection string
	// UseSaved asks for the template's saved cookies. Nil takes them only if they came with a recording.
	UseSaved *bool
}

// Check refuses a choice that makes no sense for any site.
func (c Choice) Check() error {
	if c.Connection != "" && (c.hasCookies() || (c.UseSaved != nil && *c.UseSaved)) {
		return fault.New(fault.InvalidInput, "connectionId cannot be combined with cookieString or useSavedCookies. Give one of them.")
	}
	return nil
}

func (c Choice) hasCookies() bool { return strings.TrimSpace(c.Cookies) != "" }

// Notes go with a run's result.
type Notes struct {
	Warning string
	// Renewal says what to do if the site asks to sign in all the same.
	Renewal string
}

// Grant gives access, whose Site is set, what choice asks for. The id and the domain are a
// template's; without one, give no id and the site's host. A nil store has nothing saved.
func (s *Store) Grant(access *web.Access, choice Choice, templateID, domain string) (notes Notes, err error) {
	switch err := choice.Check(); {
	case err != nil:
		return notes, err
	case choice.hasCookies():
		access.State, err = readCookies(choice.Cookies, access.Site, domain)
		return Notes{Renewal: "The site did not accept the cookies. Copy them again from a browser that is signed in."}, err
	case s == nil:
		return notes, nil
	case choice.Connection != "":
		access.Kept, err = s.connect(choice.Connection, access.Site.Hostname())
		return Notes{Renewal: fmt.Sprintf("The connection %q is no longer signed in. %s", choice.Connection, howToConnect(choice.Connection))}, err
	case choice.UseSaved == nil || *choice.UseSaved:
		return s.grantSaved(access, choice.UseSaved != nil, templateID, domain)
	}
	return notes, nil
}

func now() string { return template.Timestamp(time.Now()) }
