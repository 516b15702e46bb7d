package booksim

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// This file finds the settings that void a guarantee against starvation.

// unfair names a setting under which the allocators can pass a packet over without end, or is empty.
func (c *Config) unfair() string {
	largest := func(key string) bool { return strings.HasPrefix(c.Get(key).Text, "max_size") }
	var key string
	switch {
	case !slices.Contains([]string{"none", "age", "network_age"}, c.Get("priority").Text):
		key = "priority"
	case !c.is("vc_prioritize_empty", "0"):
		key = "vc_prioritize_empty"
	case largest("vc_allocator"):
		key = "vc_allocator"
	case largest("sw_allocator"):
		key = "sw_allocator"
	default:
		return ""
	}
	return fmt.Sprintf("%s has %s, under which no packet is sure to be served", c.File, c.setting(key))
}

// mixesSizes reports whether the packets of some classes, or requests and replies, may differ in size.
func (c *Config) mixesSizes() bool {
	sizes := entries(c.Get("packet_size").Text)
	uses := entries(c.Get("use_read_write").Text)
	if !slices.Contains(uses, "0") {
		sizes = nil
	}
	if slices.ContainsFunc(uses, func(use string) bool { return use != "0" }) {
		for _, kind := range []string{"read_request", "write_request", "read_reply", "write_reply"} {
			sizes = append(sizes, entries(cmp.Or(c.Get(kind+"_size").Text, "1"))...)
		}
	}
	return len(slices.Compact(sizes)) > 1
}
