package report

import (
	"math/big"
	"slices"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/schedules"
)

// A Cost is the exact cost of an entry in one scope, and its averages.
type Cost struct {
	Algorithm  string            `json:"algorithm"`
	Parameters map[string]string `json:"parameters,omitempty"`
	Scopes     []Search          `json:"scopes"`
	Worst      PerEntry          `json:"worst"`
	Best       PerEntry          `json:"best"`
	// Run costs the worst, if that is a number.
	*Run
	Seed       uint64      `json:"seed"`
	Averages   []Average   `json:"averages"`
	ModelError *ModelError `json:"model_error,omitempty"`
	Notes      []string    `json:"notes,omitempty"`
}

// FromCost converts the checker's report, which has no averages.
func FromCost(r checker.CostReport) *Cost {
	c := &Cost{
		Algorithm: r.Algorithm, Scopes: []Search{fromSearch(r.Search)}, Worst: PerEntry{r.Worst}, Best: PerEntry{r.Best},
		ModelError: fromFailure(r.ModelError), Notes: r.Notes,
	}
	if r.Trace != nil {
		c.Run = fromCounterexample(checker.Counterexample{Trace: *r.Trace})
	}
	return c
}

// Found lists the run of the model error and the run that costs the worst, whichever there are.
func (c Cost) Found() []*Run {
	return slices.DeleteFunc(append(Findings{ModelError: c.ModelError}.Found(), c.Run), func(r *Run) bool { return r == nil })
}

// A PerEntry is a number of messages for each entry. In JSON it is a string such as "10/3" or "unbounded".
type PerEntry struct{ checker.PerEntry }

// MarshalText implements encoding.TextMarshaler.
func (p PerEntry) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *PerEntry) UnmarshalText(text []byte) error {
	p.PerEntry = checker.PerEntry{Kind: checker.CostKind(text)}
	if ratio, ok := new(big.Rat).SetString(string(text)); ok {
		p.Kind = checker.ExactCost
		p.Messages = int(ratio.Num().Int64())
		p.Entries = int(ratio.Denom().Int64())
	}
	return nil
}

// An Average is the cost of an entry under one load. It has either Figures or Trouble.
type Average struct {
	Load  schedules.Load `json:"load"`
	Nodes int            `json:"nodes"`
	*Figures
	Trouble schedules.Trouble `json:"trouble,omitempty"`
	Reason  string            `json:"reason,omitempty"`
}

// Interrupted is the trouble with an average whose measurement a limit or a signal stopped.
const Interrupted schedules.Trouble = "interrupted"

// Figures are what was measured. The unit of time is the mean delay of one message.
type Figures struct {
	MessagesPerEntry float64 `json:"messages_per_entry"`
	MeanWait         float64 `json:"mean_wait"`
	LongestWait      float64 `json:"longest_wait"`
	Entries          int     `json:"entries"`
	// Refusals counts the requests that ended unserved, whose messages count towards the entries.
	Refusals int `json:"refusals,omitempty"`
}
