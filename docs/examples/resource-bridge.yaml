# One bridge carries two links. A packet holds it while it waits for a channel,
# whose holder waits for the bridge. XY routing alone is safe.
topology: mesh:3x2
routing: xy
resources:
  - name: bridge
    links: ["(0,0)->(1,0)", "(2,0)->(2,1)"]
expect: {deadlock: unsafe}
