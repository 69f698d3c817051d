name: People

on:
  schedule:
    - cron: "41 * * * *"
  workflow_dispatch:

permissions: {}

jobs:
  stacks:
    if: vars.APPLY_PEOPLE == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
    outputs:
      people: ${{ steps.list.outputs.people }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - id: list
        run: .venv/bin/python -m kubeflow_eks.github stacks people
        env:
          GITHUB_TOKEN: ${{ github.token }}

  people:
    name: people ${{ matrix.stack }}
    needs: stacks
    if: needs.stacks.outputs.people != '[]' && github.ref == 'refs/heads/main'
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.stacks.outputs.people) }}
    runs-on: ${{ matrix.runner }}
    environment: ${{ matrix.environment }}
    # Not the Deploy workflow's group, where this job would cancel a deploy that is waiting. Pulumi's lock parts them.
    concurrency:
      group: people-${{ matrix.stack }}
      cancel-in-progress: false
    timeout-minutes: 45
    permissions:
      contents: read
      id-token: write
    env:
      STACK: ${{ matrix.stack }}
      PULUMI_BACKEND_URL: ${{ matrix.backend }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        with:
          role: ${{ matrix.role }}
          region: ${{ matrix.region }}
      - run: .venv/bin/python -m kubeflow_eks.github people "$STACK"
