package words

import (
	"fmt"
	"strings"

	"github.com/dustin/go-humanize/english"
)

func role(servers, id int) string {
	switch {
	case servers == 0:
		return "node"
	case id < servers:
		return "server"
	}
	return "client"
}

// Name gives "node 1" or, where the first nodes are servers, "server 0" or "client 3".
func Name(servers, id int) string { return fmt.Sprint(role(servers, id), " ", id) }

// Names gives "nodes 1 and 2", or "server 0 and clients 3 and 4".
func Names(servers int, ids []int) string {
	var roles []string
	members := map[string][]int{}
	for _, id := range ids {
		r := role(servers, id)
		members[r] = append(members[r], id)
		if len(members[r]) == 1 {
			roles = append(roles, r)
		}
	}
	for i, r := range roles {
		roles[i] = english.PluralWord(len(members[r]), r, "") + " " + List(members[r])
	}
	return strings.Join(roles, " and ")
}
