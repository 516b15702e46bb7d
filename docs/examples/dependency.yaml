# A device at (1,1) takes packets from the south only while it can send west, and
# one at (0,0) takes them from the north only while it can send east.
topology: mesh:2x2
routing: xy
dependencies:
  - {holds: "(1,0)->(1,1)", waits: "(1,1)->(0,1)"}
  - {holds: "(0,1)->(0,0)", waits: "(0,0)->(1,0)"}
expect: {deadlock: unsafe}
