package scope

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A value is one field of one scope: a number, a switch, a word, or the requests.
type value interface {
	text() string
	set(text string) error
	check(name string) error
	// data returns what encoding/json reads the value into, and writes it from.
	data() any
}

type number struct {
	n           *int
	least, most int
	optional    bool // so that 0 is allowed in a scope, whatever the flag allows
}

func (v number) text() string { return strconv.Itoa(*v.n) }
func (v number) data() any    { return v.n }

func (v number) set(text string) (err error) {
	*v.n, err = words.Number(text, v.least, v.most)
	return err
}

func (v number) check(name string) error {
	if v.optional {
		return InRange(name, *v.n, 0, v.most)
	}
	return InRange(name, *v.n, v.least, v.most)
}

type toggle struct{ on *bool }

func (v toggle) text() string       { return strconv.FormatBool(*v.on) }
func (v toggle) data() any          { return v.on }
func (v toggle) check(string) error { return nil }

func (v toggle) set(text string) error {
	switch Fold(text) {
	case "true", "on", "yes", "1":
		*v.on = true
	case "false", "off", "no", "0":
		*v.on = false
	default:
		return errors.New("use true or false")
	}
	return nil
}

// A word is checked, and given its usual spelling, by Scope.Normal.
type word struct{ s *string }

func (v word) text() string       { return *v.s }
func (v word) data() any          { return v.s }
func (v word) check(string) error { return nil }

func (v word) set(text string) error {
	*v.s = text
	return nil
}

// requests is a scope seen as its Requests and PerNode, which share one flag and one key.
type requests Scope

const unbounded = "unbounded"

func (r *requests) data() any { return r }

func (r *requests) text() string {
	switch {
	case r.Requests == Unbounded:
		return unbounded
	case len(r.PerNode) == 0:
		return strconv.Itoa(r.Requests)
	}
	return commaList(r.PerNode)
}

func (r *requests) set(text string) error {
	r.Requests = 0
	r.PerNode = nil
	if strings.EqualFold(text, unbounded) {
		r.Requests = Unbounded
		return nil
	}
	var counts []int
	for item := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		item = strings.TrimSpace(item)
		count, err := strconv.Atoi(item)
		if err != nil || count < 0 || count > MostCount || count == 0 && item == text {
			return fmt.Errorf("use a number from 1 to %s, one for each node as in 2,0, or unbounded", humanize.Comma(MostCount))
		}
		if strings.HasPrefix(item, "0") && len(item) == 3 && len(counts) > 0 {
			return errors.New("commas separate the nodes here, so write a large number without them")
		}
		counts = append(counts, count)
	}
	if len(counts) == 1 && counts[0] > 0 {
		r.Requests = counts[0]
	} else {
		r.PerNode = counts
	}
	return nil
}

func (r *requests) MarshalJSON() ([]byte, error) {
	switch {
	case r.Requests == Unbounded:
		return json.Marshal(unbounded)
	case r.PerNode != nil:
		return json.Marshal(r.PerNode)
	}
	return json.Marshal(r.Requests)
}

func (r *requests) UnmarshalJSON(content []byte) error {
	var text string
	switch {
	case json.Unmarshal(content, &text) == nil && Fold(text) == unbounded:
		r.Requests = Unbounded
	case json.Unmarshal(content, &r.Requests) == nil && r.Requests > 0:
	case json.Unmarshal(content, &r.PerNode) == nil && len(r.PerNode) > 0:
	default:
		return errors.New(`"requests" must be a number above 0, a list of numbers, or "unbounded"`)
	}
	return nil
}
