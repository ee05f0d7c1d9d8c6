// Package seeded makes a package's property tests draw the same cases in every run.
package seeded

import (
	"flag"
	"log"
	"strconv"
	"testing"

	_ "pgregory.net/rapid" // for its flags
)

// Run is the body of a TestMain. Each property gets so many cases. The command line can still choose another seed, or
// another number.
func Run(m *testing.M, checks int) {
	for name, setting := range map[string]string{"rapid.seed": "1", "rapid.checks": strconv.Itoa(checks), "rapid.nofailfile": "true"} {
		if err := flag.Set(name, setting); err != nil {
			log.Fatal(err)
		}
	}
	m.Run()
}
