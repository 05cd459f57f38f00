"""The worker's tasks. As a program, sends them and prints a line for each result."""
import os
import time

from celery import Celery, chord

url = f"redis://127.0.0.1:{os.environ['PORT']}"
app = Celery("tasks", broker=url + "/0", backend=url + "/1")


@app.task(name="job", bind=True, max_retries=2, acks_late=True)
def job(self, name, due=0):
    if name == "flaky" and self.request.retries < 2:
        raise self.retry(countdown=0.1)
    return f"{name} attempt={self.request.retries + 1} early={str(time.time() < due).lower()}"


@app.task(name="parent")
def parent(results):
    return f"parent children={len(results)}"


if __name__ == "__main__":
    results = [
        job.delay("plain"),
        job.apply_async(("delayed", time.time() + 2), countdown=2),
        job.delay("flaky"),
        chord([job.s("a"), job.s("b")])(parent.s()),
    ]
    for result in results:
        print("done", result.get())
