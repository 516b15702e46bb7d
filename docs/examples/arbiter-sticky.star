# Keeps to the two inputs that it served last, for as long as either asks.
# That saves switching, and two busy inputs shut out all others.
def grant(c, state):
    recent = state.get("recent", [])
    regulars = [r for r in c.requests if r.lane in recent]
    winner = (regulars or c.requests)[0]
    if winner.lane not in recent:
        state["recent"] = recent[-1:] + [winner.lane]
    return winner
