package screenshot

import "time"

// How often a page is loaded must not depend on how busy the machine is.
func init() { headStart = time.Hour }

var ProfileAt = profileAt
