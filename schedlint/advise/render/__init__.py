"""One module for each format of the plan, each with a `render(plan)` that returns the whole text."""
