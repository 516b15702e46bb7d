description: XY and YX are each safe, and the change from one to the other can deadlock.
topology: mesh:4x4
routing: yx
transition-from: xy
expect: {deadlock: unsafe, livelock: safe, delivery: safe}
