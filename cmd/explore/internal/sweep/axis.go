package sweep

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// mostJobs limits a grid.
const mostJobs = 10_000

var errTooLarge = fmt.Errorf("a sweep has at most %s: use fewer values, or make several sweeps", words.Count(mostJobs, "job"))

var (
	span          = regexp.MustCompile(`^(\d+)\s*\.\.\s*(\d+)$`)
	thousands     = regexp.MustCompile(`^0\d\d$`)
	startsAnEdge  = regexp.MustCompile(`^\d+\s*-`)
	errListSyntax = errors.New("write a list as in 1,2,4 and a range as in 2..5")
)

// Values expands a list such as "1,3..5" into its items.
func Values(list string) (values []string, err error) {
	for item := range strings.SplitSeq(strings.TrimSuffix(list, ","), ",") {
		item = strings.TrimSpace(item)
		ends := span.FindStringSubmatch(item)
		switch {
		case item == "":
			return nil, fmt.Errorf("an item is empty: %w", errListSyntax)
		case thousands.MatchString(item):
			return nil, errors.New("commas separate the values here, so write a large number without them")
		case ends == nil:
			values = append(values, item)
			continue
		}
		first, firstErr := strconv.ParseUint(ends[1], 10, 64)
		last, lastErr := strconv.ParseUint(ends[2], 10, 64)
		if firstErr != nil || lastErr != nil || first > last {
			return nil, fmt.Errorf("the range %s does not go upwards: %w", item, errListSyntax)
		}
		if last-first >= mostJobs || len(values) > mostJobs {
			return nil, errTooLarge
		}
		for step := range last - first + 1 {
			values = append(values, strconv.FormatUint(first+step, 10))
		}
	}
	return values, nil
}

// The word for the two values of a network or a switch, and those of a switch.
const (
	both     = "both"
	offAndOn = "false,true"
)

// unset is the value that leaves a field at its default, which is how a sweep includes "no bound".
const unset = "none"

// Add reads the value of a scope's flag as a list of values. A value that is itself a list has plus signs, as in 2+1.
func (g *Grid) Add(field scope.Field, list string) error {
	items, err := Values(list)
	if err != nil {
		return err
	}
	var values []string
	for i, item := range items {
		switch {
		case field.Flag == "network" && strings.EqualFold(item, both):
			values = append(values, string(scope.FIFO), string(scope.Reorder))
		case field.Switch && strings.EqualFold(item, both):
			values = append(values, strings.Split(offAndOn, ",")...)
		case field.Flag == "topology" && i > 0 && startsAnEdge.MatchString(items[i-1]) && startsAnEdge.MatchString(item):
			values[len(values)-1] += "," + item
		default:
			values = append(values, strings.ReplaceAll(item, "+", ","))
		}
	}
	for _, value := range values {
		if err := set(field, new(scope.Scope), value); err != nil {
			return fmt.Errorf("in place of %.20q, %w; %w", value, err, errListSyntax)
		}
	}
	if g.axes == nil {
		g.axes = map[string][]string{}
	}
	g.axes[field.Flag] = append(g.axes[field.Flag], values...)
	return nil
}

func set(field scope.Field, s *scope.Scope, value string) error {
	if strings.EqualFold(value, unset) {
		return nil
	}
	return field.Set(s, value)
}
