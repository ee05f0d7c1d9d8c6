package scope

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/turnstile-mc/turnstile/internal/base/words"
	"github.com/turnstile-mc/turnstile/internal/core/topology"
)

// The words that FaultsAt takes in place of a list of nodes.
const (
	atClients = "clients"
	atServers = "servers"
)

// normalPlaces gives FaultsAt its usual spelling: a word, nodes in rising order, or nothing for all nodes.
func normalPlaces(text string) (string, error) {
	text = Fold(text)
	switch text {
	case "", "all":
		return "", nil
	case atClients, atServers:
		return text, nil
	}
	var nodes []int
	for _, item := range strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ';' || unicode.IsSpace(r) }) {
		node, err := words.Number(item, 0, topology.MaxNodes-1)
		if err != nil {
			nodes = nil
			break
		}
		nodes = append(nodes, node)
	}
	if nodes == nil {
		return "", fmt.Errorf("faults-at is %.40q, which names no node: use clients, servers, or a list of nodes such as 0,2", text)
	}
	slices.Sort(nodes)
	return commaList(slices.Compact(nodes)), nil
}

func commaList(numbers []int) string {
	return strings.ReplaceAll(strings.Trim(fmt.Sprint(numbers), "[]"), " ", ",")
}

// Fallible says of each node whether FaultsAt lets it have the faults that are [Description.Placed]. The scope's defaults
// must be filled in. The error says that FaultsAt names a node that is not there, or none at all.
func (s Scope) Fallible(servers int) ([]bool, error) {
	fallible := make([]bool, s.Nodes)
	for node := range fallible {
		fallible[node] = s.FaultsAt == "" || s.FaultsAt == atServers && node < servers || s.FaultsAt == atClients && node >= servers
	}
	for item := range strings.SplitSeq(s.FaultsAt, ",") {
		node, err := strconv.Atoi(item)
		if err != nil {
			continue // It is one of the words.
		}
		if node >= s.Nodes {
			return nil, fmt.Errorf("faults-at names node %d: use nodes from 0 to %d, or add more", node, s.Nodes-1)
		}
		fallible[node] = true
	}
	if !slices.Contains(fallible, true) {
		return nil, errors.New("faults-at names no node, as the algorithm has no servers: use a list of nodes such as 0,2, or leave it out")
	}
	return fallible, nil
}
