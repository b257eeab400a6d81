package command

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

var assignment = regexp.MustCompile(`^([\pL_][\pL\d_-]*)=`)

// checkURLs names the flag for an argument that was plainly not meant as a URL.
func checkURLs(c *cli.Context, urls []string) error {
	for _, word := range urls {
		switch name := assignment.FindStringSubmatch(word); {
		case name != nil:
			// The value is not repeated, since it may be a secret.
			return Usage(c, "An argument after the id is a URL. For an input, write --set %s=VALUE", name[1])
		case strings.Contains(word, "://") || !isFile(word):
		case slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl"}, strings.ToLower(filepath.Ext(word))):
			return Usage(c, "%s is a file. For a run with each of its rows, write --inputs %[1]s", word)
		default:
			return Usage(c, "%s is a file. For a run on each URL in it, write --urls %[1]s", word)
		}
	}
	return nil
}

func isFile(word string) bool {
	info, err := os.Stat(word)
	return err == nil && !info.IsDir()
}
