package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

var keys = map[Command]string{
	Check:    "",
	Cost:     "Messages per entry: the worst and the best of every run, and averages in random runs.",
	Simulate: `"not seen" does not show that a property holds.`,
}

// notes gives the key to the table, what the cells leave unsaid, and last where each property first breaks.
func (s *Sweep) notes(rows [][]term.Cell, columns []*column) []string {
	notes := []string{strings.TrimSpace(grid.Key(rows) + " " + keys[s.Command])}
	notes = slices.Concat(notes, s.Notes, s.remarks(columns))
	for _, b := range s.Smallest {
		notes = append(notes, s.describe(b))
	}
	return append(notes, s.safeSettings()...)
}

func (s *Sweep) describe(b Break) string {
	name := b.Algorithm
	if b.outcome.varied != "" {
		name += " (" + b.outcome.varied + ")"
	}
	sentence := fmt.Sprintf("%s first breaks %s with %v", name, b.Property, b.Scope)
	if slices.ContainsFunc(s.Jobs[:slices.Index(s.Jobs, b.outcome)], func(o *Outcome) bool {
		return o.sameAlgorithm(b.outcome) && o.Unfinished() && o.Property(b.Property).Verdict == checker.Inconclusive
	}) {
		sentence += ", though a smaller scope is undecided"
	}
	if run := b.outcome.Property(b.Property).Run; run != nil && run.TraceFile != "" {
		return sentence + ": " + run.TraceFile
	}
	return sentence + "."
}

// safeSettings says, of each property that some values of the parameters break, which of the other values keep it.
func (s *Sweep) safeSettings() (notes []string) {
	for _, b := range s.Smallest {
		if b.outcome.varied == "" || s.Command != Check {
			continue
		}
		note := fmt.Sprintf("%s is not shown to keep %s with any of these values.", b.Algorithm, b.Property)
		if safe := s.keepers(b.Algorithm, b.Property); len(safe) > 0 {
			note = fmt.Sprintf("%s keeps %s, in each of these scopes, with %s.", b.Algorithm, b.Property, strings.Join(safe, ", or "))
		}
		if !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// keepers lists the values of an algorithm's parameters with which a property holds in every scope that it applies to.
func (s *Sweep) keepers(algorithm, property string) (holding []string) {
	var others []string
	for _, o := range s.Jobs {
		p := o.Property(property)
		switch {
		case o.Algorithm != algorithm || !p.Applies():
		case p.Verdict != checker.Holds:
			others = append(others, o.varied)
		case !slices.Contains(holding, o.varied):
			holding = append(holding, o.varied)
		}
	}
	return slices.DeleteFunc(holding, func(varied string) bool { return slices.Contains(others, varied) })
}

// remarks gives each sentence once for each algorithm, with the scopes that it is about. The gravest come first.
func (s *Sweep) remarks(columns []*column) []string {
	const mostRemarks = 12
	labels := map[*Outcome]string{}
	for _, c := range columns {
		for _, outcomes := range c.outcomes {
			for _, o := range outcomes {
				labels[o] = c.label
			}
		}
	}
	all := grid.Remarks{MostLabels: 3}
	for _, sentencesOf := range []func(*Outcome) []string{failures, warnings, refusals, doubts} {
		for _, o := range s.Jobs {
			all.Add(s.subject(o), labels[o], sentencesOf(o)...)
		}
	}
	for _, o := range s.Jobs {
		if s.Command == Check && o.ModelError == nil {
			all.AddCaveats(s.subject(o), labels[o], o.check())
			all.Add(s.subject(o), labels[o], o.Notes...)
		}
	}
	notes := all.Notes(len(columns))
	if len(notes) <= mostRemarks {
		return notes
	}
	return append(notes[:mostRemarks], fmt.Sprintf("The output of --json has %s.", words.Count(len(notes)-mostRemarks, "more note")))
}

// subject names a job's algorithm, if the sweep has several.
func (s *Sweep) subject(o *Outcome) string {
	if len(s.algorithms) == 1 {
		return ""
	}
	return o.Algorithm
}

func failures(o *Outcome) []string {
	if o.Failure != "" && o.Failure != Refused {
		return []string{"The job has no result: " + o.Reason + "."}
	}
	return grid.Failure(o.check())
}

func warnings(o *Outcome) []string { return o.Warnings }

func refusals(o *Outcome) []string {
	if o.Failure != Refused {
		return nil
	}
	return []string{strings.TrimSuffix(o.Reason, ".") + "."}
}

func doubts(o *Outcome) []string {
	switch {
	case o.Failure != "" || o.ModelError != nil:
		return nil
	case o.job.Command == Check:
		return grid.Doubts(o.check())
	case !o.Limited:
		return nil
	case len(o.searches) > 0 && grid.Stopped(o.searches[0].Cause) != "":
		return []string{grid.Stopped(o.searches[0].Cause)}
	}
	return []string{"A limit stopped the job: raise --max-memory or --timeout."}
}
