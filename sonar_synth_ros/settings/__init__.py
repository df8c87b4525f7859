"""Options, presets and recipes: one way to declare, read and check settings."""
