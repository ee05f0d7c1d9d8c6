package limit_test

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/schedules"
)

func TestPanicIsReportedAsABug(t *testing.T) {
	_, alone := limit.Run(t.Context(), checker.Limits{}, limit.Grace, func(context.Context) (int, error) { panic("on purpose") })
	_, shared := limit.Share(t.Context(), checker.Limits{}, []limit.Job{func(context.Context) error { panic("on purpose") }}, nil)
	for _, err := range []error{alone, shared} {
		if !errors.Is(err, schedules.ErrBug) || !strings.Contains(err.Error(), "on purpose") {
			t.Errorf("got %v", err)
		}
	}
}
