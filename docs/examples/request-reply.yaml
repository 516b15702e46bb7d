# XY routing cannot deadlock by itself. Here a reply shares its one VC with
# the requests, and an endpoint takes no request while it cannot send the reply.
topology: mesh:3x3
routing: xy
classes:
  - {name: request, causes: reply}
  - {name: reply, to: sender}
expect: {deadlock: unsafe}
