package cli

import (
	"fmt"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"apimemcp/runtime/command"
)

// Each script passes the words typed so far, and the current one only if it starts a flag.
var completionScripts = map[string]string{
	"bash": `_apimemcp() {
  local current=${COMP_WORDS[COMP_CWORD]} words=("${COMP_WORDS[@]:0:COMP_CWORD}")
  [[ $current == -* ]] && words+=("${current/%--/-}")
  mapfile -t COMPREPLY < <(compgen -W "$(SHELL=bash "${words[@]}" --generate-bash-completion 2>/dev/null </dev/null)" -- "$current")
}
complete -o default -F _apimemcp apimemcp
`,
	"zsh": `_apimemcp() {
  local -a typed=("${(@)words[1,CURRENT-1]}") found
  [[ $words[CURRENT] == -* ]] && typed+=("${words[CURRENT]/%--/-}")
  found=(${(f)"$(SHELL=bash "${typed[@]}" --generate-bash-completion 2>/dev/null </dev/null)"})
  compadd -a found || _files
}
compdef _apimemcp apimemcp
`,
}

func completionCommand() *cli.Command {
	return &cli.Command{
		Name: "completion", Usage: "print the completion script for a shell", ArgsUsage: "bash|zsh|fish",
		Description: "For example, in ~/.bashrc: source <(apimemcp completion bash)",
		Action: func(c *cli.Context) (err error) {
			script, known := completionScripts[c.Args().First()]
			if c.Args().First() == "fish" {
				script, err = c.App.ToFishCompletion()
			} else if !known {
				return command.Usage(c, "Name a shell: bash, zsh or fish")
			}
			fmt.Fprint(c.App.Writer, script)
			return err
		},
	}
}

// completeIDs offers the workspace's templates, or flags when one is being typed.
func completeIDs(c *cli.Context) {
	if strings.HasPrefix(os.Args[len(os.Args)-2], "-") {
		cli.DefaultCompleteWithFlags(c.Command)(c)
		return
	}
	a, err := open(c, false)
	if err != nil {
		return
	}
	catalog, _ := a.Catalog.List("")
	for _, listed := range catalog.Templates {
		fmt.Fprintln(c.App.Writer, listed.ID)
	}
}
