- id: schedlint
  name: schedlint
  description: Finds the scheduled jobs that run in every replica.
  entry: schedlint check --quiet
  language: python
  # A new replica count changes the findings in files that did not change, so the whole project is checked, once.
  pass_filenames: false
  files: |
    (?x)
      \.(py|java|kts?|gradle|properties|xml|sql|txt)$
    | \.(ya?ml|json|toml|tpl|template|j2|tf|tfvars|ini|cfg|conf|service|sh|bash|env)$
    | (?i:dockerfile|containerfile|procfile|makefile|entrypoint)
    | (^|/)(\.env[^/]*|\.gitignore|(bin|scripts?|docker)/[^/.]+)$
  # pre-commit hides the output of a hook that passes, and warnings pass.
  verbose: true
  minimum_pre_commit_version: 3.2.0
  stages: [pre-commit, pre-merge-commit, pre-push, manual]

- id: schedlint-fix
  name: schedlint fix
  description: Adds locks to the jobs that need them. A lock changes behaviour, so this runs only on request.
  entry: schedlint fix
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  minimum_pre_commit_version: 3.2.0
  stages: [manual]
