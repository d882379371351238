"""Every way through the fast twins, and the check that each returns the reference's bits."""

import os
from itertools import product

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


def assert_routes_give(expected, call, routes):
    for route in routes:
        with fast.settings(**route):
            assert outcome(call, fast) == expected, route
    return expected


def assert_same_bits(call, routes=ROUTES, truth=reference):
    """`call(twin)` is the same for the reference and for the fast twin on every route. Returns it."""
    return assert_routes_give(outcome(call, truth), call, routes)


def assert_routes_agree(call, routes=ROUTES):
    """For inputs too large for the reference: every route equals the plain Cython loops."""
    with fast.settings(simd=False):
        expected = outcome(call, fast)
    return assert_routes_give(expected, call, routes)  # outside that block, or every route would be plain
