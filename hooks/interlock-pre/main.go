// Command interlock-pre decides on a tool call before it runs.
package main

import (
	"os"

	"interlock/internal/hook"
)

func main() { os.Exit(hook.Pre(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
