package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// group is a command that only holds others.
func group(name, short string, members ...*cobra.Command) *cobra.Command {
	parent := &cobra.Command{Use: name, Short: short}
	parent.AddCommand(members...)
	return parent
}

// explainMisuse mends cobra's answers for all commands under parent. Alone, it
// meets a mistyped subcommand with help and success, and only counts arguments.
func explainMisuse(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if explainMisuse(cmd); cmd.HasSubCommands() {
			cmd.Args, cmd.RunE = cobra.ArbitraryArgs, helpOrSuggest
		} else if accepts := cmd.Args; accepts != nil {
			cmd.Args = func(_ *cobra.Command, args []string) error {
				if accepts(cmd, args) == nil {
					return nil
				}
				return withExample(cmd, errors.New("usage: "+cmd.UseLine()))
			}
		}
	}
}

func withExample(cmd *cobra.Command, err error) error {
	if example, _, _ := strings.Cut(cmd.Example, "\n"); example != "" {
		return fmt.Errorf("%w, as in:\n%s", err, example)
	}
	return err
}

func helpOrSuggest(cmd *cobra.Command, args []string) error {
	if len(args) == 0 || !cmd.HasSubCommands() {
		cmd.InitDefaultHelpFlag()
		return cmd.Help()
	}
	problem := fmt.Sprintf("unknown command %q for %q", args[0], cmd.CommandPath())
	cmd.SuggestionsMinimumDistance = 2
	if near := cmd.SuggestionsFor(args[0]); len(near) > 0 {
		problem += "\n\nDid you mean this?\n\t" + near[0]
	}
	return errors.New(problem)
}

// helpOn stands in for the body of cobra's help command.
func helpOn(help *cobra.Command, args []string) error {
	cmd, rest, _ := help.Root().Find(args) // what it cannot find stays in rest
	return helpOrSuggest(cmd, rest)
}
