package deadlock

import "github.com/cdg/cdg/routing"

// Under names the setting in which the flow control of a verdict differs from the design's own, such as "wait one".
func Under(flow, own routing.FlowControl) string {
	if flow.Wait != own.Wait {
		return "wait " + flow.Wait.String()
	}
	return "reuse " + flow.Reuse.String()
}
