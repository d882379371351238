"""One folder for each family: the routes that beat its plain loop, and the `plan` that picks."""
