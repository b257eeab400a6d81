package template

import (
	"net/http"
	"slices"
	"time"
)

// FutileFor is how long a sign that a session has expired is disbelieved, once a new session has shown it too.
const FutileFor = 10 * time.Minute

// PasswordStep is the index of the last step that types the saved password, or -1.
func (t *Template) PasswordStep() int {
	for i, step := range slices.Backward(t.Steps) {
		if step.Vault == VaultPassword {
			return i
		}
	}
	return -1
}

// IsTurnedAway reports whether a status is one with which sites refuse, without acting on it, a request whose session has ended.
func IsTurnedAway(status int) bool {
	const pageExpired, loginTimeout = 419, 440
	return slices.Contains([]int{http.StatusUnauthorized, http.StatusForbidden, pageExpired, loginTimeout}, status)
}

// ReachesVault reports whether a run, its sign-in or its details take anything from the vault.
func (t *Template) ReachesVault() bool {
	return slices.ContainsFunc(slices.Collect(t.WithFollowed()), func(each *Template) bool { return each.TypesLogin() || each.IsSignIn })
}
