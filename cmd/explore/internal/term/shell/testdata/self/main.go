// Self prints the command that runs it.
package main

import (
	"fmt"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term/shell"
)

func main() { fmt.Print(shell.Self().Command()) }
