"""From the user's options to a problem, and from its solution back."""
