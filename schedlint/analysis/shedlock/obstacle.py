"""The reason for leaving a job as it is."""


class Obstacle(Exception):
    def __init__(self, reason: str, step: str) -> None:
        super().__init__(reason)
        self.reason = reason  # a lower-case clause
        self.step = step  # a sentence on what to do by hand


def before_fixing(action: str) -> str:
    return f"{action}, then run `schedlint fix` again."
