"""`twinclust compare`: the twins, their rungs and learners' functions, timed on the same inputs."""
