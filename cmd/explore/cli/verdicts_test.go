package cli

import (
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestAVerdictClaimsNoScopeThatDidNotHold(t *testing.T) {
	// A size is nodes and requests, with u for unbounded and p for pipelined.
	sizes := func(list string) (scopes []schedules.Scope) {
		for _, size := range strings.Fields(list) {
			s := schedules.Scope{Nodes: int(size[0] - '0'), Requests: int(size[1] - '0'), Pipeline: len(size) - 1}
			if size[1] == 'u' {
				s.Requests = schedules.Unbounded
			}
			scopes = append(scopes, s)
		}
		return scopes
	}
	for _, c := range []struct{ held, givenUp, want string }{
		{"21", "22 31", "with 2 nodes × 1 request"},
		{"21 22 31 2u", "32 3u 41", "up to 3 nodes × 1 request, and 2 nodes × any number"},
		{"21 22 22p 31", "", "up to 3 nodes × 1 request, and 2 nodes × 2; pipelined, 2 nodes × 2"},
		{"21 22 31 2u 32 3u 41 4u 5u", "", "up to 5 nodes × any number of requests"},
		{"21 22 31 41", "2u 32", "up to 4 nodes × 1 request, and 2 nodes × 2"},
		{"21 22 41", "31", "with 4 nodes × 1 request, and 2 nodes × 2"},
		{"21 31 32", "22", "with 2 nodes × 1 request, and 3 nodes × 2"},
		{"21 31 2u 3u 4u", "32", "with 2 to 4 nodes × any number of requests"},
		{"31 32 41", "", "with 4 nodes × 1 request, and 3 nodes × 2"},
		{"21 41", "", "with 2 and 4 nodes × 1 request"},
		{"22p", "21", "with 2 nodes × 2 requests, pipelined"},
	} {
		p := report.Property{Scopes: sizes(c.held)}
		for _, s := range sizes(c.givenUp) {
			p.Unfinished = append(p.Unfinished, report.Unfinished{Scope: s})
		}
		if got := reach(p, 2); got != c.want {
			t.Errorf("%s held, and %s was given up: got %q, want %q", c.held, c.givenUp, got, c.want)
		}
	}
}
