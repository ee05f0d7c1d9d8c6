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
	const sweep = "explore sweep --results results.jsonl --any-build "
	const lamport = sweep + "lamport --nodes 2 "
	examples := map[string][]example{
		"format-1.jsonl": {
			{lamport + "--network both", []string{"lamport mutex holds violated (6) *"}},
			{"explore replay traces/lamport-mutex-2x1-reorder.json", []string{"reproduced: lamport breaks mutex at step 6"}},
			{lamport + "--requests 2 --max-states 5 --max-memory 64MiB", []string{"lamport mutex inconclusive"}},
			{lamport + "--run cost", []string{"lamport worst 3.00", "lamport heavy load 3.00"}},
			{lamport + "--run simulate --network reorder --property mutex --seed 7", []string{"lamport mutex violated (6) *"}},
		},
		"format-2.jsonl": {
			{sweep + "lease --set expiry=1,3 --property mutex", []string{"lease mutex violated (8) * holds"}},
			{"explore replay traces/lease-expiry_1-mutex-3x1-fifo.json", []string{"reproduced: lease (expiry=1) breaks mutex at step 8"}},
			{sweep + "central --nodes 2 --partition --property no-deadlock", []string{"central no-deadlock violated (2) *"}},
		},
	}
	if len(samples) != len(examples) {
		t.Fatalf("the samples are %q, and each needs its examples", samples)
	}
	for _, sample := range samples {
		folder := t.TempDir()
		results := filepath.Join(folder, "results.jsonl")
		if err := os.WriteFile(results, []byte(read(t, sample)), 0o600); err != nil {
			t.Fatal(err)
		}
		for _, e := range examples[filepath.Base(sample)] {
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
		{"mine sweep restamps --property no-deadlock", []string{"restamps first breaks no-deadlock with 4 nodes with requests 2,2,1,1, fifo:..."}},
	} {
		e.run(t, t.TempDir())
	}
}
