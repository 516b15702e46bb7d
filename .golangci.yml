version: "2"
linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoglobals
    - gochecknoinits
    - misspell
    - nolintlint
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    misspell:
      ignore-rules: [neighbour, colour]
    depguard:
      rules:
        independent:
          # The checker and the simulator confirm the engine, so they may not use it.
          files: ["**/analyze/verify/**", "**/livelock/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/cdg/cdg/cdg, desc: must stay independent of the engine}
            - {pkg: github.com/cdg/cdg/analyze$, desc: must stay independent of the engine}
            - {pkg: github.com/cdg/cdg/internal/reach, desc: must stay independent of the engine}
            - {pkg: github.com/cdg/cdg/internal/deadlock, desc: must stay independent of the engine}
            - {pkg: github.com/cdg/cdg/internal/digraph, desc: must stay independent of the engine}
            - {pkg: github.com/cdg/cdg/internal/addrset, desc: must stay independent of the engine}
  exclusions:
    rules:
      - {path: _test\.go, linters: [gochecknoglobals, unparam]}
formatters:
  enable: [gofmt]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
