package tables

// AdoptLocal returns the number that these tables have for a node's state in others. It reports false if the state is
// a model error here, as it may be where gaps are capped.
func (t *Tables) AdoptLocal(from *Tables, node int, id LocalID) (LocalID, bool) {
	if from == t || id == Crashed {
		return id, true
	}
	adopted := t.localID(from.stateOf(node, id))
	extra := t.Local(node, adopted).Extra
	return adopted, extra == nil || extra.failure == nil
}

// AdoptContents returns the number that these tables have for the contents of a link in others.
func (t *Tables) AdoptContents(from *Tables, id ContentsID) ContentsID {
	if from == t {
		return id
	}
	var messages []MessageID
	for _, m := range from.Contents(id).Messages {
		messages = append(messages, t.addMessage(message{from.Message(m), from.Age(m)}))
	}
	return t.addContents(messages)
}
