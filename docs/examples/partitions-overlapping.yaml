# The machine runs as a whole, in rows or in columns. XY and YX never meet,
# because jobs whose boxes overlap never run together.
topology: mesh:4x4
partitions:
  - {name: all, at: "(0,0)", size: 4x4, routing: odd-even}
  - {name: south, at: "(0,0)", size: 4x2, routing: xy}
  - {name: north, at: "(0,2)", size: 4x2, routing: xy}
  - {name: west, at: "(0,0)", size: 2x4, routing: yx}
  - {name: east, at: "(2,0)", size: 2x4, routing: yx}
expect: safe
