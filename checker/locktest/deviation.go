package locktest

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// The kinds of deviation, which have the names of a model's faults.
const (
	delay     = "delay"
	lose      = string(scope.Lose)
	partition = "partition"
	restart   = string(scope.Restart)
	crash     = string(scope.Crash)
)

var faults = []string{delay, lose, partition, restart, crash}

type route struct{ from, to string }

// A deviation is a fault that strikes when one message has its turn.
type deviation struct {
	route
	number int

	fault string
	// node is the one that is cut off, restarts or crashes. It is one end of the route.
	node string
	// length is that of a delay or a partition, or else never. A cue can end a delay sooner.
	length time.Duration
	until  cue

	// history is that of the turn, in the run from which the deviation was chosen.
	history uint64
}

// A cue ends a delay at a moment that matters, which a fixed length would hit only by luck.
type cue string

const (
	entry     cue = "entry"     // somebody enters
	overtaken cue = "overtaken" // another node's message reaches the same receiver, as a release does
)

// resembles says that two deviations at one turn differ at most in a finite length.
func (d deviation) resembles(other deviation) bool {
	return d.fault == other.fault && d.node == other.node && d.until == other.until && (d.length == never) == (other.length == never)
}

// A plan is the deviations of a schedule.
type plan []deviation

// choices lists the deviations that are tried at a turn.
func (o *Options) choices(t turn) (all []deviation) {
	offer := func(d deviation) {
		d.route = route{t.from.name, t.to.name}
		d.number = t.number
		d.history = t.history
		if slices.Contains(o.Faults, d.fault) {
			all = append(all, d)
		}
	}
	// The first only lets other messages pass. The second outlasts most timeouts, and the third leaves little of a lease.
	offer(deviation{fault: delay, length: o.Lease / 100})
	offer(deviation{fault: delay, length: o.Lease / 2})
	offer(deviation{fault: delay, length: o.Lease * 19 / 20})
	offer(deviation{fault: delay, length: 2 * o.Lease, until: entry})
	if t.from.main != nil {
		offer(deviation{fault: delay, length: o.Lease, until: overtaken})
	}
	offer(deviation{fault: lose, length: never})
	for _, n := range slices.Compact([]*Node{t.from, t.to}) {
		offer(deviation{fault: partition, node: n.name, length: o.Lease * 3 / 2})
		offer(deviation{fault: partition, node: n.name, length: never})
		if n.forget != nil {
			offer(deviation{fault: restart, node: n.name, length: never})
		}
		if n.main != nil {
			offer(deviation{fault: crash, node: n.name, length: never})
		}
	}
	return all
}

// vary gives a delay or a partition any length up to three leases. Short ones are likelier.
func (o *Options) vary(d deviation, random *rand.Rand) deviation {
	if d.length != never && d.until == "" {
		hundredths := math.Ceil(300 * math.Pow(random.Float64(), 2))
		d.length = o.Lease / 100 * time.Duration(max(hundredths, 1))
	}
	return d
}

// words says what the deviation does at its message.
func (d deviation) words() string {
	switch {
	case d.until == entry:
		return fmt.Sprintf("delayed until somebody enters, or by %v", d.length)
	case d.until == overtaken:
		return fmt.Sprintf("delayed until it is overtaken, or by %v", d.length)
	case d.fault == delay:
		return fmt.Sprintf("delayed by %v", d.length)
	case d.fault == lose:
		return "lost, as its connection breaks"
	case d.fault == restart:
		return d.node + " restarts, before"
	case d.fault == crash:
		return d.node + " crashes, which loses"
	case d.length == never:
		return d.node + " is cut off for good, before"
	}
	return fmt.Sprintf("%s is cut off for %v, before", d.node, d.length)
}

const (
	scheduleVariable = "LOCKTEST_SCHEDULE"
	plainSchedule    = "plain"
)

// String gives a form such as "db>ann#1=delay+5s" or "bob>db#2=partition@bob+15s".
func (d deviation) String() string {
	text := fmt.Sprintf("%s>%s#%d=%s", d.from, d.to, d.number, d.fault)
	if d.node != "" {
		text += "@" + d.node
	}
	if d.length != never {
		text += "+" + d.length.String()
	}
	if d.until != "" {
		text += "," + string(d.until)
	}
	return text
}

func (p plan) String() string {
	return cmp.Or(strings.Trim(fmt.Sprint([]deviation(p)), "[]"), plainSchedule)
}

var deviationPattern = regexp.MustCompile(strings.ReplaceAll(`^(N)>(N)#([1-9]\d{0,8})=(\w+)(?:@(N))?(?:\+(N))?(?:,(\w+))?$`, "N", namePattern))

// parsePlan is the inverse of String. It ignores the quotes, which not every shell takes off. Whether a deviation makes
// sense is seen at its turn.
func parsePlan(text string) (p plan, err error) {
	for _, part := range strings.Fields(strings.NewReplacer(`'`, "", `"`, "").Replace(text)) {
		if part == plainSchedule {
			continue
		}
		refusal := fmt.Errorf("%s has %.80q, which is not a deviation: paste the whole line that a failure printed, or unset it", scheduleVariable, part)
		match := deviationPattern.FindStringSubmatch(part)
		if match == nil {
			return nil, refusal
		}
		d := deviation{route: route{match[1], match[2]}, fault: match[4], node: match[5], length: never, until: cue(match[7])}
		d.number, _ = strconv.Atoi(match[3]) // The pattern has checked it.
		if match[6] != "" {
			d.length, err = time.ParseDuration(match[6])
			if err != nil || d.length <= 0 || d.length > longestTime {
				return nil, refusal
			}
		}
		p = append(p, d)
	}
	return p, nil
}
