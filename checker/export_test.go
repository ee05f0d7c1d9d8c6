package checker

import "slices"

// These let a test bring on a reduction in a small graph. Each returns the function that undoes it.

func SetDriftStates(states int64) func() { return set(&driftStates, states) }
func SetProbeStates(states int64) func() { return set(&probeStates, states) }

// SetWayStates has the search for a way in give up sooner.
func SetWayStates(states int) func() { return set(&wayStates, states) }

// WithoutPairs leaves mutex to the searches.
func WithoutPairs() func() {
	return set(&methods, filter(methods, func(m method) bool { return !m.pairs }))
}

// OnlyMethod has every search made by the named method, whether or not an earlier one calls for it.
func OnlyMethod(name string) func() {
	only := methods[slices.IndexFunc(methods, func(m method) bool { return m.name == name })]
	only.called = nil
	return set(&methods, []method{only})
}

func set[T any](variable *T, to T) func() {
	old := *variable
	*variable = to
	return func() { *variable = old }
}
