# Up*/down* on any connected network of two-way links: the shortest paths that
# never go up after down. The state is 1 once the packet has gone down.

def distances(firsts, next_to):
    found = {first: 0 for first in firsts}
    level = firsts
    while level:
        reached = []
        for a in level:
            for b in next_to(a):
                if b not in found:
                    found[b] = found[a] + 1
                    reached.append(b)
        level = reached
    return found

depth = distances([net.nodes[0]], lambda at: at.neighbours)

# moves and sources link the pairs of router and state, forwards and backwards.
moves = {(at, state): [] for at in net.nodes for state in (0, 1)}
sources = {place: [] for place in moves}
for at, state in moves:
    for to in at.neighbours:
        down = int((depth[to], to) > (depth[at], at))
        if down >= state:
            moves[at, state].append((to, down))
            sources[to, down].append((at, state))

left = {dest: distances([(dest, 0), (dest, 1)], sources.get) for dest in net.nodes}

def route(p):
    if p.arrived:
        return DELIVER
    hops, here = left[p.dest], (p.at, p.state)
    return [hop(to, state = down) for to, down in moves[here] if hops.get((to, down)) == hops[here] - 1]
