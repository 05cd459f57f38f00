"""A Celery worker's task. As a program, writes keys through sentinels, with redis-py or by that task, and prints a line for each."""
import itertools
import os
import sys
import time
from urllib.parse import quote

from celery import Celery
from redis.sentinel import Sentinel

addresses = os.environ["SECRET_SENTINELS"].split(",")
master, username, password = (os.environ[f"SECRET_{key}"] for key in ("SENTINEL_MASTER", "USERNAME", "PASSWORD"))
primary = Sentinel([address.split(":") for address in addresses]).master_for(master, username=username, password=password)

url = ";".join(f"sentinel://:{quote(password)}@{address}" for address in addresses)
app = Celery("sentinel", broker=url, backend=url)
app.conf.broker_transport_options = app.conf.result_backend_transport_options = {"master_name": master}


@app.task(name="write")
def write(key):
    primary.set(key, key)


if __name__ == "__main__":
    name = sys.argv[1]
    for i in itertools.count():
        key = f"{{t}}{name}:{i}"
        try:
            write.delay(key).get(timeout=2) if name == "celery" else primary.set(key, key)
            print("acked", key, flush=True)
        except Exception as error:  # Celery, kombu and redis-py each have their own
            print("failed", key, repr(error), flush=True)
        time.sleep(0.05)
