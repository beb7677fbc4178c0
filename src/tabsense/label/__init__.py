"""The labelling page: a local server that keeps the user's labels and refits as they come."""
