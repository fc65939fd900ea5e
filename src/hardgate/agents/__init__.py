"""What an agent did and made: its trace, the files it opened, and its artifact."""
