package locklog

import (
	"cmp"
	"regexp"
	"slices"
)

// A column has the values of a field that means nothing to the audit. Columns are kept only while no event names a
// lock, since one of them may be the lock's name.
type column struct {
	name   string
	names  Names
	values []uint16 // for each event, an index into names
	spoilt bool     // it has too many values to keep
}

const (
	mostColumns = 16
	mostValues  = 10_000
)

// keepOthers records the other fields of the event that is being read.
func (l *Log) keepOthers(pairs []pair) {
	if len(l.Locks.All) > 1 {
		l.others = nil
		return
	}
	for _, p := range pairs {
		at := slices.IndexFunc(l.others, func(c *column) bool { return c.name == p.name })
		if at < 0 && len(l.others) < mostColumns {
			at = len(l.others)
			l.others = append(l.others, &column{name: p.name})
			l.others[at].names.number("")
		}
		if at >= 0 {
			l.others[at].set(l.count, p.value)
		}
	}
}

func (c *column) set(event int, value string) {
	if c.spoilt || len(c.names.All) > mostValues {
		*c = column{name: c.name, spoilt: true}
		return
	}
	for len(c.values) <= event {
		c.values = append(c.values, Unnamed)
	}
	if event > 0 && c.names.All[c.values[event-1]] == value { // Most fields, such as a level, hardly change.
		c.values[event] = c.values[event-1]
		return
	}
	c.values[event] = uint16(c.names.number(value))
}

var nameOfALock = regexp.MustCompile(`(?i)key|lock|resource|mutex|lease`)

// OtherLocks yields each field that could be the lock's name, in a log that names no lock, with the log as it would then
// be. It overwrites the events of l.
func (l *Log) OtherLocks(yield func(field string, split *Log) bool) {
	for _, c := range l.others {
		if len(c.names.All) <= 2 { // One of them is the empty name.
			continue
		}
		slices.SortFunc(l.Events, func(a, b Event) int {
			return cmp.Or(cmp.Compare(l.File(&a).number, l.File(&b).number), cmp.Compare(a.Line, b.Line))
		})
		// Any field that tells the clients apart, such as a host, would explain every overlap. A lock is contended.
		plausible := nameOfALock.MatchString(c.name)
		user := map[int32]int32{}
		for i := range l.Events {
			e := &l.Events[i]
			e.Lock = Unnamed
			if i < len(c.values) {
				e.Lock = int32(c.values[i])
			}
			if other, used := user[e.Lock]; used && other != e.Client {
				plausible = true
			}
			user[e.Lock] = e.Client
		}
		split := *l
		split.Locks = c.names
		if plausible && !slices.ContainsFunc(l.Events, lacksLock) && !yield(c.name, &split) {
			return
		}
	}
}
