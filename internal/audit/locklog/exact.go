package locklog

import "time"

// A Deed is an event that a program saw for itself, and so knows exactly.
type Deed struct {
	// At is the time since the run began.
	At           time.Duration
	Client, Lock string
	Kind         Kind
	Shared       bool
	// Token counts only on an entry, and only if HasToken is set.
	Token    int64
	HasToken bool
}

// Of makes a log of deeds, which are in the order in which they happened. Each has its position, from 1, as its line.
func Of(deeds []Deed) *Log {
	l := New(Options{})
	l.Exact = true
	l.Files = []*File{{Name: "event", Understood: len(deeds), Precision: time.Nanosecond, Order: OldestFirst}}
	l.writers = []*writer{{file: l.Files[0], precision: 1}}
	l.Events = make([]Event, len(deeds))
	for i, deed := range deeds {
		e := Event{Time: int64(deed.At), Kind: deed.Kind, Token: NoToken, Line: int32(i + 1)}
		e.Client = l.Clients.number(deed.Client)
		e.Lock = l.Locks.number(deed.Lock)
		if deed.Shared {
			e.Mode = Shared
		}
		if deed.HasToken && deed.Kind == Enter {
			e.Token = deed.Token
		}
		l.Events[i] = e
	}
	return l
}
