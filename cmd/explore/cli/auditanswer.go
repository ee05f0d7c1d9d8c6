package cli

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/turnstile-mc/turnstile/checker"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/audit"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/schedules"
)

type auditAnswer struct {
	*audit.Report
	Properties []auditedProperty `json:"properties"`
	Page       string            `json:"page,omitempty"`
}

type auditedProperty struct {
	audit.Property
	// Verdict is inconclusive where nothing was seen, as it is for simulate.
	Verdict       checker.Verdict   `json:"verdict"`
	InDoubt       bool              `json:"in_doubt,omitempty"`
	SecondOpinion schedules.Opinion `json:"porcupine,omitempty"`
	Picture       string            `json:"picture,omitempty"`
}

const auditPage = "audit.html"

func auditPicture(property string) string { return "audit-" + property + ".svg" }

// newAuditAnswer saves the page, and the picture of each violation. The answer is whole even if that fails.
func newAuditAnswer(report *audit.Report, out *folder) (answer auditAnswer, unsaved error) {
	answer.Report = report
	unsaved = out.clearAudit()
	save := func(name string, render func(io.Writer) error) string {
		var content bytes.Buffer
		path := filepath.Join(out.path, name)
		if err := cmp.Or(render(&content), os.MkdirAll(out.path, 0o777), files.Write(path, content.Bytes())); err != nil {
			unsaved = cmp.Or(unsaved, fmt.Errorf("%w: choose another folder with --out", err))
			return ""
		}
		return path
	}
	for _, found := range report.Properties {
		p := auditedProperty{Property: found, Verdict: checker.Inconclusive, InDoubt: found.Outcome == audit.InDoubt}
		switch found.Outcome {
		case audit.Violated:
			p.Verdict = checker.Violated
			p.SecondOpinion = schedules.Agrees
			p.Picture = save(auditPicture(found.Name), found.Timeline().SVG)
		case audit.NotApplicable:
			p.Verdict = checker.NotApplicable
		case audit.NoneSeen, audit.InDoubt:
		}
		answer.Properties = append(answer.Properties, p)
	}
	if page := report.Page(); page != nil {
		answer.Page = save(auditPage, page.HTML)
	}
	return answer, unsaved
}

// clearAudit removes what an earlier audit saved, which could pass for this one's.
func (f *folder) clearAudit() error {
	for _, name := range []string{auditPage, auditPicture("mutex"), auditPicture("fencing")} {
		path := filepath.Join(f.path, name)
		if _, err := os.Lstat(path); err != nil {
			continue
		}
		if err := os.Remove(path); err != nil {
			return fmt.Errorf("cannot remove %s, which is of an earlier audit: %w: choose another folder with --out", path, files.Cause(err))
		}
	}
	return nil
}

func plainRows(rows [][]string) (cells [][]term.Cell) {
	for _, row := range rows {
		cells = append(cells, term.Row(term.Plain, row...))
	}
	return cells
}

func (a auditAnswer) tell(out *term.Console) error {
	const mostRows = 40
	tones := map[audit.Outcome]term.Tone{audit.NoneSeen: term.Plain, audit.Violated: term.Bad, audit.InDoubt: term.Warning, audit.NotApplicable: term.Faint}
	var verdicts [][]term.Cell
	for _, p := range a.Properties {
		p.tellEvidence(out)
		verdicts = append(verdicts, []term.Cell{{Text: p.Name}, {Text: p.Property.Verdict(), Tone: tones[p.Outcome]}})
	}
	for _, list := range a.Lists(mostRows) {
		out.Say(term.Strong, "== %s ==", list.Title)
		out.Table(strings.Repeat("l", len(list.Rows[0])), plainRows(list.Rows))
		if list.Remark != "" {
			out.Paragraph(term.Faint, list.Remark)
		}
		out.Gap()
	}
	out.Say(term.Strong, "== Summary of the audit ==")
	out.Paragraph(term.Plain, a.Facts())
	for _, rows := range [][][]term.Cell{verdicts, plainRows(a.Waits()), plainRows(a.Coverage())} {
		out.Gap()
		out.Table("ll", rows)
	}
	if a.Notes != nil {
		out.Gap()
	}
	for _, note := range a.Notes {
		out.Paragraph(term.Plain, note)
	}
	if a.Page != "" {
		out.Gap()
		out.Say(term.Plain, "  page: %s", a.Page)
	}
	return nil
}

func (p auditedProperty) tellEvidence(out *term.Console) {
	if p.Explanation == nil {
		return
	}
	if p.InDoubt {
		out.Say(term.Warning, "== %s is in doubt ==", p.Name)
	} else {
		out.Say(term.Bad, "== %s is violated ==", p.Name)
	}
	out.Say(term.Strong, "%s", p.Explanation[0])
	out.Gap()
	var rows [][]term.Cell
	for _, l := range p.Lines[:min(len(p.Lines), audit.MostLines)] {
		tone := term.Plain
		if l.Culprit {
			tone = term.Bad
		}
		rows = append(rows, term.Row(tone, l.Place(), l.Time, l.Name, l.What()))
	}
	if rows != nil {
		out.Table("llll", rows)
		if more := len(p.Lines) - audit.MostLines; more > 0 {
			out.Paragraph(term.Faint, fmt.Sprintf("--json has %s.", words.Count(more, "further line")))
		}
		out.Gap()
	}
	for _, sentence := range p.Explanation[1:] {
		out.Paragraph(term.Plain, sentence)
	}
	if p.Picture != "" {
		out.Say(term.Plain, "  picture: %s", p.Picture)
	}
	out.Gap()
}

func (a auditAnswer) status() status {
	found := statusOK
	for _, p := range a.Properties {
		if p.Outcome == audit.Violated {
			return statusViolated
		}
		if p.InDoubt {
			found = statusInconclusive
		}
	}
	return found
}
