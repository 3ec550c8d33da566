// Command interlock-post records how a tool call went, and a session's start and end.
package main

import (
	"os"

	"interlock/internal/hook"
)

func main() { os.Exit(hook.Post(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
