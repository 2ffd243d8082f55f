"""One module for each section of the plan, in the order that `planner` gives."""
