on: [push, pull_request]
jobs:
  checks:
    # This runner has interlock installed.
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - run: sh src/price_test.sh
      - run: interlock lint
      - run: interlock docs verify
      - run: interlock contracts lint && interlock gates audit
