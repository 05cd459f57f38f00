-- Takes a lock for an owner: KEYS[1] is the lock, ARGV the owner and the lease in milliseconds.
return redis.call('SET', KEYS[1], ARGV[1], 'NX', 'PX', ARGV[2]) and 1 or 0
