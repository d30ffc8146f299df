"""From a user's samples to a checked record and its compact summary."""
