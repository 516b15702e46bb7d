# XY routing on a mesh of two dimensions.
def route(p):
    dx, dy = p.dest.x - p.x, p.dest.y - p.y
    if dx != 0: return E if dx > 0 else W
    if dy != 0: return N if dy > 0 else S
    return DELIVER
