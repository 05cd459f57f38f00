-- Adds a job to a queue, in the manner of a job library, and drops the oldest of a full one.
-- KEYS[1] is the queue. ARGV is the job's name and time, its data, and its options; the first and last in MessagePack.
local call = redis.call
local job, options = cmsgpack.unpack(ARGV[1]), cmsgpack.unpack(ARGV[3])
local prefix = KEYS[1] .. ':'
local meta, waiting = prefix .. 'meta', prefix .. 'wait'

local function announce(event, id)
  local kept = call('HGET', meta, 'events') or 100
  call('XADD', prefix .. 'events', 'MAXLEN', '~', kept, '*', 'event', event, 'job', id)
end

local id = call('INCR', prefix .. 'id')
if call('EXISTS', prefix .. id) == 1 then
  return -1
end
call('HSET', prefix .. id, 'name', job[1], 'data', ARGV[2], 'options', cjson.encode(options),
  'time', job[2], 'delay', options.delay or 0, 'priority', options.priority or 0)
announce('added', id)
if call('HEXISTS', meta, 'paused') == 0 then
  call('ZADD', prefix .. 'marker', 0, '0')
end
if call('LPUSH', waiting, id) > options.keep then
  call('DEL', prefix .. call('RPOP', waiting))
end
announce('waiting', id)
return tostring(id)
