package cli_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/testkit/slow"
)

// TestResultsOfEveryFormatStillOpen makes tables from the samples alone: a job that ran would add a line to the file.
func TestResultsOfEveryFormatStillOpen(t *testing.T) {
	t.Parallel()
	samples, _ := filepath.Glob(root + "/testdata/sweeps/format-*.jsonl")
	if samples == nil {
		t.Fatal("there are no samples")
	}
	for _, sample := range samples {
		folder := t.TempDir()
		results := filepath.Join(folder, "results.jsonl")
		if err := os.WriteFile(results, []byte(read(t, sample)), 0o600); err != nil {
			t.Fatal(err)
		}
		const sweep = "explore sweep lamport --nodes 2 --results results.jsonl --any-build "
		for _, e := range []example{
			{sweep + "--network both", []string{"lamport mutex holds violated (6) *"}},
			{"explore replay traces/lamport-mutex-2x1-reorder.json", []string{"reproduced: lamport breaks mutex at step 6"}},
			{sweep + "--requests 2 --max-states 5 --max-memory 64MiB", []string{"lamport mutex inconclusive"}},
			{sweep + "--run cost", []string{"lamport worst 3.00", "lamport heavy load 3.00"}},
			{sweep + "--run simulate --network reorder --property mutex --seed 7", []string{"lamport mutex violated (6) *"}},
		} {
			e.run(t, folder)
		}
		if read(t, results) != read(t, sample) {
			t.Errorf("a job of %s was run again", sample)
		}
	}
}

func TestASweepFindsWhatTheLadderMisses(t *testing.T) {
	slow.Skip(t, "it takes ten seconds")
	t.Parallel()
	for _, e := range []example{
		{"mine check restamps --property no-deadlock,no-starvation", []string{"no-deadlock holds ...", "no-starvation violated ..."}},
		{"mine sweep restamps --property no-deadlock", []string{"restamps first breaks no-deadlock with 4 nodes with requests 2,2,1,1, fifo: ..."}},
	} {
		e.run(t, t.TempDir())
	}
}
