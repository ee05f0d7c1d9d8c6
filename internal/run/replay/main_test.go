package replay_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

func TestMain(m *testing.M) { seeded.Run(m, slow.Cases(30, 400)) }
