"""The rules of k-medoids. Which local optimum it reaches depends on the order of its swaps."""

from twinclust.study.answers import fields_of
from twinclust.study.extras import quickest_backend
from twinclust.study.rulebook import Arguments, Convention, Fields, Rulebook
from twinclust.study.rules import agree, close


def is_local_optimum(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    kmedoids, theirs = quickest_backend().kmedoids, arguments | {"medoids": found["medoids"]}
    before, after = (kmedoids(**theirs | {"max_iter": passes}) for passes in (0, 1))
    is_consistent = agree(fields_of(before), found, but=["iterations"])
    is_whole = len(found["medoids"]) == len(expected["medoids"])
    return is_whole and is_consistent and close(before.inertia, after.inertia)


def counts_swaps(arguments: Arguments, expected: Fields, found: Fields) -> bool:
    return 0 < len(set(found["medoids"]) - set(arguments["medoids"])) <= arguments["max_iter"]


KMEDOIDS = Rulebook(
    conventions=[
        Convention("Its `max_iter` counts swaps, and not passes over the rows.", counts_swaps, "max_iter"),
        Convention("It swaps in another order, as PAM does, until no swap helps.", is_local_optimum),
    ]
)
