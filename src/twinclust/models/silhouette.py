from twinclust.scores.silhouette import *  # noqa: F403
