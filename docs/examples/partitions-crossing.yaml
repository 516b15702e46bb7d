# Both jobs keep the routing of the whole torus. From one end of the wide box
# to the other, the short way round leads through the narrow box.
topology: torus:8x4
routing: dateline
partitions:
  - {name: wide, at: "(0,0)", size: 6x4, sees: machine}
  - {name: narrow, at: "(6,0)", size: 2x4, sees: machine}
expect: {deadlock: safe, boxes: unsafe}
