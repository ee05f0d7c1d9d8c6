package tracefile

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"

	"github.com/turnstile-mc/turnstile/internal/core/scope"
)

// parameters are an algorithm's settings as a file has them: whole numbers and switches, without quotes.
type parameters map[string]string

var plainValue = regexp.MustCompile(`^(true|false|0|-?[1-9][0-9]*)$`)

func (p parameters) MarshalJSON() ([]byte, error) {
	values := map[string]any{}
	for name, text := range p {
		values[name] = text
		if plainValue.MatchString(text) {
			values[name] = json.RawMessage(text)
		}
	}
	return json.Marshal(values)
}

// UnmarshalJSON leaves it to the algorithm to say whether a name and its value are right.
func (p *parameters) UnmarshalJSON(content []byte) error {
	var values map[string]json.RawMessage
	if json.Unmarshal(content, &values) != nil {
		return errors.New(`"parameters" must be an object, as in {"expiry": 3}`)
	}
	if len(values) == 0 {
		return nil
	}
	*p = parameters{}
	places := map[string]any{}
	for name, value := range values {
		text := string(value)
		if !plainValue.MatchString(text) && json.Unmarshal(value, &text) != nil {
			return fmt.Errorf("the parameter %.40q must be a whole number, true or false", name)
		}
		(*p)[name] = text
		places[scope.Fold(name)] = new(json.RawMessage)
	}
	return scope.DecodeObject(content, places) // It refuses a name that is given twice.
}
