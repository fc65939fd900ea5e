"""The steps of `run` and `check`, from choosing a baseline to describing the results."""
