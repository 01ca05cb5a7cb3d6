name: Upload to tracedock
description: Sends profiling captures to a tracedock server, and fails the job if they cannot be trusted.
inputs:
  files:
    description: Files, folders or archives, one a line. Patterns such as out/**/*.db are expanded.
    required: true
  server:
    description: The server's address.
    required: true
  token:
    description: A token that may upload. A pull request from a fork gets no secrets, so its files are checked on the runner.
    required: true
  project:
    description: By default, the token's.
    required: false
  labels:
    description: KEY=VALUE, one a line. Branch, commit and job are added by themselves.
    required: false
  rules:
    description: Packs to run in place of the project's, one a line.
    required: false
  split:
    description: Whether each trace in an archive or folder becomes a capture of its own.
    default: "false"
  compare-with:
    description: A label such as branch=main. The job then also fails on a regression against the latest captures that have it.
    required: false
  junit:
    description: A file to write JUnit XML to.
    required: false
runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/upload.sh"'
      # As variables, so that no input is ever read as a command.
      env:
        TRACEDOCK_SERVER: ${{ inputs.server }}
        TRACEDOCK_TOKEN: ${{ inputs.token }}
        TRACEDOCK_PROJECT: ${{ inputs.project }}
        FILES: ${{ inputs.files }}
        LABELS: ${{ inputs.labels }}
        RULES: ${{ inputs.rules }}
        SPLIT: ${{ inputs.split }}
        COMPARE_WITH: ${{ inputs.compare-with }}
        JUNIT: ${{ inputs.junit }}
        IS_FORK: ${{ github.event.pull_request && github.event.pull_request.head.repo.full_name != github.repository }}
