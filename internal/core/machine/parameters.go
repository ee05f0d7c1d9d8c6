package machine

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/turnstile-mc/turnstile/internal/base/words"
)

// A Parameter is a whole number or a switch from which an algorithm is built. A switch is 0 or 1.
type Parameter struct {
	Name, Summary        string
	Switch               bool
	Default, Least, Most int
}

// Parse reads a value as people type it. Its error names the parameter and the values that it takes.
func (p Parameter) Parse(text string) (int, error) {
	text = strings.TrimSpace(text)
	if !p.Switch {
		number, err := words.Number(text, p.Least, p.Most)
		if err != nil {
			return 0, fmt.Errorf("the parameter %s cannot be %.40q: %w", p.Name, text, err)
		}
		return number, nil
	}
	switch strings.ToLower(text) {
	case "true", "on", "yes", "1":
		return 1, nil
	case "false", "off", "no", "0":
		return 0, nil
	}
	return 0, fmt.Errorf("the parameter %s cannot be %.40q: use true or false", p.Name, text)
}

// Format writes a value in the form that traces and reports keep.
func (p Parameter) Format(value int) string {
	if p.Switch {
		return strconv.FormatBool(value != 0)
	}
	return strconv.Itoa(value)
}

// A name must survive a shell, a file name, and NAME=VALUE.
var parameterName = regexp.MustCompile(`^[a-z][a-z0-9-]{0,39}$`)

// A Family is an algorithm's parameters, and the way to build it for other values of them.
type Family struct {
	Parameters []Parameter // in the order declared

	values map[string]int // those that are not at their defaults
	build  func(*Declarations) *Definition
}

// Declarations collects the parameters that one run of a builder declares, and gives it their values.
type Declarations struct {
	values   map[string]int
	declared []Parameter
	closed   bool
}

// Declare records a parameter and returns its value. A variant and its base may both declare one, if they agree.
func (d *Declarations) Declare(p Parameter) int {
	i := slices.IndexFunc(d.declared, func(other Parameter) bool { return other.Name == p.Name })
	switch {
	case d.closed:
		panic(Misuse(fmt.Sprintf("the parameter %q is read after the Spec was built: read it into a variable first", p.Name)))
	case !parameterName.MatchString(p.Name):
		panic(Misuse(fmt.Sprintf("a parameter is named %q: use up to 40 small letters, digits and hyphens, a letter first", p.Name)))
	case p.Default < p.Least || p.Default > p.Most:
		panic(Misuse(fmt.Sprintf("the parameter %s has the default %d, which is not from %d to %d", p.Name, p.Default, p.Least, p.Most)))
	case i < 0:
		d.declared = append(d.declared, p)
	case d.declared[i] != p:
		panic(Misuse(fmt.Sprintf("the parameter %s is declared twice, in different ways: rename one", p.Name)))
	}
	value, isSet := d.values[p.Name]
	if !isSet {
		return p.Default
	}
	return value
}

// NewFamily builds an algorithm with every parameter at its default. If the builder fails, the result has a Flaw.
func NewFamily(name string, build func(*Declarations) *Definition) *Definition {
	d, err := buildMember(build, nil)
	if err != nil {
		return &Definition{Name: name, Flaw: fmt.Errorf("algorithm %q: %w", name, err)}
	}
	return d
}

func buildMember(build func(*Declarations) *Definition, values map[string]int) (d *Definition, err error) {
	declarations := &Declarations{values: values}
	defer func() {
		declarations.closed = true
		cause := recover()
		if cause != nil {
			err = abortError("the function that builds its Spec", cause)
		}
	}()
	d = build(declarations)
	d.Family = Family{Parameters: declarations.declared, values: values, build: build}
	return d, nil
}

// Parameter finds a parameter by its name as people type it. Its error lists the parameters that there are.
func (d *Definition) Parameter(name string) (Parameter, error) {
	typed := strings.ToLower(strings.TrimSpace(name))
	typed = strings.ReplaceAll(typed, "_", "-")
	var names []string
	for _, p := range d.Parameters {
		if p.Name == typed {
			return p, nil
		}
		names = append(names, p.Name)
	}
	if names == nil {
		return Parameter{}, fmt.Errorf("%s has no parameters, so %.40q cannot be set", d.Name, name)
	}
	return Parameter{}, fmt.Errorf("%s has no parameter %.40q: it has %s", d.Name, name, words.List(names))
}

// With returns the algorithm, under the same name, with these parameters changed. The others keep their values.
func (d *Definition) With(settings map[string]string) (*Definition, error) {
	if len(settings) == 0 {
		return d, nil
	}
	if d.Flaw != nil {
		return nil, d.Flaw
	}
	values, err := d.valuesWith(settings)
	if err != nil {
		return nil, err
	}
	if maps.Equal(values, d.values) {
		return d, nil
	}
	member, err := buildMember(d.build, values)
	switch {
	case err != nil:
	case member.Flaw != nil:
		err = member.Flaw
	case !slices.Equal(member.Parameters, d.Parameters):
		err = errors.New("it declares other parameters than it does by default: declare each one whatever the values of the others")
	default:
		return member, nil
	}
	wanted := Definition{Name: d.Name, Family: Family{Parameters: d.Parameters, values: values}}
	return nil, fmt.Errorf("%s cannot be built: %w", wanted.Label(), err)
}

func (d *Definition) valuesWith(settings map[string]string) (map[string]int, error) {
	values := map[string]int{}
	maps.Copy(values, d.values)
	given := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		p, err := d.Parameter(name)
		if err != nil {
			return nil, err
		}
		if given[p.Name] {
			return nil, fmt.Errorf("the parameter %s is set twice: give it one value", p.Name)
		}
		given[p.Name] = true
		values[p.Name], err = p.Parse(settings[name])
		if err != nil {
			return nil, err
		}
		if values[p.Name] == p.Default {
			delete(values, p.Name)
		}
	}
	return values, nil
}

// Settings returns the parameters that are not at their defaults, in the form that With takes, or nil if all are.
func (d *Definition) Settings() map[string]string {
	if len(d.values) == 0 {
		return nil
	}
	settings := map[string]string{}
	for _, p := range d.Parameters {
		value, isSet := d.values[p.Name]
		if isSet {
			settings[p.Name] = p.Format(value)
		}
	}
	return settings
}

// Assignments returns Settings as NAME=VALUE, in order of name.
func (d *Definition) Assignments() []string {
	settings := d.Settings()
	var assignments []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		assignments = append(assignments, name+"="+settings[name])
	}
	return assignments
}

// Label names the algorithm for people: "lease", or "lease (expiry=3, lease=2)".
func (d *Definition) Label() string {
	if len(d.values) == 0 {
		return d.Name
	}
	return fmt.Sprintf("%s (%s)", d.Name, strings.Join(d.Assignments(), ", "))
}
