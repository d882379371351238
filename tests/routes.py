"""Every way through the fast twins, and the check that each returns the reference's bits."""

import os
from itertools import product
from math import copysign

from twinclust import fast, reference
from twinclust.contract.results import plain

# A small grain cuts even a few dozen rows into shards for every thread.
THREADS = [{"threads": 1}, {"threads": 2, "grain": 1}, {"threads": 7, "grain": 1}]

ROUTES = [
    {},
    {"simd": False},
    *({"pruning": False, "screen": screen, "shortcuts": False} for screen in ("off", "float32", "int8")),
    *(
        {"target": target, "screen": screen, "shortcuts": False, **threads}
        for target, screen, threads in product(fast.TARGETS, ("off", "float32", "int8"), THREADS)
    ),
]
if only := os.environ.get("TWINCLUST_TEST_TARGET"):  # for slow, emulated machines
    ROUTES = [route for route in ROUTES if route.get("target") == only and route["threads"] == 2]
    assert ROUTES, f"this machine has no target called {only}"
EXACT_ROUTES = [route for route in ROUTES if route.get("screen", "off") == "off"]


def outcome(call, twin):
    """What `call(twin)` returns, as lists, or the message with which it refuses."""
    try:
        return plain(call(twin))
    except ValueError as error:
        return f"ValueError: {error}"


def is_refusal(found):
    return isinstance(found, str) and found.startswith("ValueError: ")


def signs_of_zeros(value):
    """`==` takes −0.0 for 0.0, so their signs are compared apart."""
    if isinstance(value, list):
        return [signs_of_zeros(item) for item in value]
    return isinstance(value, float) and value == 0 and copysign(1, value) < 0


def assert_routes_give(expected, call, routes, may_refuse=False):
    assert may_refuse or not is_refusal(expected), expected
    signs = signs_of_zeros(expected)
    for route in routes:
        with fast.settings(**route):
            found = outcome(call, fast)
        assert found == expected, route
        assert signs_of_zeros(found) == signs, route
    return expected


def assert_same_bits(call, routes=ROUTES, truth=reference, may_refuse=False):
    """`call(twin)` is the same for the reference and for the fast twin on every route. Returns it.

    Two equal refusals count as agreement only with `may_refuse`, for input that may break a rule.
    """
    return assert_routes_give(outcome(call, truth), call, routes, may_refuse)


def assert_routes_agree(call, routes=ROUTES, may_refuse=False):
    """For inputs too large for the reference: every route equals the plain Cython loops."""
    with fast.settings(simd=False):
        expected = outcome(call, fast)
    return assert_routes_give(expected, call, routes, may_refuse)  # outside that block, or all would be plain


def routes_taken(call, **settings):
    """The names of the routes that `call(fast)` takes under these settings."""
    tally = fast.Tally()
    with fast.settings(tally=tally, **settings):
        call(fast)
    return tally.routes
