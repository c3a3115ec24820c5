"""What each job is told. The planner makes a spec, a manifest stores it, and a stage takes it."""
