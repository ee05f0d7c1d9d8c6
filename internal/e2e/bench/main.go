//go:build linux

// Bench measures explore beside SPIN, and prints the tables of docs/performance.md. Run it from the project's root, on
// an idle machine:
//
//	go run ./internal/e2e/bench
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
)

func main() {
	rounds := flag.Int("rounds", 5, "run each search this many times, in turn, and give the medians")
	only := flag.String("only", "", "run only the searches whose `names` match this regular expression")
	sweeps := flag.Bool("sweeps", false, "measure sweeps in place of searches; this needs nats-server on PATH")
	flag.Parse()
	log.SetFlags(0)
	benchmark := run
	if *sweeps {
		benchmark = runSweeps
	}
	if err := benchmark(*rounds, *only); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(rounds int, only string) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	chosen := slices.DeleteFunc(slices.Clone(searches), func(s search) bool { return !pattern.MatchString(s.name) || s.slow && only == "" })
	someAudit := slices.ContainsFunc(auditCases, func(c auditCase) bool { return pattern.MatchString(c.name) })
	if len(chosen) == 0 && !someAudit || rounds < 1 {
		return fmt.Errorf("nothing to run: -rounds must be at least 1, and -only must match a name, such as %q", searches[0].name)
	}
	folder, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	w := workshop{root: ".", folder: folder}
	medians, err := measure(w, chosen, rounds)
	if err != nil {
		return err
	}
	if len(chosen) > 0 {
		fmt.Print(report(chosen, medians))
	}
	audits, err := w.audits(pattern, rounds)
	fmt.Print(audits)
	return err
}

// measure takes the searches in turn, so that a slow spell of the machine falls on them all.
func measure(w workshop, chosen []search, rounds int) (map[string]figures, error) {
	if err := w.build(chosen); err != nil {
		return nil, err
	}
	all := map[string][]figures{}
	for round := range rounds {
		for _, s := range chosen {
			f, err := w.run(s)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", s.name, err)
			}
			log.Printf("round %d: %s: %.3f s", round+1, s.name, f.wall)
			all[s.name] = append(all[s.name], f)
		}
	}
	medians := map[string]figures{}
	for name, runs := range all {
		medians[name] = median(runs)
	}
	return medians, nil
}
