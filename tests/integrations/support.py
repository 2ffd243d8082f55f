import os
import subprocess

# Run from a git hook, the tests would otherwise act on the repository around them.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("GIT_", "PYTHONPATH"))}
ENVIRONMENT["PIP_COMPILE"] = "false"  # most of the time that an installation takes


def run(*command, cwd, expect=0, **env):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env=ENVIRONMENT | {name: str(value) for name, value in env.items()},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == expect, done.stdout
    return done.stdout


def commit_all(folder):
    run("git", "init", "--quiet", cwd=folder)
    run("git", "add", ".", cwd=folder)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    run("git", *author, "commit", "--quiet", "--no-verify", "--message=Change", cwd=folder)
    return folder
