package tell

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/run/replay"
	"github.com/turnstile-mc/turnstile/internal/run/tracefile"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
)

// Format is a way to show a run.
type Format string

// The formats, which package schedules documents.
const (
	Text      Format = "text"
	HTML      Format = "html"
	SVG       Format = "svg"
	ITF       Format = "itf"
	Porcupine Format = "porcupine"
)

// Show replays a trace, and writes the run for people to read. It shows a trace that diverges up to that point.
func Show(w io.Writer, algorithm *machine.Definition, trace tracefile.Trace, format Format, style draw.TextStyle) error {
	formats := []string{string(Text), string(HTML), string(SVG), string(ITF), string(Porcupine)}
	at, err := words.Match("format", string(cmp.Or(format, Text)), formats)
	if err != nil {
		return err
	}
	p, err := replay.Play(context.Background(), algorithm, trace)
	if err != nil {
		return err
	}
	switch Format(formats[at]) {
	case HTML:
		return draw.HTML(w, Explain(p))
	case SVG:
		return draw.SVG(w, Explain(p))
	case ITF:
		return draw.ITF(w, Explain(p))
	case Porcupine:
		shown := cmp.Or(p.Broken, p)
		return PorcupinePage(w, shown.Exhibit(), shown.Run.System.Label()+": "+shown.Run.Scope.String())
	case Text:
	}
	return draw.Text(w, Explain(p), style)
}

// Save writes a trace file into a folder, which it makes if need be, and the HTML page beside it. Their name comes from
// the algorithm, the property and the scope, so a later trace of the same three replaces them.
func Save(dir string, algorithm *machine.Definition, trace tracefile.Trace) (tracePath, pagePath string, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return "", "", fmt.Errorf("cannot make the folder %s: %w", dir, files.Cause(err))
	}
	if run, err := replay.Start(algorithm, trace, machine.NoRepeat); err == nil { // The defaults depend on the algorithm.
		trace.Scope, trace.Parameters = run.Scope, run.System.Settings()
	}
	trace.Algorithm = cmp.Or(trace.Algorithm, algorithm.Name)
	stem := filepath.Join(dir, trace.Name())
	tracePath, pagePath = stem+".json", stem+".html"
	if err := tracefile.Write(tracePath, trace); err != nil {
		return "", "", err
	}
	var page bytes.Buffer
	if err := Show(&page, algorithm, trace, HTML, draw.TextStyle{}); err != nil {
		return "", "", err
	}
	return tracePath, pagePath, files.Write(pagePath, page.Bytes())
}
