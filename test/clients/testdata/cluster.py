"""Writes and reads back keys of each tag in turn through redis-py's cluster client, and prints a line for each."""
import itertools
import os
import time

import redis

cluster = redis.RedisCluster(host="127.0.0.1", port=int(os.environ["PORT"]), decode_responses=True)
for i, tag in enumerate(itertools.cycle(os.environ["TAGS"].split())):
    key = f"{{{tag}}}redis-py:{i}"
    try:
        cluster.set(key, key)
        print("acked", key, flush=True)
        if cluster.get(key) != key:
            print("lost", key, flush=True)
    except (redis.RedisError, redis.exceptions.RedisClusterException) as error:
        print("failed", key, repr(error), flush=True)
    time.sleep(0.005)
