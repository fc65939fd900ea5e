"""A function of the code under test, called in the user's own interpreter."""
