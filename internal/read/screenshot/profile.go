package screenshot

import (
	"fmt"

	"apimemcp/internal/read/screenshot/userdata"
	"apimemcp/runtime/browser"
)

// profileAt is the session option for a profile that a user names, or nil for none.
func profileAt(dir string) func() (browser.Profile, error) {
	if dir == "" {
		return nil
	}
	return func() (browser.Profile, error) {
		folder, err := userdata.Open(dir)
		if err != nil {
			return browser.Profile{}, err
		}
		profile := browser.Profile{Path: folder.Path, InUse: userdata.InUse(dir), Release: folder.Release}
		if folder.IsCopy {
			profile.Warning = fmt.Sprintf("The profile %s is another browser's, so a copy was used and nothing is saved. "+
				"Cookies that the system's keyring encrypted cannot be read; to stay signed in, use a connection or a session.", dir)
		}
		return profile, nil
	}
}
