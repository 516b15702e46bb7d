# A dateline on a ring that drops back to VC 0 on the last hop. That is a flaw:
# it is safe on rings of 3 to 5 routers, and deadlocks on larger ones.
vcs = 2
size = net.sides[0]

def route(p):
    ahead = (p.dest.x - p.x) % size
    if ahead == 0:
        return DELIVER
    way, edge, left = (E, size - 1, ahead) if ahead <= size // 2 else (W, 0, size - ahead)
    crossed = p.in_vc == 1 or p.x == edge
    return hop(way, vc = 1 if crossed and left > 1 else 0)
