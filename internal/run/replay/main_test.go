package replay_test

import (
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Run(m, 400) }
