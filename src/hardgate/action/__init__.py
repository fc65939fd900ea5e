"""The steps of action.yml, one module each."""
