"""The questions that a model can be asked. Each has its targets, modules and scores."""
