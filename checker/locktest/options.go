package locktest

import (
	"cmp"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"time"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/property"
)

const (
	mutex        = string(property.Mutex)
	fencing      = string(property.Fencing)
	availability = string(property.Availability)
)

// A bubble's clock overflows after some 260 years, and a run can last for hundreds of leases.
const (
	shortestLease = time.Millisecond
	longestLease  = 30 * 24 * time.Hour
	longestTime   = 100 * longestLease
)

// resolve checks the options, and fills in their defaults.
func (o Options) resolve() (Options, error) {
	switch {
	case o.Lease < shortestLease || o.Lease > longestLease:
		return o, fmt.Errorf("the Lease is %v: set it to the length of your lock's lease, from 1ms to 30 days, as in Lease: 10 * time.Second", o.Lease)
	case o.Length != 0 && (o.Length < o.Lease || o.Length > longestTime):
		return o, fmt.Errorf("the Length is %v: it must be from one lease to 3,000 days, or 0 for 10 leases", o.Length)
	case o.Budget != 0 && o.Budget < time.Millisecond:
		return o, fmt.Errorf("the Budget is %v: give a real time, as in Budget: 30 * time.Second", o.Budget)
	case o.Deviations < 0 || o.Capacity < 0 || o.Workers < 0:
		return o, errors.New("none of Deviations, Capacity and Workers may be negative: leave one out for its default")
	}
	o.Deviations = cmp.Or(o.Deviations, 2)
	o.Random = cmp.Or(o.Random, 200)
	o.Length = cmp.Or(o.Length, 10*o.Lease)
	o.Budget = cmp.Or(o.Budget, time.Minute)
	o.Workers = cmp.Or(o.Workers, runtime.GOMAXPROCS(0))

	var err error
	o.Faults, err = choose("fault", o.Faults, faults, faults)
	if err != nil {
		return o, err
	}
	o.Properties, err = choose("property", o.Properties, []string{mutex, fencing, availability}, []string{mutex, fencing})
	return o, err
}

// choose gives the named items in the order of those known, or the usual ones if none is named.
func choose(what string, names, known, usual []string) ([]string, error) {
	if len(names) == 0 {
		return usual, nil
	}
	named := map[string]bool{}
	for _, name := range names {
		at, err := words.Match(what, name, known)
		if err != nil {
			return nil, err
		}
		named[known[at]] = true
	}
	return slices.DeleteFunc(slices.Clone(known), func(name string) bool { return !named[name] }), nil
}

// patience is the virtual time that goroutines are given to end, once a run is over.
func (o *Options) patience() time.Duration { return max(100*o.Lease, time.Minute) }
