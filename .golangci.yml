version: "2"
run:
  build-tags: [checked, e2e, clients, chaos]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, intrange, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
    depguard:
      rules:
        engine:
          files: ["**/server/**"]
          deny:
            - {pkg: k8s.io, desc: the engine imports nothing from Kubernetes}
            - {pkg: sigs.k8s.io, desc: the engine imports nothing from Kubernetes}
        # Imports point one way.
        foundations:
          files: ["**/server/arena/**", "**/server/table/**", "**/server/resp/**", "**/server/numeric/**", "**/server/lua/**", "!$test"]
          deny:
            - {pkg: redkite.dev/redkite/server/types, desc: a foundation knows nothing above it}
            - {pkg: redkite.dev/redkite/server/journal, desc: a foundation knows nothing above it}
            - {pkg: redkite.dev/redkite/server/keyspace, desc: a foundation knows nothing above it}
            - {pkg: redkite.dev/redkite/server/command, desc: a foundation knows nothing above it}
            - {pkg: redkite.dev/redkite/server/config, desc: a foundation knows nothing above it}
        types:
          files: ["**/server/types/**", "!$test"]
          deny:
            - {pkg: redkite.dev/redkite/server/resp, desc: a type knows no client and no protocol}
            - {pkg: redkite.dev/redkite/server/journal, desc: a type knows no client and no protocol}
            - {pkg: redkite.dev/redkite/server/keyspace, desc: a type knows no client and no protocol}
            - {pkg: redkite.dev/redkite/server/command, desc: a type knows no client and no protocol}
        data:
          files: ["**/server/journal/**", "**/server/keyspace/**", "!$test"]
          deny:
            - {pkg: redkite.dev/redkite/server/rdb, desc: the keyspace does not know who reads it}
            - {pkg: redkite.dev/redkite/server/aof, desc: the keyspace does not know who reads it}
            - {pkg: redkite.dev/redkite/server/command, desc: the keyspace does not know who reads it}
            - {pkg: redkite.dev/redkite/server/pubsub, desc: the keyspace does not know who reads it}
        files:
          files: ["**/server/rdb/**", "**/server/aof/**", "**/server/vfs/**", "!$test"]
          deny:
            - {pkg: redkite.dev/redkite/server/command, desc: file formats know no commands}
            - {pkg: redkite.dev/redkite/server/persist, desc: file formats know no commands}
            - {pkg: redkite.dev/redkite/server/replication, desc: file formats know no commands}
        topology:
          files: ["**/server/topology/**", "!$test"]
          deny:
            - {pkg: redkite.dev/redkite/server/journal, desc: its logic has no clock or socket or file}
            - {pkg: redkite.dev/redkite/server/keyspace, desc: its logic has no clock or socket or file}
            - {pkg: redkite.dev/redkite/server/socket, desc: its logic has no clock or socket or file}
            - {pkg: redkite.dev/redkite/server/vfs, desc: its logic has no clock or socket or file}
        dispatch:
          files: ["**/server/command/*.go", "!$test"]
          deny:
            - {pkg: redkite.dev/redkite/server/command/, desc: dispatch does not know its users}
            - {pkg: redkite.dev/redkite/server/network, desc: dispatch does not know its users}
            - {pkg: redkite.dev/redkite/server/persist, desc: dispatch does not know its users}
            - {pkg: redkite.dev/redkite/server/replication, desc: dispatch does not know its users}
            - {pkg: redkite.dev/redkite/server/script, desc: dispatch does not know its users}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
