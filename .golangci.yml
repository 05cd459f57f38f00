version: "2"
run:
  build-tags: [checked, e2e, clients, chaos]
linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, intrange, misspell, nolintlint, unconvert, usestdlibvars, wastedassign]
  settings:
    nolintlint: {require-explanation: true, require-specific: true}
    # Imports point one way. docs/architecture.md has the layers.
    depguard:
      rules:
        server:
          list-mode: lax
          files: ["${base-path}/server/**", "!$test"]
          allow: [redkite.dev/redkite/server/, redkite.dev/redkite/client$, redkite.dev/redkite/version]
          deny: [{pkg: redkite.dev/redkite, desc: the server knows neither the operator nor the tools}]
        no-kubernetes:
          files: ["${base-path}/{server,client,load}/**"]
          deny: [{pkg: k8s.io}, {pkg: sigs.k8s.io}]

        # The server's layers, from the top. Each rule keeps a layer from all but itself and those above it, so a
        # package that no rule names is at the bottom.
        front:
          files: [&server "${base-path}/server/*/**", "!$test",
            &front "!${base-path}/server/{access,sentinel,command/*,cluster/formation}/**"]
          deny:
            - pkg: redkite.dev/redkite/server/access
            - pkg: redkite.dev/redkite/server/sentinel
            - pkg: redkite.dev/redkite/server/command/
            - pkg: redkite.dev/redkite/server/cluster/formation
        group:
          files: [*server, "!$test", *front,
            &group "!${base-path}/server/{group,managed,voter,migration,backup,bootstrap}/**"]
          deny:
            - pkg: redkite.dev/redkite/server/group
            - pkg: redkite.dev/redkite/server/managed
            - pkg: redkite.dev/redkite/server/voter
            - pkg: redkite.dev/redkite/server/migration
            - pkg: redkite.dev/redkite/server/backup
            - pkg: redkite.dev/redkite/server/bootstrap
        services:
          files: [*server, "!$test", *front, *group,
            &services "!${base-path}/server/{network,persist,replication,tracking,report,metrics,bus,cluster}/**"]
          deny:
            - pkg: redkite.dev/redkite/server/network
            - pkg: redkite.dev/redkite/server/persist
            - pkg: redkite.dev/redkite/server/replication
            - pkg: redkite.dev/redkite/server/tracking
            - pkg: redkite.dev/redkite/server/report
            - pkg: redkite.dev/redkite/server/metrics
            - pkg: redkite.dev/redkite/server/bus
            - pkg: redkite.dev/redkite/server/cluster
        dispatch:
          files: [*server, "!$test", *front, *group, *services,
            &dispatch "!${base-path}/server/command/**"]
          deny:
            - pkg: redkite.dev/redkite/server/command
        formats:
          files: [*server, "!$test", *front, *group, *services, *dispatch,
            &formats "!${base-path}/server/{rdb,aof,script}/**"]
          deny:
            - pkg: redkite.dev/redkite/server/rdb
            - pkg: redkite.dev/redkite/server/aof
            - pkg: redkite.dev/redkite/server/script
        data:
          files: [*server, "!$test", *front, *group, *services, *dispatch, *formats,
            &data "!${base-path}/server/{keyspace,journal,info,pubsub}/**"]
          deny:
            - pkg: redkite.dev/redkite/server/keyspace
            - pkg: redkite.dev/redkite/server/journal
            - pkg: redkite.dev/redkite/server/info
            - pkg: redkite.dev/redkite/server/pubsub
        types:
          files: [*server, "!$test", *front, *group, *services, *dispatch, *formats, *data,
            &types "!${base-path}/server/types/**"]
          deny:
            - pkg: redkite.dev/redkite/server/types
        settings:
          files: [*server, "!$test", *front, *group, *services, *dispatch, *formats, *data, *types,
            &settings "!${base-path}/server/{config,acl,auth,certs,dial,stats,bucket,listen,process}/**"]
          deny:
            - pkg: redkite.dev/redkite/server/config
            - pkg: redkite.dev/redkite/server/acl
            - pkg: redkite.dev/redkite/server/auth
            - pkg: redkite.dev/redkite/server/certs
            - pkg: redkite.dev/redkite/server/dial
            - pkg: redkite.dev/redkite/server/stats
            - pkg: redkite.dev/redkite/server/bucket
            - pkg: redkite.dev/redkite/server/listen
            - pkg: redkite.dev/redkite/server/process

        # These know less than their layer would allow.
        no-protocol:
          files: ["${base-path}/server/types/**", "!$test"]
          deny: [{pkg: redkite.dev/redkite/server/resp, desc: a type knows no client and no protocol}]
        self-contained:
          list-mode: lax
          files: ["${base-path}/server/{admin,topology,lua}/**", "${base-path}/api/**", "!$test"]
          allow: [redkite.dev/redkite/server/lua]
          deny: [{pkg: redkite.dev/redkite, desc: the contracts and the pure logic stand alone}]
        client:
          list-mode: lax
          files: ["${base-path}/{client,load}/**", "!$test"]
          allow: [redkite.dev/redkite/client, redkite.dev/redkite/server/words]
          deny: [{pkg: redkite.dev/redkite, desc: the client shares no wire code with the server}]

        # The operator and the plugin, likewise.
        outside:
          list-mode: lax
          files: ["${base-path}/{controllers,plugin}/**", "!$test"]
          allow:
            - redkite.dev/redkite/server/acl
            - redkite.dev/redkite/server/admin
            - redkite.dev/redkite/server/config
            - redkite.dev/redkite/server/topology
          deny:
            - {pkg: redkite.dev/redkite/server, desc: only a server's contract and settings are known outside it}
            - pkg: redkite.dev/redkite/test
        plugin:
          files: ["${base-path}/controllers/**"]
          deny: [{pkg: redkite.dev/redkite/plugin}]
        reconcilers:
          files: [&operator "${base-path}/{controllers,plugin}/**", "!$test",
            &reconcilers "!${base-path}/controllers/{rediscluster,redisbackup,access}/**"]
          deny:
            - pkg: redkite.dev/redkite/controllers/rediscluster
            - pkg: redkite.dev/redkite/controllers/redisbackup
            - pkg: redkite.dev/redkite/controllers/access
        actors:
          files: [*operator, "!$test", *reconcilers, &actors "!${base-path}/controllers/{transfer,relabel}/**"]
          deny:
            - pkg: redkite.dev/redkite/controllers/transfer
            - pkg: redkite.dev/redkite/controllers/relabel
        planner:
          files: [*operator, "!$test", *reconcilers, *actors]
          deny: [{pkg: redkite.dev/redkite/controllers/plan}]
        picture:
          files: ["${base-path}/plugin/picture/**", "!$test"]
          deny: [{pkg: redkite.dev/redkite/plugin, desc: a picture is drawn from what it is given}]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
