"""Freezes a lock's peer about when an unlock reaches it, and thaws it after the deadline. Prints
how often it then obeyed."""

import random
import time

import pytest
from lock_driver import Locks
from peers import OSDP_PANELS, Broker, Panel, wait_for

TRIES, DEADLINE = 40, 0.4


@pytest.mark.parametrize("kind", ["broker", *OSDP_PANELS])
def test_a_freeze_that_is_aimed_at_an_unlock(tmp_path, kind):
    is_broker = kind == "broker"
    with (
        Broker(tmp_path) if is_broker else Panel(tmp_path, kind) as peer,
        Locks({"mqtt-url": peer.url} if is_broker else peer.settings) as locks,
    ):

        def unlock_times():
            if is_broker:
                return [message.time for message in peer.messages("/unlock")]
            return [row["time"] for row in peer.reports("card")]

        # About twice as long as an unlock takes to arrive.
        window, moments, in_time, late = 0.0006 if is_broker else 0.15, random.Random(1), 0, 0
        for _ in range(TRIES):
            count = len(unlock_times())
            wait_for(lambda: locks.unlock(cards=["1"]) is None)  # It works again.
            wait_for(lambda: len(unlock_times()) > count)  # noqa: B023
            time.sleep(moments.uniform(0.05, 0.1))
            before = len(unlock_times())
            locks.send(do="unlock", cards=["2"], milliseconds=round(1000 * DEADLINE))
            time.sleep(moments.uniform(0, window))
            peer.freeze()
            locks.receive()
            time.sleep(DEADLINE / 2)
            thawed = time.time()
            peer.thaw()
            time.sleep(0.3)
            obeyed = unlock_times()[before:]
            assert len(obeyed) <= 1
            late += any(when >= thawed for when in obeyed)
            in_time += any(when < thawed for when in obeyed)
    print(f"\n{kind}, of {TRIES}: {in_time} in time, {TRIES - in_time - late} dropped, {late} late")
    assert 0 < in_time < TRIES, "The freezes missed the unlock's moment"
