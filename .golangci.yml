version: "2"
run:
  build-tags: [checked, e2e, clients]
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
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
