"""Plans the jobs of a run, and executes them into the journal."""
