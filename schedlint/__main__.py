"""`python -m schedlint`."""

from schedlint.cli import program

program()
