# Every shortest path, as a script. It deadlocks on a ring.
topology: ring:4
routing: minimal.star
expect: unsafe
