package repair

import (
	"github.com/cdg/cdg/analyze/repair/internal/fix"
	"github.com/cdg/cdg/routing"
)

// standing is how readily a fix can be taken up. It ranks fixes before their costs do.
type standing int

const (
	byOwnKey     standing = iota - 2 // the tool's file states it, and keeps its routing
	byOwnRouting                     // the tool's file states it, with another routing
	ordinary
	demanding // it needs a flow control or a key that the design does not state
	doubtful  // it cuts short a listed route, or may leave starvation
)

// standingOf also says why a fix that is safe may still not do.
func standingOf(by Kind, p fix.Problem, proposal fix.Proposal) (s standing, caution string) {
	if tool := toolOf(p); tool != "" {
		caution = "No key of " + tool + " gives this fix"
	}
	switch {
	case proposal.Set != nil && proposal.Reroutes:
		return byOwnRouting, ""
	case proposal.Set != nil:
		return byOwnKey, ""
	case proposal.Shortcut != "":
		return doubtful, proposal.Shortcut
	case by == Settings, proposal.Needs != routing.FlowControl{}:
		return demanding, caution
	}
	return ordinary, caution
}
