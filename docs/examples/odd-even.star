# Odd-even on a mesh: no turn from east in an even column, or to west in an odd one.
def route(p):
    if p.dest == p.at:
        return DELIVER
    dx, dy = p.dest.x - p.x, p.dest.y - p.y
    odd = p.x % 2 == 1
    hops = []
    if dx < 0:
        hops.append(W)
    if dx > 0 and (dy == 0 or not odd or dx > 1):
        hops.append(E)
    if dy != 0 and (odd or p.in_dir != E) and (dx >= 0 or not odd):
        hops.append(N if dy > 0 else S)
    return hops
