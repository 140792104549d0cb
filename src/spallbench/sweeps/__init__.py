"""Many jobs: planning, checking and launching a grid, and tuning."""
