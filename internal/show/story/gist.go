package story

import (
	"slices"
	"strings"
)

// Gist gives the cause in two or three sentences, for a reader who has the headline and the steps.
func (s *Story) Gist() []string {
	causes := s.Causes()
	if len(causes) == 0 || s.Failed() {
		return s.Why
	}
	gist := slices.Clone(causes[:min(len(causes), 2)])
	if contrast, _, found := strings.Cut(s.Contrast(), " That other run"); found {
		gist = append(gist, contrast)
	}
	return gist
}
