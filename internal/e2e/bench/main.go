//go:build linux

// Bench measures explore beside SPIN, and prints the figures of docs/performance.md. Run it on an idle machine:
//
//	go run -C internal/e2e ./bench -against 08589d9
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
	against := flag.String("against", "", "run the explore of this `commit` too, in turn, and compare the two")
	flag.Parse()
	log.SetFlags(0)
	if err := run(*rounds, *only, *against, *sweeps); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run(rounds int, only, against string, sweeps bool) error {
	pattern, err := regexp.Compile(only)
	if err != nil {
		return fmt.Errorf("-only: %w", err)
	}
	folder, err := os.MkdirTemp("", "bench")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	w, err := newWorkshop(folder, against)
	if err != nil {
		return err
	}
	if sweeps {
		times, err := w.sweeps(pattern, rounds)
		fmt.Print(times)
		return err
	}
	chosen := slices.DeleteFunc(slices.Clone(searches), func(s search) bool { return !pattern.MatchString(s.name) || s.slow && only == "" })
	someAudit := slices.ContainsFunc(auditCases, func(c auditCase) bool { return pattern.MatchString(c.name) })
	if len(chosen) == 0 && !someAudit || rounds < 1 {
		return fmt.Errorf("nothing to run: -rounds must be at least 1, and -only must match a name, such as %q", searches[0].name)
	}
	medians, err := measure(w, chosen, rounds)
	if err != nil {
		return err
	}
	if len(chosen) > 0 {
		fmt.Print(report(chosen, medians))
	}
	audits, err := w.audits(pattern, rounds, medians)
	fmt.Print(audits, comparison(against, medians))
	return err
}

// earlier follows the name of a search that the other commit's explore has made.
const earlier = ", before"

// measure takes the searches in turn, so that a slow spell of the machine falls on them all.
func measure(w workshop, chosen []search, rounds int) (map[string]figures, error) {
	if err := w.buildSPIN(chosen); err != nil {
		return nil, err
	}
	all := map[string][]figures{}
	for round := range rounds {
		for _, s := range chosen {
			for _, program := range w.programsFor(s.spinClock == 0 && !s.proof) {
				name := s.name + program.suffix
				f, err := w.run(s, program)
				if err != nil {
					return nil, fmt.Errorf("%s: %w", name, err)
				}
				if ours := all[s.name]; len(ours) > 0 && ours[0].violations != f.violations {
					return nil, fmt.Errorf("%s finds the violations %q, and not %q", name, f.violations, ours[0].violations)
				}
				log.Printf("round %d: %s: %.3f s", round+1, name, f.wall)
				all[name] = append(all[name], f)
			}
		}
	}
	medians := map[string]figures{}
	for name, runs := range all {
		medians[name] = median(runs)
	}
	return medians, nil
}
