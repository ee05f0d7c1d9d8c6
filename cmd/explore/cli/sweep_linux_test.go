package cli_test

import "testing"

func TestAClusterHeedsParametersAndPartitions(t *testing.T) {
	l, s := newCluster(t, "")
	l.start("gated work %s", s.url)
	got := l.start("gated sweep lease --set expiry=1,3 --partition --property mutex --format csv --cluster %s", s.url).output(1)
	const want = "algorithm,property,3x1 expiry=1,3x1 expiry=3,given\n" +
		"lease,mutex,violated (8) *,holds,network fifo; topology complete; partition; lease=1; tries=1\n"
	if got != want {
		t.Errorf("got:\n%swant:\n%s", got, want)
	}
	l.start("gated replay traces/lease-expiry_1-mutex-3x1-fifo-partition.json").output(1)
}
