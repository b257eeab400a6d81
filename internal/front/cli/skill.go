package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"

	"apimemcp/internal/front/mcpserver"
	"apimemcp/runtime/fault"
)

func skillCommand() *cli.Command {
	return &cli.Command{
		Name: "skill", Usage: "install a skill that teaches an agent the workflow", ArgsUsage: "[FOLDER]",
		Description: "FOLDER is where your agent keeps its skills; the default is Claude Code's, ~/.claude/skills.",
		Flags:       []cli.Flag{switchFlag("force", "replace a skill that was edited, or is of another version")},
		Action: func(c *cli.Context) error {
			skills := c.Args().First()
			if skills == "" {
				home, err := os.UserHomeDir()
				if err != nil {
					return err
				}
				skills = filepath.Join(home, ".claude", "skills")
			}
			path, text := filepath.Join(skills, mcpserver.SkillName, "SKILL.md"), mcpserver.Skill()
			if there, err := os.ReadFile(path); err == nil && string(there) != text && !c.Bool("force") {
				return fault.New(fault.InvalidInput, "%s was edited, or is of another version. Add --force to replace it.", path)
			}
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				return err
			}
			fmt.Fprintln(c.App.ErrWriter, "Wrote", path)
			return nil
		},
	}
}
