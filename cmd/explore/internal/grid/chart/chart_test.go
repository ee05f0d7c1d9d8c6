package chart

import (
	"encoding/xml"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestNamesKeepApartAndNearTheirLines(t *testing.T) {
	got := spread([]float64{0, 1, 50, 50, 50, 75, 100, 100}, 10, 0, 100)
	if diff := cmp.Diff([]float64{0, 10, 40, 50, 60, 75, 90, 100}, got); diff != "" {
		t.Error(diff)
	}
}

func TestScaleRunsBetweenRoundNumbers(t *testing.T) {
	s := roundScale([]float64{0.3, 93}, 0, 100)
	if diff := cmp.Diff([]float64{0.2, 0.5, 1, 2, 5, 10, 20, 50, 100}, s.ticks()); diff != "" {
		t.Error(diff)
	}
}

func TestAwkwardLinesMakeASoundPicture(t *testing.T) {
	for _, line := range []Line{
		{Name: "no points", Remark: "cannot run"},
		{Name: "one point", Points: []Point{{2, 3}}},
		{Name: "free", Points: []Point{{2, 0}, {4, 0}}},
		{Name: `</text>&"互斥`, Points: []Point{{2, 1}, {256, 1e6}}},
	} {
		var svg strings.Builder
		if err := (Chart{Panels: []Panel{{Lines: []Line{line}}}}).WriteSVG(&svg); err != nil {
			t.Fatal(err)
		}
		var picture struct {
			Texts []string `xml:"g>text"`
		}
		if err := xml.Unmarshal([]byte(svg.String()), &picture); err != nil {
			t.Fatalf("%s: %v", line.Name, err)
		}
		named := slices.ContainsFunc(picture.Texts, func(text string) bool { return strings.HasPrefix(text, line.Name) })
		if !named || strings.Contains(svg.String(), "NaN") || strings.Contains(svg.String(), "Inf") {
			t.Errorf("%s is drawn as:\n%s", line.Name, &svg)
		}
	}
}

func TestLinesThatHideEachOtherShareAColour(t *testing.T) {
	var svg strings.Builder
	lines := []Line{{Points: []Point{{2, 1}, {4, 9}}}, {Points: []Point{{2, 1}, {4, 3}}}, {Points: []Point{{2, 1}, {4, 9.01}}}}
	if err := (Chart{Panels: []Panel{{Lines: lines}}}).WriteSVG(&svg); err != nil {
		t.Fatal(err)
	}
	got := regexp.MustCompile(`leader c\d`).FindAllString(svg.String(), -1)
	if diff := cmp.Diff([]string{"leader c0", "leader c0", "leader c1"}, got); diff != "" {
		t.Error(diff)
	}
}
