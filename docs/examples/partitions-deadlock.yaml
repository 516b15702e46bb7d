# Each job is safe alone. The routes of the left job make a detour through the
# right box, and add the two turns that XY routing leaves out there.
topology: mesh:4x2
partitions:
  - {name: left, at: "(0,0)", size: 2x2, routing: partitions-detour.paths}
  - {name: right, at: "(2,0)", size: 2x2, routing: xy}
expect: {deadlock: unsafe, boxes: unsafe}
