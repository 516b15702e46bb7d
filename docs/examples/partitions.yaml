# Sixteen nodes in four boxes of four. XY and YX would deadlock on shared
# links, but each job keeps to its own box.
topology: mesh:4x4
routing: xy
partitions:
  - {name: a, at: "(0,0)", size: 2x2}
  - {name: b, at: "(2,0)", size: 2x2, routing: yx}
  - {name: c, at: "(0,2)", size: 2x2, routing: west-first}
  - {name: d, at: "(2,2)", size: 2x2, traffic: transpose}
expect: safe
