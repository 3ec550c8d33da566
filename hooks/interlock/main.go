// Command interlock is what people use to set up, inspect and steer the guard.
package main

import (
	"os"

	"interlock/internal/cli"
)

func main() { os.Exit(cli.Run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr)) }
