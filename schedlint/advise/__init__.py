"""The migration plan: `planner` builds one document from the model, and `render` writes it in four formats."""
