-- Pure computation, a piece for each part of the interpreter. The argument names the piece.
local pieces = {}

function pieces.arithmetic()
  local sum = 0
  for i = 1, 100000 do
    if i % 3 == 0 then sum = sum + i * 2 else sum = sum - i / 4 end
  end
  return sum
end

function pieces.calls()
  local function fib(n) if n < 2 then return n end return fib(n - 1) + fib(n - 2) end
  return fib(22)
end

function pieces.arrays()
  local sieve, primes, sum = {}, {}, 0
  for i = 1, 20000 do sieve[i] = true end
  for i = 2, 20000 do
    if sieve[i] then
      primes[#primes + 1] = i
      for j = i * 2, 20000, i do sieve[j] = false end
    end
  end
  for _, p in ipairs(primes) do sum = sum + p end
  return sum
end

function pieces.objects()
  local Point = {}
  Point.__index = Point
  function Point:plus(other) return setmetatable({x = self.x + other.x, y = self.y + other.y}, Point) end
  local p, step = setmetatable({x = 0, y = 0}, Point), {x = 1, y = 2}
  for _ = 1, 10000 do p = p:plus(step) end
  return p.y
end

function pieces.strings()
  local parts, counts, words = {}, {}, 0
  for i = 1, 3000 do parts[i] = string.format('%s:%d', 'key', i % 500) .. ' ' .. i end
  for word in table.concat(parts, ','):gmatch('[%w:]+') do counts[word] = (counts[word] or 0) + 1 end
  for word in pairs(counts) do words = words + #word:upper() end
  return words
end

function pieces.library()
  local t, h = {}, 0
  for i = 1, 3000 do
    h = bit.bxor(bit.lshift(h, 5), math.floor(i * 7.3))
    table.insert(t, h)
  end
  table.sort(t, function(a, b) return a > b end)
  return t[1]
end

function pieces.json()
  local job, size = {id = 12345, name = 'send-email', data = {to = 'a@example.com', tags = {'x', 'y', 'z'}}, delay = 1.5}, 0
  for _ = 1, 1000 do size = size + #cjson.decode(cjson.encode(job)).name end
  return size
end

return pieces[... or ARGV[1]]()
