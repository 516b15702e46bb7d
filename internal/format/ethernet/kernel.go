package ethernet

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/cdg/cdg/internal/files"
)

// This file reads what ip route and ip nexthop print. Their text is put into the records of their JSON.

// kernelRoute is a route, one of its next hops, or a next-hop object.
type kernelRoute struct {
	Type, Dst, Gateway, Dev, Protocol, Table, Prefsrc, Pref string
	From, Tos                                               string
	Via                                                     struct{ Host string }
	Metric                                                  int64
	Nhid, ID                                                int
	Group                                                   []struct{ ID int }
	Flags                                                   []string
	Nexthops                                                []kernelRoute
	Encap, Blackhole                                        json.RawMessage
}

const routeTypes = " unicast local broadcast anycast multicast blackhole unreachable prohibit throw nat "

func (f *dump) kernelJSON() {
	var key []byte
	f.documents("[]", func(i int) int {
		line, end := f.lineAt(i), f.pastValue(i)
		raw := f.text[i:end]
		before, after, _ := strings.Cut(raw, `"dst"`)
		_, after, _ = strings.Cut(after, `"`)
		dst, after, _ := strings.Cut(after, `"`)
		key = append(append(key[:0], before...), after...)
		id, known := f.table.known[string(key)]
		if !known || strings.Contains(dst, `\`) {
			r := decode[kernelRoute](f, line, raw)
			if r.Dst != dst { // the prefix is escaped, or the first "dst" is that of a tunnel
				dst, key = r.Dst, append(key[:0], raw...)
			}
			id = f.table.learn(string(key), f.kernelAction(line, r))
		}
		f.addKernelRoute(line, dst, id)
		return end
	})
}

func (f *dump) addKernelRoute(line int, dst string, action int32) {
	if dst == "default" {
		dst = "0.0.0.0/0"
		if f.table.actions[action].six {
			dst = "::/0"
		}
	}
	f.table.routes = append(f.table.routes, route{f.prefix(line, dst), action, int32(line)})
}

func (f *dump) kernelText() {
	f.table.byLine, f.textDump = true, f.File
	text := f.text
	if !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, " ") {
		f.doubt("the last line of %s has no end, so the file may be cut off", f.File)
	}
	for line := 1; text != "" && !f.Failed(); {
		end, lines := recordEnd(text)
		f.textRoute(line, text[:end])
		text, line = text[end:], line+lines
	}
}

// recordEnd gives the length and the lines of the first route in text, with its next hops.
func recordEnd(text string) (end, lines int) {
	for {
		length := strings.IndexByte(text[end:], '\n')
		if length < 0 {
			return len(text), lines + 1
		}
		end, lines = end+length+1, lines+1
		for ; end < len(text) && text[end] <= ' '; end++ {
			if text[end] == '\n' {
				lines++
			}
		}
		if !strings.HasPrefix(text[end:], "nexthop") {
			return end, lines
		}
	}
}

func firstWord(text string) (word, rest string) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}

func (f *dump) textRoute(line int, record string) {
	dst, rest := firstWord(record)
	if dst == "" || files.IsComment(dst) {
		if _, below, _ := strings.Cut(record, "\n"); strings.Contains(below, "nexthop") {
			f.Fail(line, "the next hops below this line have no prefix; collect the file again")
		}
		return
	}
	kind, key := "", rest
	if dst[0] > '9' && strings.Contains(routeTypes, " "+dst+" ") {
		kind = dst
		dst, rest = firstWord(rest)
		key = kind + rest
	}
	id, known := f.table.known[key]
	if !known {
		if dst != "default" {
			f.prefix(line, dst) // a line that is no route is best told by its first word
		}
		r := f.words(line, rest)
		r.Type = kind
		id = f.table.learn(strings.Clone(key), f.kernelAction(line, r))
	}
	f.addKernelRoute(line, dst, id)
}

// words reads what follows a prefix.
func (f *dump) words(line int, text string) (r kernelRoute) {
	const flags = " dead onlink pervasive offload trap notify linkdown unresolved rt_offload rt_trap " +
		"rt_offload_failed fdb lock \\ "
	const ignored = " scope weight expires error mtu advmss hoplimit realm realms rtt rttvar window cwnd initcwnd " +
		"initrwnd ssthresh reordering rto_min quickack congctl features ttl-propagate fastopen_no_cookie " +
		"type buckets idle_timer unbalanced_timer unbalanced_time "
	words, into := strings.Fields(strings.Clone(text)), &r
	value := func(key string) string {
		if len(words) > 0 && words[0] == "lock" {
			words = words[1:]
		}
		if len(words) == 0 {
			f.Fail(line, "%s has no value, so the line is cut off; collect the file again", key)
			return ""
		}
		word := words[0]
		words = words[1:]
		return word
	}
	for len(words) > 0 && !f.Failed() {
		key := value("")
		fields := map[string]*string{
			"dev": &into.Dev, "proto": &r.Protocol, "table": &r.Table, "src": &r.Prefsrc, "pref": &r.Pref,
			"from": &r.From, "tos": &r.Tos, "dsfield": &r.Tos,
		}
		switch {
		case fields[key] != nil:
			*fields[key] = value(key)
		case key == "nexthop":
			r.Nexthops = append(r.Nexthops, kernelRoute{})
			into = &r.Nexthops[len(r.Nexthops)-1]
		case key == "via":
			if into.Gateway = value(key); strings.HasPrefix(into.Gateway, "inet") {
				into.Gateway, into.Via.Host = "", value(key)
			}
		case key == "metric":
			r.Metric = f.number(line, value(key))
		case key == "nhid":
			r.Nhid = int(f.number(line, value(key)))
		case key == "id":
			r.ID = int(f.number(line, value(key)))
		case key == "group":
			for member := range strings.SplitSeq(value(key), "/") {
				id, _, _ := strings.Cut(member, ",") // its weight follows
				r.Group = append(r.Group, struct{ ID int }{int(f.number(line, id))})
			}
		case key == "blackhole":
			r.Blackhole = json.RawMessage("null")
		case key == "encap":
			into.Encap = json.RawMessage("null")
			for len(words) > 0 && words[0] != "via" && words[0] != "dev" {
				words = words[1:]
			}
		case strings.Contains(flags, " "+key+" "):
			into.Flags = append(into.Flags, key)
		case strings.Contains(ignored, " "+key+" "):
			value(key)
		default:
			f.Fail(line, "%.50q is no word of ip route; save the output of the command alone", key)
		}
	}
	return r
}

func (f *dump) number(line int, word string) int64 {
	n, err := strconv.ParseInt(word, 10, 64)
	if err != nil {
		f.Fail(line, "%.50q is no whole number", word)
	}
	return n
}

// protocolOf translates the kernel's name for the source of a route, or its number.
func protocolOf(name string) string {
	switch name {
	case "186":
		return "bgp"
	case "kernel", "2":
		return "connected"
	case "", "boot", "3", "4", "196":
		return "static"
	}
	return name
}

func (f *dump) kernelAction(line int, r kernelRoute) action {
	a := action{
		at: f.at(line), table: r.Table, metric: r.Metric, source: f.address(line, r.Prefsrc), six: r.Pref != "",
		protocol: protocolOf(r.Protocol),
	}
	if a.table == "main" || a.table == "254" {
		a.table = ""
	}
	if slices.Contains(r.Flags, "rt_offload_failed") {
		a.odd = notOffloaded
	}
	switch r.Type {
	case "", "unicast":
	case "local":
		a.does = owns
	case "blackhole", "unreachable", "prohibit":
		a.does = discards
		return a
	case "broadcast", "anycast", "multicast":
		a.does = nothing
		return a
	default:
		a.odd = "is of type " + r.Type
		return a
	}
	if r.From != "" || r.Tos != "" {
		a.odd = "depends on the source or the traffic class"
	}
	hops := r.Nexthops
	if hops == nil && r.Dev == "" && r.Nhid != 0 {
		a.group = r.Nhid
		return a
	} else if hops == nil {
		hops = []kernelRoute{r}
	}
	for _, h := range hops {
		f.addKernelHop(line, &a, h)
	}
	if a.hops == nil {
		a.does = nothing // the kernel passes over it, to a shorter prefix
	}
	return a
}

func (f *dump) addKernelHop(line int, a *action, h kernelRoute) {
	if h.Dev == "" {
		f.Fail(line, "the route has no next hop, or one with no interface, so it is cut off; collect the file again")
	}
	if h.Encap != nil {
		a.odd = "enters a tunnel"
	}
	a.six = a.six || strings.Contains(h.Gateway, ":")
	if !slices.Contains(h.Flags, "dead") {
		gateway := f.address(line, cmp.Or(h.Gateway, h.Via.Host))
		a.hops = append(a.hops, nextHop{gateway, h.Dev, slices.Contains(h.Flags, "linkdown")})
		a.onLink = a.onLink || slices.Contains(h.Flags, "onlink")
	}
}

// nextHopGroup is an object of ip nexthop: one next hop, or a group of others.
type nextHopGroup struct {
	action
	members []int
}

func (f *dump) groupsJSON() { records(f, f.addGroup) }

func (f *dump) groupsText() {
	for number, line := range files.Lines(f.text) {
		if line = strings.TrimSpace(line); line != "" && !files.IsComment(line) {
			f.addGroup(number, f.words(number, line))
		}
	}
}

func (f *dump) addGroup(line int, r kernelRoute) {
	f.refuseRoute(line, r.Dst)
	var g nextHopGroup
	for _, member := range r.Group {
		g.members = append(g.members, member.ID)
	}
	switch {
	case r.Blackhole != nil:
		g.does = discards
	case g.members == nil && r.Dev != "": // the groups of a bridge have no interface
		f.addKernelHop(line, &g.action, r)
	}
	f.groups[r.ID] = g
}
