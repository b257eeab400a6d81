package command

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

var (
	assignment = regexp.MustCompile(`^([\pL_][\pL\d_-]*)=`)
	// dataFile has the endings that no host's name has.
	dataFile = regexp.MustCompile(`(?i)^[^/:]+\.(txt|csv|tsv|jsonl?|parquet|sqlite)$`)
)

// CheckURLs names the flag for an argument that was plainly not meant as a URL. It repeats no value, since that may be a secret.
func CheckURLs(c *cli.Context, urls []string) error {
	takesInputs := HasFlag(c, "set")
	for _, word := range urls {
		switch name := assignment.FindStringSubmatch(word); {
		case takesInputs && name != nil:
			return Usage(c, "An argument after the id is a URL. For an input, write --set %s=VALUE", name[1])
		case takesInputs && strings.HasPrefix(word, "{"):
			return Usage(c, "An argument after the id is a URL. For inputs as JSON, put --input in front")
		case strings.Contains(word, "://") || word == "-" || word == "localhost":
		case isFile(word):
			return misplacedFile(c, word)
		case dataFile.MatchString(word) && HasFlag(c, "inputs"):
			return Usage(c, "%s is no URL, and there is no such file. A file is read with --urls or --inputs, and written with --out", word)
		case word == "true" || word == "false":
			return Usage(c, "A switch takes its value after an equals sign, as in --NAME=%s", word)
		case takesInputs && len(urls) == 1 && word != "" && !strings.ContainsAny(word, ".:/"):
			return Usage(c, "An argument after the id is a URL. For an input, write --set NAME=VALUE")
		}
	}
	return nil
}

func misplacedFile(c *cli.Context, path string) error {
	switch isTable := slices.Contains([]string{".csv", ".tsv", ".json", ".jsonl"}, strings.ToLower(filepath.Ext(path))); {
	case isTable && HasFlag(c, "inputs"):
		return Usage(c, "%s is a file. For a run with each of its rows, write --inputs %[1]s", path)
	case HasFlag(c, "urls"):
		return Usage(c, "%s is a file. For each URL in it, write --urls %[1]s", path)
	}
	return Usage(c, "%s is a file, and this command takes one http:// or https:// URL", path)
}

// checkListPath is for the value of --urls or --inputs that names no file.
func checkListPath(c *cli.Context, path string) error {
	switch {
	case strings.HasPrefix(path, "{") || assignment.MatchString(path):
		return Usage(c, "--urls and --inputs take a file. For one run's inputs, write --input JSON or --set NAME=VALUE")
	case strings.Contains(path, "://"):
		return Usage(c, "--urls and --inputs take a file. A URL needs no flag")
	}
	return nil
}

// HasFlag reports whether the command itself takes a flag.
func HasFlag(c *cli.Context, name string) bool {
	return slices.ContainsFunc(c.Command.Flags, func(flag cli.Flag) bool { return slices.Contains(flag.Names(), name) })
}

func isFile(word string) bool {
	info, err := os.Stat(word)
	return err == nil && !info.IsDir()
}
