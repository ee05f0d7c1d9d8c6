package checktest

import "time"

// LimitPatience lowers the time that a call of the implementation may take, and returns a function that restores it.
func LimitPatience(limit time.Duration) (restore func()) {
	before := patience
	patience = limit
	return func() { patience = before }
}

// LimitStates lowers the limit of the search in Conforms, and returns a function that restores it.
func LimitStates(n int) (restore func()) {
	before := mostStates
	mostStates = n
	return func() { mostStates = before }
}
