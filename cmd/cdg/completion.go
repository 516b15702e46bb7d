package main

import (
	"embed"
	"io"
	"strings"

	"github.com/alecthomas/kong"
)

// The scripts know no command or flag: they ask the program, so they never go stale.
//
//go:embed completion
var completionScripts embed.FS

type completionCommand struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
	// Word is how a script asks: the words after the program's name, up to the cursor.
	Word []string `hidden:"" sep:"none"`
}

func (*completionCommand) Help() string {
	return `Put the line for your shell in its start-up file:

	source <(cdg completion bash)    # ~/.bashrc
	source <(cdg completion zsh)     # ~/.zshrc, after compinit
	cdg completion fish | source     # ~/.config/fish/config.fish`
}

func (c *completionCommand) Run(con *console, parsed *kong.Context) error {
	if c.Word != nil {
		lines := complete(parsed.Model.Node, c.Word)
		_, err := io.WriteString(con.stdout, strings.Join(append(lines, ""), "\n"))
		return err
	}
	script, err := completionScripts.ReadFile("completion/cdg." + c.Shell)
	if err == nil {
		_, err = con.stdout.Write(script)
	}
	return err
}
