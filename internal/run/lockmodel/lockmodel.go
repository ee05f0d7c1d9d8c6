// Package lockmodel holds the sequential objects against which Porcupine checks the history of a lock, whether that
// history comes from a run of an algorithm or from the log of a real system.
package lockmodel

import (
	"fmt"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// A Claim is one request for a lock. The models tell claims apart by their addresses.
type Claim struct {
	Owner  string // Porcupine's page shows it as HTML, so escape a user's text
	Shared bool
	Token  int64
}

// Acquire is the input of an operation that takes the lock.
type Acquire struct{ *Claim }

// Release is the input of an operation that gives the lock back.
type Release struct{ *Claim }

// Semaphore admits up to capacity holders. With a capacity of 1 it is a plain lock.
func Semaphore(capacity int) porcupine.Model {
	return lock(func(inside *holders, _ *Claim) bool { return inside.count < capacity })
}

// ReadersWriters admits one exclusive holder alone, or up to capacity shared holders.
func ReadersWriters(capacity int) porcupine.Model {
	return lock(func(inside *holders, c *Claim) bool {
		return c.Shared && inside.latest.Shared && inside.count < capacity
	})
}

// holders is the set of claims inside, as an immutable list, because Porcupine keeps every state that it has met. The
// empty set is nil.
type holders struct {
	latest  *Claim
	earlier *holders
	count   int
}

func (h *holders) with(c *Claim) *holders {
	if h == nil {
		return &holders{c, nil, 1}
	}
	return &holders{c, h, h.count + 1}
}

func (h *holders) without(c *Claim) (rest *holders, found bool) {
	switch {
	case h == nil:
		return nil, false
	case h.latest == c:
		return h.earlier, true
	}
	rest, found = h.earlier.without(c)
	return rest.with(h.latest), found
}

// lock admits anyone when it is free, and otherwise asks joins.
func lock(joins func(inside *holders, c *Claim) bool) porcupine.Model {
	return porcupine.Model{
		Init: func() any { return (*holders)(nil) },
		Step: func(state, input, _ any) (bool, any) {
			inside := state.(*holders)
			if c, ok := input.(Acquire); ok {
				return inside == nil || joins(inside, c.Claim), inside.with(c.Claim)
			}
			rest, found := inside.without(input.(Release).Claim)
			return found, rest
		},
		// Porcupine compares two states only after the same set of operations, and that set decides who is inside.
		Equal:             func(_, _ any) bool { return true },
		DescribeOperation: describe,
		DescribeState: func(state any) string {
			var owners []string
			for h := state.(*holders); h != nil; h = h.earlier {
				owners = append(owners, h.latest.Owner)
			}
			if owners == nil {
				return "free"
			}
			slices.Reverse(owners)
			return "held by " + strings.Join(owners, ", ")
		},
	}
}

// Fenced is a resource that accepts a token only if it is later than every token before. Its operations are Acquires,
// each of which lasts from the request to the entry.
func Fenced() porcupine.Model {
	return porcupine.Model{
		Init: func() any { return (*Claim)(nil) },
		Step: func(state, input, _ any) (bool, any) {
			latest := state.(*Claim)
			c := input.(Acquire).Claim
			return latest == nil || latest.Token < c.Token, c
		},
		DescribeOperation: func(input, _ any) string {
			return fmt.Sprintf("%s with token %d", describe(input, nil), input.(Acquire).Token)
		},
		DescribeState: func(state any) string {
			if latest := state.(*Claim); latest != nil {
				return fmt.Sprintf("the latest token is %d", latest.Token)
			}
			return "no token yet"
		},
	}
}

func describe(input, _ any) string {
	c, ok := input.(Acquire)
	switch {
	case !ok:
		return input.(Release).Owner + " releases"
	case c.Shared:
		return c.Owner + " acquires, shared"
	}
	return c.Owner + " acquires"
}
