name: Deploy

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions: {}

jobs:
  stacks:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      actions: read
      contents: read
    outputs:
      deploy: ${{ steps.list.outputs.deploy }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - id: list
        run: .venv/bin/python -m kubeflow_eks.github stacks deploy
        env:
          GITHUB_TOKEN: ${{ github.token }}

  up:
    name: up ${{ matrix.stack }}
    needs: stacks
    if: needs.stacks.outputs.deploy != '[]' && github.ref == 'refs/heads/main'
    strategy:
      # One after another, and none after a failure.
      max-parallel: 1
      fail-fast: true
      matrix:
        include: ${{ fromJSON(needs.stacks.outputs.deploy) }}
    runs-on: ${{ matrix.runner }}
    environment: ${{ matrix.environment }}
    # A cancelled run would leave the stack locked.
    concurrency:
      group: deploy-${{ matrix.stack }}
      cancel-in-progress: false
    timeout-minutes: 230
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
          seconds: "14400"
      - run: .venv/bin/kubeflow-eks check --stack "$STACK"
      - run: .venv/bin/python -m kubeflow_eks.github state "$STACK"
      - run: pulumi up --stack "$STACK" --policy-pack policy --diff --yes --non-interactive
