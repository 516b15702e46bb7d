# Reads, writes and their replies on one network. cdg fix finds that two are enough.
topology: mesh:3x3
routing: xy
classes:
  - {name: read, causes: reply}
  - {name: write, causes: reply}
  - {name: reply, to: sender}
expect: {deadlock: unsafe}
