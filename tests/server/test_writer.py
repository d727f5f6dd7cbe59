import asyncio
import threading

from lineal.model.history import IngestReport, Rejection
from lineal.server.writer import Writer


def behind_a_slow_commit(requests, **options):
    """What each request is answered, and each commit, if all come while the writer is busy."""
    commits, busy, go = [], threading.Event(), threading.Event()

    def ingest(events):
        busy.set()
        go.wait()
        if b"poison" in events:
            raise ZeroDivisionError
        commits.append(events)
        bad = (Rejection(index, "bad") for index, one in enumerate(events) if one == b"bad")
        return IngestReport(len(events), 0, tuple(bad))

    async def send(writer):
        first = asyncio.create_task(writer.store([b"first"]))
        await asyncio.to_thread(busy.wait)
        waiting = [asyncio.create_task(writer.store(events)) for events in requests]
        await asyncio.sleep(0)
        assert not first.done()
        go.set()
        return (await asyncio.gather(first, *waiting, return_exceptions=True))[1:]

    writer = Writer(ingest, **options)
    try:
        return asyncio.run(send(writer)), commits[1:]
    finally:
        go.set()
        writer.close()


def test_waiting_requests_share_one_commit_and_each_hears_of_its_own_events():
    answers, commits = behind_a_slow_commit([[b"a", b"bad"], [b"b"], [b"bad", b"c"]])
    assert commits == [[b"a", b"bad", b"b", b"bad", b"c"]]
    assert answers == [[Rejection(1, "bad")], [], [Rejection(0, "bad")]]


def test_an_event_that_breaks_a_commit_fails_only_its_own_request():
    (before, broken, after), commits = behind_a_slow_commit([[b"a"], [b"poison"], [b"b"]])
    assert (before, type(broken), after) == ([], ZeroDivisionError, [])
    assert commits == [[b"a"], [b"b"]]


def test_a_request_that_finds_no_room_gets_a_503():
    event = b"x" * 6000
    (taken, refused), commits = behind_a_slow_commit([[event], [event]], room=10_000)
    assert (taken, refused.status, commits) == ([], 503, [[event]])


def test_a_large_batch_lets_another_request_in_between_its_parts():
    _, commits = behind_a_slow_commit([[b"many"] * 2500, [b"one"]])
    assert b"one" not in commits[-1]
    assert sum(map(len, commits)) == 2501
