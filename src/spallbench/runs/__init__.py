"""One job, from settings to run folder."""
