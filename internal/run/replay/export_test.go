package replay

import (
	"context"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/core/property"
	"github.com/turnstile-mc/turnstile/internal/run/executor"
	"github.com/turnstile-mc/turnstile/internal/run/history"
)

// PorcupineVerdict is Porcupine's own answer about the run so far.
func PorcupineVerdict(r *executor.Run, p property.Property) history.Verdict {
	sequential, _ := modelOf(r.System.Definition, p)
	return sequential.Check(context.Background(), History(r), porcupineTimeout)
}

// GivePorcupineNoTime lasts until the end of the test, which must not be parallel.
func GivePorcupineNoTime(t *testing.T) {
	before := porcupineTimeout
	t.Cleanup(func() { porcupineTimeout = before })
	porcupineTimeout = 0
}
