package audit_test

import (
	"bytes"
	"cmp"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
)

func auditText(t *testing.T, text []byte, eventField string) *audit.Report {
	t.Helper()
	var options locklog.Options
	options.Fields[locklog.EventField] = eventField
	err := options.ParseEvents("lock acquired=enter,lock released=exit")
	log := locklog.New(options)
	err = cmp.Or(err, log.Read("f", bytes.NewReader(text)))
	report, failure := audit.Run(log, audit.Options{})
	if err = cmp.Or(err, failure); err != nil {
		t.Fatal(err)
	}
	return report
}

// The samples are what slog (Go 1.26), zap 1.28.0, logrus 1.10.2 and zerolog 1.35.1 wrote of one run, in which Bob
// entered 2.1 seconds before Ann left.
func TestTheLogsOfRealLoggers(t *testing.T) {
	samples, _ := filepath.Glob("../../testdata/logs/loggers/*.log")
	if len(samples) != 9 {
		t.Fatalf("found the samples %q", samples)
	}
	for _, path := range samples {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			field := "msg"
			if strings.Contains(path, "zerolog") {
				field = "message"
			}
			report := auditText(t, text, field)
			p := report.Properties[0]
			if p.Explanation[0] != `Client "ann" and client "bob" hold the lock "orders" at once.` || p.Overlap.Round(time.Second) != 2*time.Second ||
				report.Events != 4 || report.Properties[1].Reason != "none seen in these 2 entries" || strings.Contains(strings.Join(report.Notes, ""), "may be an event") {
				t.Errorf("got %+v", report)
			}
		})
	}
}

func TestSlogWithGroupsAndAwkwardValues(t *testing.T) {
	const client = `pod "a" = {thread 1}`
	var text, object bytes.Buffer
	for out, handler := range map[*bytes.Buffer]slog.Handler{
		&text:   slog.NewTextHandler(&text, &slog.HandlerOptions{AddSource: true}),
		&object: slog.NewJSONHandler(&object, &slog.HandlerOptions{AddSource: true}),
	} {
		logger := slog.New(handler).With("client", client).WithGroup("lock")
		logger.Info("a line\nand another", "event", "enter", "query", `a="b"`, "user id", 7, "value", []byte{0, 0xff, '\a'})
		logger.Info("done", "event", "exit", "took", time.Second)
		report := auditText(t, out.Bytes(), "lock.event")
		if report.Properties[0].Reason != "none seen in this 1 entry" || report.Clients != 1 || report.Skipped != 0 {
			t.Errorf("%s: got %+v", out, report)
		}
	}
}
