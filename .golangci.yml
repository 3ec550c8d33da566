version: "2"
run:
  build-tags: [e2e]
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, nolintlint, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
