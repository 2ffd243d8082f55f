"""What schedlint knows about schedulers, guards and effects, as YAML."""
