package cli

import (
	"bytes"
	"context"
	"fmt"
	"maps"

	"github.com/turnstile-mc/turnstile/cmd/explore/internal/grid"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/limit"
	"github.com/turnstile-mc/turnstile/cmd/explore/internal/term"
	"github.com/turnstile-mc/turnstile/internal/base/files"
	"github.com/turnstile-mc/turnstile/internal/core/machine"
	"github.com/turnstile-mc/turnstile/internal/report"
	"github.com/turnstile-mc/turnstile/internal/report/against"
	"github.com/turnstile-mc/turnstile/internal/show/draw"
	"github.com/turnstile-mc/turnstile/model"
)

// checkAgainst is check with --against.
func (a *app) checkAgainst(ctx context.Context, own checkAnswer, baseName string, out *folder) error {
	variant := own.algorithm
	config := own.config
	base, err := a.lookup(baseName)
	if err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	base, err = withSameParameters(base, variant)
	if err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	result, err := limit.Run(ctx, config.Limits, limit.Grace, func(ctx context.Context) (against.Result, error) {
		result, err := against.Check(ctx, variant, base, config)
		if err == nil && result.ModelError == nil {
			result.AddCost(ctx, variant, base, config)
		}
		return result, err
	})
	if err != nil {
		return err
	}
	result.Parameters = report.Parameters(variant)
	result.Base.Parameters = report.Parameters(base)
	own.Check = result.Check
	a.answer = againstAnswer{result, own, base}
	if err := out.save(variant, result); err != nil {
		return err
	}
	for _, run := range result.Found() {
		if err := markPage(variant, run); err != nil {
			return err
		}
	}
	return nil
}

// withSameParameters gives the base those of the variant's settings that it has too, so that only their rules differ.
func withSameParameters(base, variant model.Algorithm) (model.Algorithm, error) {
	settings := variant.Settings()
	maps.DeleteFunc(settings, func(name, _ string) bool {
		_, err := machine.Of(base).Parameter(name)
		return err != nil
	})
	return base.With(settings)
}

// markPage draws a saved run's page again with its departure from the base, which the trace does not record.
func markPage(variant model.Algorithm, run *report.Run) error {
	told, err := storyOf(variant, run)
	if err != nil {
		return err
	}
	if run.Departure != nil {
		told.Why = append(told.Why, run.Departure.Reason)
	}
	var page bytes.Buffer
	if err := draw.HTML(&page, told); err != nil {
		return err
	}
	return files.Write(run.Page, page.Bytes())
}

type againstAnswer struct {
	against.Result
	own  checkAnswer
	base model.Algorithm
}

func (c againstAnswer) status() status {
	switch {
	case c.ModelError != nil || c.Base.ModelError != nil:
		return statusModelError
	case c.Has(report.Broken):
		return statusViolated
	case c.Has(report.Undecided):
		return statusInconclusive
	}
	return statusOK
}

var changeTones = map[report.Change]term.Tone{
	report.Same: term.Plain, report.Broken: term.Bad, report.Mended: term.Good, report.Undecided: term.Warning,
}

// tell gives the variant's own report, and ends with the comparison.
func (c againstAnswer) tell(out *term.Console) error {
	if err := c.own.tell(out); err != nil {
		return err
	}
	out.Gap()
	out.Say(term.Strong, "== %s against %s ==", label(c.own.algorithm), label(c.base))
	rows := [][]term.Cell{term.Row(term.Faint, "property", "base", "variant", "change", "")}
	for _, p := range c.Properties {
		was := c.Base.Property(p.Name).Verdict
		rows = append(rows, []term.Cell{
			{Text: p.Name}, {Tone: grid.Tones[was], Text: string(was)}, {Tone: grid.Tones[p.Verdict], Text: string(p.Verdict)},
			{Tone: changeTones[p.Change], Text: string(p.Change)}, {Text: p.ChangeReason},
		})
	}
	out.Table("lllll", rows)
	if c.Cost != nil {
		out.Gap()
		out.Paragraph(term.Plain, c.Cost.String())
	}
	if c.Base.ModelError != nil {
		out.Paragraph(term.Bad, fmt.Sprintf("The base has a model error: %s. Check it alone to see the run.", c.Base.ModelError.Reason))
	}
	return nil
}
