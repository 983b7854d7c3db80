"""What reaches Python's logger."""

import logging
import threading
import time

import gpuframe as gf


def test_a_route_is_logged_from_any_thread(caplog):
    caplog.set_level(logging.INFO, "gpuframe")
    feeds = []
    thread = threading.Thread(target=lambda: feeds.append(gf.Feed("cpu")))
    thread.start()
    thread.join()
    deadline = time.monotonic() + 10
    while not caplog.records and time.monotonic() < deadline:
        time.sleep(0.01)
    route = feeds[0].source.route
    assert caplog.record_tuples == [("gpuframe", logging.INFO, f"a source goes from {route}")]
