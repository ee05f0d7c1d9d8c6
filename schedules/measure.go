package schedules

import (
	"context"

	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
	"github.com/turnstile-mc/turnstile/internal/run/measure"
	"github.com/turnstile-mc/turnstile/model"
)

// Load says when clients ask.
type Load string

// The loads.
const (
	Light  Load = "light"  // one request at a time, from any node, with a long pause before each
	Heavy  Load = "heavy"  // every client asks again as soon as it has left
	Skewed Load = "skewed" // as Light, but a tenth of the nodes make nine requests in ten
)

// MeasureOptions says what [Measure] measures.
type MeasureOptions struct {
	Load Load // by default Light
	Seed uint64
	// Entries is how many to average over, after the warm-up. By default it depends on what an entry costs.
	Entries int
}

// Trouble says why a measurement has no average.
type Trouble string

// The kinds of trouble.
const (
	NoTrouble   Trouble = ""
	Deadlocks   Trouble = "deadlock"
	Starves     Trouble = "starvation" // a request waited far longer than any fair order explains
	BreaksMutex Trouble = "mutex"
	Floods      Trouble = "flood" // messages pile up, or steps follow each other with no request to serve
	Fails       Trouble = "model-error"
	OutOfBounds Trouble = "out-of-bounds" // one of the algorithm's Bounds cut a step
)

// An Average is the result of [Measure]. Its unit of time is the mean delay of one message, and a tick lasts ten.
// Every request is exclusive.
type Average struct {
	Algorithm string
	Scope     Scope // as measured, with unbounded requests
	Load      Load
	Seed      uint64

	// Trouble, if any, leaves all the figures 0, and Reason explains it in a sentence.
	Trouble Trouble
	Reason  string

	// Entries and Messages are counted after the warm-up.
	Entries, Messages int
	MessagesPerEntry  float64
	// MeanWait and LongestWait are times from a request to its entry.
	MeanWait, LongestWait float64
	// Refusals counts the requests that ended unserved. Their messages count towards the cost of the entries.
	Refusals int
}

// Measure finds the average cost of an entry in a seeded, timed random run. It uses the scope's nodes, network and
// topology; the load takes the place of its requests, pipeline and clock bound, and faults are refused. A client that
// PerNode gives no requests never asks, and no optional action is taken. The error is for bad options or a bad Spec, or is
// the context's. Measure uses one core, and several calls may run at once.
func Measure(ctx context.Context, algorithm model.Algorithm, within Scope, options MeasureOptions) (Average, error) {
	m, err := measure.Measure(ctx, machine.Of(algorithm), scope.Scope(within), measure.Load(options.Load), options.Seed, options.Entries)
	if err != nil {
		return Average{}, err
	}
	average := Average{
		Algorithm: algorithm.Name(), Scope: Scope(m.Scope), Load: Load(m.Load), Seed: options.Seed,
		Trouble: Trouble(m.Trouble), Reason: m.Reason, Entries: m.Entries, Messages: m.Messages, Refusals: m.Refusals,
	}
	average.MessagesPerEntry, average.MeanWait, average.LongestWait = m.PerEntry()
	return average, nil
}
