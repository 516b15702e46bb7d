# Each router keeps all its packets in one pool of two buffers. Two full pools
# wait for each other, even on a line.
topology: mesh:2
routing: xy
switching: store-and-forward
resources:
  - {name: left, routers: [0], capacity: 2}
  - {name: right, routers: [1], capacity: 2}
expect: {deadlock: unsafe}
