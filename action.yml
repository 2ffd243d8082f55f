name: schedlint
description: Finds the scheduled jobs that run in every replica, and annotates the pull request.
branding:
  icon: clock
  color: orange

inputs:
  path:
    description: The folder or file to report on.
    default: .
  args:
    description: More options for `schedlint check`, separated by spaces.
    default: ""
  sarif-file:
    description: Also write a SARIF report to this file.
    default: ""
  python-version:
    description: The Python that runs schedlint. It need not be the project's.
    default: "3.13"

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # Inputs reach the scripts as variables, so the shell never reads them as code.
    - name: Install schedlint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -m venv --without-pip "$RUNNER_TEMP/schedlint"
        "$PYTHON" -m pip --python "$RUNNER_TEMP/schedlint" install --quiet "$GITHUB_ACTION_PATH"

    - name: Run schedlint
      shell: bash
      env:
        CHECKED: ${{ inputs.path }}
        ARGS: ${{ inputs.args }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        set -f # patterns in ARGS are for schedlint, not for the shell
        folder=bin
        if [ "$RUNNER_OS" = Windows ]; then folder=Scripts; fi
        schedlint="$RUNNER_TEMP/schedlint/$folder/schedlint"
        if [ -n "$SARIF_FILE" ]; then
          "$schedlint" check "$CHECKED" $ARGS --format sarif --exit-zero --output-file "$SARIF_FILE"
        fi
        "$schedlint" check "$CHECKED" --format github $ARGS
