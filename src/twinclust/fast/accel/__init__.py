"""One folder for each family of algorithms: the routes that beat its plain loop, and the `plan` that picks."""
