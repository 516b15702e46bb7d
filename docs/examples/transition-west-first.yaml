description: West-first allows every XY route, so routers can switch to it in any order.
topology: mesh:4x4
routing: west-first
transition-from: xy
expect: safe
