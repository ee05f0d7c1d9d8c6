package grid

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/report"
)

// Remarks collects sentences about the parts of a result, so that each is said once. The zero value is ready to use.
type Remarks struct {
	// MostLabels, if set, is how many labels one note may list.
	MostLabels int

	order  []remark
	labels map[remark][]string
}

type remark struct{ subject, sentence string }

// Add says some sentences of the part that has a label. Parts with different subjects never share a note.
func (r *Remarks) Add(subject, label string, sentences ...string) {
	if r.labels == nil {
		r.labels = map[remark][]string{}
	}
	for _, sentence := range sentences {
		key := remark{subject, sentence}
		if r.labels[key] == nil {
			r.order = append(r.order, key)
		}
		if !slices.Contains(r.labels[key], label) {
			r.labels[key] = append(r.labels[key], label)
		}
	}
}

// AddCaveats says what the verdicts of a check that hold do not cover, apart from its warnings.
func (r *Remarks) AddCaveats(subject, label string, check report.Check) {
	var caveats Remarks
	for _, p := range check.Properties {
		for _, note := range p.Notes {
			if p.Verdict == checker.Holds && !slices.Contains(check.Warnings, note) {
				caveats.Add("", p.Name, note)
			}
		}
	}
	for _, caveat := range caveats.order {
		about := words.List(caveats.labels[caveat])
		if subject != "" {
			about = subject + ", " + about
		}
		r.Add(about, label, caveat.sentence)
	}
}

// Notes gives the sentences after their subject and their labels, and joins those that have the same. If a sentence has
// as many labels as there are parts, it needs none; 0 parts means that they are always listed.
func (r *Remarks) Notes(parts int) (notes []string) {
	noteAbout := map[string]int{}
	for _, key := range r.order {
		about := r.about(key, parts)
		at, begun := noteAbout[about]
		switch {
		case about == "":
			notes = append(notes, key.sentence)
		case begun:
			notes[at] += " " + key.sentence
		default:
			noteAbout[about] = len(notes)
			notes = append(notes, about+": "+key.sentence)
		}
	}
	return notes
}

func (r *Remarks) about(key remark, parts int) string {
	labels := r.labels[key]
	switch {
	case len(labels) == parts:
		return key.subject
	case key.subject == "":
		return r.list(labels)
	}
	return key.subject + " (" + r.list(labels) + ")"
}

func (r *Remarks) list(labels []string) string {
	if r.MostLabels == 0 || len(labels) <= r.MostLabels {
		return words.List(labels)
	}
	listed := slices.Clone(labels[:r.MostLabels-1])
	return words.List(append(listed, fmt.Sprintf("%d more", len(labels)-len(listed))))
}

// Failure gives a sentence about the model error, if there is one.
func Failure(check report.Check) []string {
	if check.ModelError == nil {
		return nil
	}
	return []string{"Model error: " + check.ModelError.Reason + "."}
}

// Doubts says why verdicts are inconclusive. Where a limit is why, it names that limit's flag.
func Doubts(check report.Check) (sentences []string) {
	for _, p := range check.Properties {
		if p.Verdict != checker.Inconclusive || check.ModelError != nil {
			continue
		}
		sentences = append(sentences, cmp.Or(Stopped(check.StopOf(p)), p.Name+": "+p.Reason))
	}
	return sentences
}

// Stopped says that a limit stopped a search, and how to go on. It gives "" if the cause is no limit with a flag.
func Stopped(cause checker.StopCause) string {
	flag := limit.Flag(cause)
	if flag == "" {
		return ""
	}
	return fmt.Sprintf("A search stopped at the limit on %s: raise %s to go on.", cause, flag)
}
