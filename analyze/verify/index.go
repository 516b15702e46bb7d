package verify

import "github.com/cdg/cdg/routing"

// placeKey tells apart the places in one channel.
type placeKey struct {
	state  int32
	source routing.Endpoint
	header int32
}

// index finds the places of a graph. It goes by channel first, as one large map would miss the cache at every step.
type index struct {
	channels []placesIn
	filled   []routing.Channel
}

// placesIn is the places in one channel. Most have just one, which needs no map.
type placesIn struct {
	first    *place
	firstKey placeKey
	others   map[placeKey]*place
}

func (x *index) find(c routing.Channel, key placeKey) *place {
	in := &x.channels[c]
	if in.firstKey == key {
		return in.first
	}
	return in.others[key]
}

func (x *index) add(c routing.Channel, key placeKey, p *place) {
	switch in := &x.channels[c]; {
	case in.first == nil:
		in.first, in.firstKey = p, key
		x.filled = append(x.filled, c)
	case in.others == nil:
		in.others = map[placeKey]*place{key: p}
	default:
		in.others[key] = p
	}
}

func (x *index) reset() {
	for _, c := range x.filled {
		x.channels[c].first = nil
		clear(x.channels[c].others)
	}
	x.filled = x.filled[:0]
}
