package mcpserver

import _ "embed"

// SkillName is also the name of the skill's folder.
const SkillName = "using-apimemcp"

const skillHead = `---
name: ` + SkillName + `
description: Get data from a website, or act on one, repeatably with apimemcp. Use when asked to scrape, extract, monitor or automate a site, ` +
	`or to turn one into an API.
---

# Using apimemcp

`

//go:embed skill.md
var skillBody string

// Skill is an agent's SKILL.md: the server's instructions, and what they have no room for.
func Skill() string {
	return skillHead + instructions + "\n" + skillBody
}
