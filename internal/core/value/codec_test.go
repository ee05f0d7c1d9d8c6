package value

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/turnstile-mc/turnstile/internal/testkit/seeded"
)

func TestMain(m *testing.M) { seeded.Run(m, 1000) }

type (
	rank  int
	trunk struct {
		clock  Ticks
		Seen   map[string]Stamp
		flags  [2]bool
		Queue  []int8
		name   string
		Held   any
		Weight float64
		Kids   []trunk
	}
)

var sameData = cmp.Options{cmp.AllowUnexported(trunk{}), cmpopts.EquateEmpty()}

// drawTrunk draws from few values, with every time later by shift.
func drawTrunk(t *rapid.T, depth int) (at func(shift int64) trunk) {
	few := func(label string) int { return rapid.IntRange(0, 2).Draw(t, label) }
	text := rapid.SampledFrom([]string{"", "a", "\x01a", "令"})
	clock, seen := few("clock"), rapid.MapOfN(text, rapid.IntRange(0, 2), 0, 3).Draw(t, "seen")
	base := trunk{
		flags: [2]bool{few("flag") == 1, few("flag") == 1}, Queue: rapid.SliceOfN(rapid.Int8Range(-1, 1), 0, 2).Draw(t, "queue"),
		name: text.Draw(t, "name"), Weight: float64(few("weight")) / 2,
		Held: rapid.SampledFrom([]any{nil, 0, rank(0), "", []int{0}, map[int]int{0: 1}}).Draw(t, "held"),
	}
	var kids []func(int64) trunk
	for range min(depth, few("kids")) {
		kids = append(kids, drawTrunk(t, depth-1))
	}
	return func(shift int64) trunk {
		data := base
		data.clock, data.Seen = Ticks(int64(clock)+shift), map[string]Stamp{}
		for key, stamp := range seen {
			data.Seen[key] = Stamp(stamp).Shift(shift)
		}
		for _, kid := range kids {
			data.Kids = append(data.Kids, kid(shift))
		}
		return data
	}
}

// typed is a Codec that knows its type.
type typed[T any] struct{ *Codec }

func (c typed[T]) Encode(data *T) Value {
	cell := c.Cell()
	defer cell.Release()
	return cell.EncodeOther(data, "")
}

// Decode uses a cell again, so that whatever it fails to overwrite shows.
func (c typed[T]) Decode(v Value) T {
	cell := c.Cell()
	defer cell.Release()
	cell.Decode(v)
	return *cell.Data.(*T)
}

func codecOf[T any](t *testing.T) typed[T] {
	t.Helper()
	codec, err := NewCodec[T]()
	if err != nil {
		t.Fatal(err)
	}
	return typed[T]{codec}
}

// What comes back whole cannot have been confused with anything else.
func TestEveryFieldComesBackAndEveryTimeShifts(t *testing.T) {
	codec := codecOf[trunk](t)
	rapid.Check(t, func(t *rapid.T) {
		at, shift := drawTrunk(t, 2), rapid.SampledFrom([]int64{0, 1, 300, Far}).Draw(t, "shift")
		encoded, want := codec.Encode(new(at(0))).Shift(shift), at(shift)
		if diff := cmp.Diff(want, codec.Decode(encoded), sameData); diff != "" {
			t.Fatal(diff)
		}
		if codec.Encode(&want) != encoded {
			t.Fatal("equal data has two encodings")
		}
	})
}

func TestNilAndEmptyAreOneValueWithMapsReadyToWrite(t *testing.T) {
	codec := codecOf[trunk](t)
	blank := codec.Encode(&trunk{})
	if blank != codec.Encode(&trunk{Seen: map[string]Stamp{}, Queue: []int8{}}) || codec.Decode(blank).Seen == nil {
		t.Error("they differ, or the map is nil")
	}
}

func TestSpanLeavesOutNone(t *testing.T) {
	earliest, latest := codecOf[trunk](t).Encode(&trunk{clock: 7, Seen: map[string]Stamp{"none": 0, "four": 5}}).Span()
	if earliest != 4 || latest != 7 {
		t.Errorf("the span is %d to %d", earliest, latest)
	}
}

func TestACopySharesNothing(t *testing.T) {
	original := trunk{Queue: []int8{1}, Held: []int{1}, Kids: []trunk{{Seen: map[string]Stamp{}}}}
	copied := Copy(original)
	copied.Queue[0], copied.Held.([]int)[0], copied.Kids[0].Seen["new"] = 2, 2, 2
	if diff := cmp.Diff(trunk{Queue: []int8{1}, Held: []int{1}, Kids: []trunk{{}}}, original, sameData); diff != "" {
		t.Error(diff)
	}
}

func TestACopyOfFlatSlicesIsWhatDecodeGives(t *testing.T) {
	type lists struct {
		Short, Same, Long, Empty []int16
		Blanks                   []struct{}
	}
	short := append(make([]int16, 0, 9), 1, 2, 3)
	original := lists{Short: short, Same: short, Long: slices.Repeat(short, 500), Empty: short[:0], Blanks: make([]struct{}, 2)}
	codec := codecOf[lists](t)
	copied := Copy(original)
	if diff := cmp.Diff(codec.Decode(codec.Encode(&original)), copied); diff != "" {
		t.Error(diff)
	}
	copied.Short[0] = 7
	copied.Long[0] = 7
	if short[0] != 1 || copied.Same[0] != 1 || original.Long[0] != 1 || cap(copied.Short) != len(short) {
		t.Errorf("the copy %v shares memory, or has room to spare", copied.Short)
	}
}

func TestWhatCannotBeEncodedIsNamed(t *testing.T) {
	type link struct{ Next *int }
	if _, err := NewCodec[struct{ Links []link }](); err == nil || !strings.Contains(err.Error(), ".Links[i].Next has type *int") {
		t.Errorf("the error is %v", err)
	}
	circle := []any{nil}
	circle[0] = circle
	for says, held := range map[string]any{".Held": new(1), "contains itself": circle} {
		t.Run(says, func(t *testing.T) {
			defer func() {
				if cause, _ := recover().(Unsupported); !strings.Contains(string(cause), says) {
					t.Errorf("the cause is %q", cause)
				}
			}()
			codecOf[trunk](t).Encode(&trunk{Held: held})
		})
	}
}

func (r rank) String() string { return strings.Repeat("*", int(r)) }

func TestVariablesAreShownInOrderWithTheirStringMethods(t *testing.T) {
	type state struct {
		ranks map[int]rank
		Held  any
	}
	codec := codecOf[state](t)
	var got []string
	for _, variable := range codec.Variables(codec.Encode(&state{ranks: map[int]rank{10: 1, 9: 2}}), WithStringMethods) {
		got = append(got, variable.Name+" = "+variable.Text)
	}
	if diff := cmp.Diff([]string{"ranks = {9: **, 10: *}", "Held = none"}, got); diff != "" {
		t.Error(diff)
	}
}
