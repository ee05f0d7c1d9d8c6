package browser

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/audit/locklog"
)

func TestThePageOfAnAuditFitsAPhone(t *testing.T) {
	b := Start(t)
	for first, caption := range map[string]string{"ann.log": "overlap of", "cut.log": "possible"} {
		t.Run(first, func(t *testing.T) {
			log := locklog.New(locklog.Options{})
			for _, name := range []string{first, "bob.csv"} {
				text, err := os.ReadFile("../../../testdata/logs/" + name)
				if err = cmp.Or(err, log.Read(name, bytes.NewReader(text))); err != nil {
					t.Fatal(err)
				}
			}
			report, err := audit.Run(log, audit.Options{})
			if err != nil {
				t.Fatal(err)
			}
			var page bytes.Buffer
			path := filepath.Join(t.TempDir(), "audit.html")
			if err := cmp.Or(report.Page().HTML(&page), os.WriteFile(path, page.Bytes(), 0o600)); err != nil {
				t.Fatal(err)
			}

			p := b.Open(t, "file://"+path)
			p.Resize(375, 667)
			p.Prefer("dark")
			p.Sees(".phone .outage")
			p.Becomes(`document.querySelector(".phone .verdict text").textContent`, caption)
			p.Becomes(`document.documentElement.scrollWidth <= innerWidth`, "true")
			p.Becomes(`getComputedStyle(document.body).backgroundColor`, "rgb(15, 20, 26)")
			p.Snap("audit-" + first)
		})
	}
}
