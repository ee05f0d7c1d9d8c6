package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid/table"
	"github.com/turnstile-mc/turnstile/internal/base/words"
)

var keys = map[Command]string{
	Check: "In brackets are the steps of the counterexample, and * marks the smallest scope that breaks a property. " +
		`"holds" says nothing of larger scopes. A caveat is a bound that cut steps, or a warning below.`,
	Cost: "Messages per entry: the worst and the best of every run, and averages in random runs.",
	Simulate: `* marks the smallest scope in which a random run broke a property. "not seen" does not show that it holds. ` +
		"With one seed, the steps of the counterexample are in brackets.",
}

// notes gives the key to the table, where each property first breaks, and what the cells leave unsaid.
func (s *Sweep) notes(columns []*column, shared []string) []string {
	notes := []string{table.SizeKey, keys[s.Command]}
	if shared != nil {
		notes = append(notes, "Every scope has "+words.List(shared)+".")
	}
	for _, b := range s.Smallest {
		notes = append(notes, s.describe(b))
	}
	return slices.Concat(notes, s.Notes, remarks(columns, s.Jobs))
}

func (s *Sweep) describe(b Break) string {
	sentence := fmt.Sprintf("%s first breaks %s with %v", b.Algorithm, b.Property, b.Scope)
	if slices.ContainsFunc(s.Jobs[:slices.Index(s.Jobs, b.outcome)], func(o *Outcome) bool {
		return o.Algorithm == b.Algorithm && o.Unfinished() && o.Property(b.Property).Verdict == checker.Inconclusive
	}) {
		sentence += ", though a smaller scope is undecided"
	}
	if run := b.outcome.Property(b.Property).Run; run != nil && run.TraceFile != "" {
		return sentence + ": " + run.TraceFile
	}
	return sentence + "."
}

// remarks gives each sentence once for each algorithm, with the scopes that it is about. The gravest come first.
func remarks(columns []*column, jobs []*Outcome) (notes []string) {
	const mostRemarks, mostLabels = 12, 3
	labels := map[*Outcome]string{}
	for _, c := range columns {
		for _, outcomes := range c.outcomes {
			for _, o := range outcomes {
				labels[o] = c.label
			}
		}
	}
	type remark struct{ algorithm, sentence string }
	var order []remark
	about := map[remark][]string{}
	for _, sentencesOf := range []func(*Outcome) []string{failures, warnings, refusals, doubts} {
		for _, o := range jobs {
			for _, sentence := range sentencesOf(o) {
				r := remark{o.Algorithm, sentence}
				if about[r] == nil {
					order = append(order, r)
				}
				about[r] = append(about[r], labels[o])
			}
		}
	}
	for i, r := range order {
		if i == mostRemarks {
			return append(notes, fmt.Sprintf("The output of --json has %s.", words.Count(len(order)-i, "more note")))
		}
		scopes := slices.Compact(about[r])
		if len(scopes) > mostLabels {
			scopes = append(scopes[:mostLabels-1], words.Count(len(scopes)-mostLabels+1, "more scope"))
		}
		notes = append(notes, fmt.Sprintf("%s, %s: %s", r.algorithm, words.List(scopes), r.sentence))
	}
	return notes
}

func failures(o *Outcome) []string {
	switch {
	case o.ModelError != nil:
		return []string{"Model error: " + o.ModelError.Reason + "."}
	case o.Failure != "" && o.Failure != Refused:
		return []string{"The job has no result: " + o.Reason + "."}
	}
	return nil
}

func warnings(o *Outcome) []string { return o.Warnings }

func refusals(o *Outcome) []string {
	if o.Failure != Refused {
		return nil
	}
	return []string{strings.TrimSuffix(o.Reason, ".") + "."}
}

// doubts says why verdicts are inconclusive, and what those that hold do not cover.
func doubts(o *Outcome) (sentences []string) {
	if o.Failure != "" || o.ModelError != nil {
		return nil
	}
	if o.Limited && o.Unfinished() {
		sentences = append(sentences, "A limit stopped the job: raise --max-states, --max-memory or --timeout.")
	}
	if o.job.Command != Check {
		return sentences
	}
	for _, p := range o.Properties {
		if p.Verdict == checker.Inconclusive && !o.Limited {
			sentences = append(sentences, p.Name+": "+p.Reason)
		}
		for _, note := range p.Notes {
			if !slices.Contains(o.Warnings, note) {
				sentences = append(sentences, p.Name+": "+note)
			}
		}
	}
	return append(sentences, o.Notes...)
}
