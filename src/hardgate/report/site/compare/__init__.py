"""The page that sets runs side by side, and the data that it loads."""
