package history

import (
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/anishathalye/porcupine"

	"github.com/turnstile-mc/turnstile/internal/run/lockmodel"
)

// Lock is legal exactly if no two clients are inside at once.
var Lock = Semaphore(1)

// Semaphore is legal exactly if no more clients than the capacity are inside at once. An acquire spans a request and its
// entry, and a release is the exit, or a crash inside.
func Semaphore(capacity int) Model {
	name := "a lock"
	if capacity > 1 {
		name = fmt.Sprintf("a semaphore for %d", capacity)
	}
	return Model{name, lockmodel.Semaphore(capacity), whole, lockOperations}
}

// ReadersWriters is a Semaphore in which a client with exclusive access must also be alone.
func ReadersWriters(capacity int) Model {
	return Model{"a readers–writers lock", lockmodel.ReadersWriters(capacity), whole, lockOperations}
}

func whole(all []*request) iter.Seq[[]*request] { return slices.Values([][]*request{all}) }

func lockOperations(r *request, end moment) []porcupine.Operation {
	operations := acquisition(r, end)
	if r.left.happened() {
		return append(operations, r.operation(lockmodel.Release{Claim: &r.claim}, r.left, r.left.plus(1)))
	}
	return operations
}

func acquisition(r *request, _ moment) []porcupine.Operation {
	if !r.entered.happened() {
		return nil // Porcupine knows no pending operation, and this one has had no effect.
	}
	return []porcupine.Operation{r.operation(lockmodel.Acquire{Claim: &r.claim}, r.asked, r.entered)}
}

// Fenced is legal exactly if the entries can be put in the order of rising tokens, each at some instant between its
// request and its entry.
//
// Porcupine's search is exponential in the requests that overlap. A violation involves just two entries, of which the
// later does not have the later token, so it is given one such pair at a time.
var Fenced = Model{"a fenced resource", lockmodel.Fenced(), inversions, acquisition}

func inversions(all []*request) iter.Seq[[]*request] {
	return func(yield func([]*request) bool) {
		entries := slices.DeleteFunc(slices.Clone(all), func(r *request) bool { return !r.entered.happened() })
		slices.SortFunc(entries, func(a, b *request) int { return cmp.Compare(a.entered.tick, b.entered.tick) })
		highest := int64(math.MinInt64)
		for i, later := range entries {
			if later.claim.Token > highest {
				highest = later.claim.Token
				continue
			}
			for _, earlier := range entries[:i] {
				if earlier.claim.Token >= later.claim.Token && !yield([]*request{earlier, later}) {
					return
				}
			}
		}
	}
}
