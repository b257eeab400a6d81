version: "2"
run:
  build-tags: [slow]
  allow-parallel-runners: true
linters:
  default: standard
  enable: [bodyclose, copyloopvar, errorlint, gocritic, lll, misspell, modernize, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  settings:
    lll:
      line-length: 160
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    # Failures are shown to people and models as whole sentences.
    staticcheck:
      checks: [all, -ST1005]
    revive:
      enable-default-rules: true
      rules:
        - name: error-strings
          disabled: true
        - name: exported
          disabled: true
  exclusions:
    presets: [std-error-handling]
    rules:
      # A struct tag cannot be broken.
      - linters: [lll]
        source: 'jsonschema:"'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [apimemcp]
