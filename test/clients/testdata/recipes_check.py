"""Checks one step of docs/recipes.md, whose code the test has put on the path as module `page`."""
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import redis

import page

uris = os.environ["URIS"].split()
r = redis.from_url(uris[0], decode_responses=True)
lock = page.Redlock(uris, timeout=60)


def same(got, want):
    assert got == want, f"got {got!r}, want {want!r}"


def eventually(attempt):
    while not (result := attempt()):
        time.sleep(0.01)
    return result


def cache():
    rows, fetched = {id: {"price": id} for id in range(2500)}, []

    def get(id):
        return page.product(r, id, lambda id: fetched.append(id) or rows.get(id))

    page.remember(r, 1)
    same(get(2), rows[2])  # a filter that is half filled hides nothing
    page.fill_filter(r, rows)
    same([get(id) for id in (2, 7, 7, 2499)], [rows[2], rows[7], rows[7], rows[2499]])
    same([id for id in range(5000, 5200) if get(id)], [])
    same(fetched, [2, 7, 2499])
    assert 0 < r.ttl("product:7") <= 360
    page.remember(r, 5000)
    rows[5000] = {"price": 1}
    same(get(5000), rows[5000])
    r.delete(page.KNOWN)
    same(get(8), rows[8])


def leaderboard():
    for player, score in [("ann", 50), ("bob", 70), ("cy", 60), ("di", 60), ("ed", 10), ("ann", 90), ("bob", 5)]:
        page.record(r, player, score)
    board = [(1, "ann", 90), (2, "bob", 70), (3, "di", 60), (4, "cy", 60), (5, "ed", 10)]
    same(page.places(r, 1, 3), board[:3])
    same([page.around(r, player, 1) for player in ("ann", "di", "ed", "no one")], [board[:2], board[1:4], board[3:], []])


def delay_queue():
    page.schedule(r, "tomorrow", 86400)
    start = time.time()
    page.schedule(r, "soon", 0.1)
    same(eventually(lambda: page.take(r, 0.1)), "soon")
    assert time.time() - start > 0.099, "the job came early"
    same(eventually(lambda: page.take(r, 3600)), "soon")  # its first worker never finished
    assert time.time() - start > 0.198, "the job came back within its lease"
    page.finish(r, "soon")

    jobs = [f"job {n:02}" for n in range(40)]
    for job in jobs:
        page.schedule(r, job, 0)
    with ThreadPoolExecutor(4) as workers:
        taken = workers.map(lambda _: list(iter(lambda: page.take(r, 3600), None)), range(4))
    same(sorted(sum(taken, [])), jobs)
    for job in jobs:
        page.finish(r, job)
    same(r.zrange(page.JOBS, 0, -1), ["tomorrow"])


def stream():
    page.create_group(r)
    page.create_group(r)
    for n in range(25):
        r.xadd(page.STREAM, {"n": n})
    if (child := os.fork()) == 0:
        for _ in page.consume(r, "doomed", lambda fields: fields["n"] == "3" and os.kill(os.getpid(), signal.SIGKILL)):
            pass
    same(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), -signal.SIGKILL)

    def drain(abandoned_ms):
        handled = []
        batches = page.consume(r, "survivor", lambda fields: handled.append(int(fields["n"])), abandoned_ms, block_ms=1)
        while next(batches):
            pass
        return handled

    same(drain(3_600_000), list(range(10, 25)))  # the dead one's batch is not abandoned yet
    same(r.execute_command("XTRIM", page.STREAM, "MAXLEN", 0, "ACKED"), 18)
    same(drain(0), list(range(3, 10)))
    same(r.xpending(page.STREAM, page.GROUP)["pending"], 0)


def lock_excludes():
    def add_one(_):
        token, _ = eventually(lambda: lock.acquire("lock", 600))
        count[0] = (count[0] + 1, time.sleep(0.002))[0]
        lock.release("lock", token)

    count = [0]
    with ThreadPoolExecutor(3) as workers:
        list(workers.map(add_one, range(9)))
    same(count, [9])
    assert lock.acquire("kept", 600)


def lock_is_kept():
    lock.release("kept", "another's token")
    same(lock.acquire("kept", 600), None)
    assert lock.acquire("other", 600)


def lock_is_refused():
    same(lock.acquire("minority", 600), None)
    same(r.exists("minority"), 0)


for step in sys.argv[1:]:
    globals()[step]()
