-- Every step on a job, as one script, so that each is atomic. ARGV[1] names the step.
--
-- meta     hash: the definition, the times and the count of admitted URLs
-- seen     hash: URL -> index
-- queue    sorted by rank: "<index in 12 digits> <depth> <URL>"
-- leases   sorted by when the lease ends: index
-- ranks    sorted by rank: the leased indexes, only for a job that goes by levels
-- held     hash: index -> "<lapses> <depth> <URL>"
-- holders  hash: index -> worker, unless it was released
-- saved, failed  lists: "<index> <ms> <URL>\n<body>"
local meta, marks, seen, queue, leases, ranks, held, holders, saved, failed, values = unpack(KEYS, 1, 11)
local jobs = KEYS[12]
local call = redis.call
local time = call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local step = {}

local function whole(number) return string.format('%.0f', number) end

function step.create(name, spec, max_pages, by_levels)
  call('SADD', jobs, name)
  call('HSET', meta, 'format', 1, 'spec', spec, 'max_pages', max_pages, 'by_levels', by_levels,
    'created', whole(now), 'updated', whole(now), 'admitted', 0)
end

function step.status()
  local numbers = call('HMGET', meta, 'created', 'updated', 'admitted', 'max_pages')
  return {numbers[1], numbers[2], numbers[3], numbers[4], call('ZCARD', leases), call('LLEN', saved),
    call('LLEN', failed), call('HGETALL', marks)}
end

function step.mark(name, value)
  if value then call('HSET', marks, name, value) else call('HDEL', marks, name) end
  call('HSET', meta, 'updated', whole(now))
end

function step.put(key, value)
  if value then call('HSET', values, key, value) else call('HDEL', values, key) end
end

function step.delete(name)
  call('SREM', jobs, name)
  call('UNLINK', unpack(KEYS, 1, 11))
end

local function enqueue(rank, index, depth, url)
  call('ZADD', queue, rank, string.format('%012.0f %s %s', index, depth, url))
end

function step.admit()
  local index = tonumber(call('HGET', meta, 'admitted'))
  for at = 2, #ARGV, 3 do
    if call('HSETNX', seen, ARGV[at], whole(index + 1)) == 1 then
      index = index + 1
      enqueue(ARGV[at + 2], index, ARGV[at + 1], ARGV[at])
    end
  end
  call('HSET', meta, 'admitted', whole(index))
end

function step.seen(url, claim)
  if claim then call('HSETNX', seen, url, claim) end
  return call('HGET', seen, url)
end

function step.lease(worker, length, count)
  local given = {}
  local function give(index, lapses, rest)
    call('ZADD', leases, whole(now + length), index)
    call('HSET', holders, index, worker)
    call('HSET', held, index, lapses .. ' ' .. rest)
    given[#given + 1] = index .. ' ' .. lapses .. ' ' .. rest
  end
  for _, index in ipairs(call('ZRANGEBYSCORE', leases, 0, whole(now), 'LIMIT', 0, count)) do
    local lapses, rest = string.match(call('HGET', held, index), '^(%d+) (.*)$')
    give(index, lapses + call('HEXISTS', holders, index), rest)
  end

  local max_pages, by_levels = unpack(call('HMGET', meta, 'max_pages', 'by_levels'))
  count = count - #given
  if max_pages ~= '' then count = math.min(count, max_pages - call('LLEN', saved) - call('ZCARD', leases)) end
  if count <= 0 then return given end
  local highest = '+inf'
  if by_levels == '1' then
    for _, set in ipairs({queue, ranks}) do
      local lowest = call('ZRANGE', set, 0, 0, 'WITHSCORES')[2]
      if lowest and (highest == '+inf' or tonumber(lowest) < tonumber(highest)) then highest = lowest end
    end
  end
  local waiting = call('ZRANGEBYSCORE', queue, '-inf', highest, 'WITHSCORES', 'LIMIT', 0, whole(count))
  for at = 1, #waiting, 2 do
    local index, rest = string.match(waiting[at], '^0*(%d+) (.*)$')
    give(index, 0, rest)
    if by_levels == '1' then call('ZADD', ranks, waiting[at + 1], index) end
  end
  if #waiting > 0 then call('ZREMRANGEBYRANK', queue, 0, #waiting / 2 - 1) end
  return given
end

-- With no length, the leases are released.
function step.renew(worker, length)
  for at = 4, #ARGV do
    if call('HGET', holders, ARGV[at]) == worker then
      call('ZADD', leases, length == '' and 0 or whole(now + length), ARGV[at])
      if length == '' then call('HDEL', holders, ARGV[at]) end
    end
  end
end

function step.complete()
  for at = 2, #ARGV, 4 do
    local index, url, list, record = ARGV[at], ARGV[at + 1], ARGV[at + 2] == '1' and saved or failed, ARGV[at + 3]
    local lease = call('HGET', held, index)
    -- A store that has come back from an older copy may have given the index to another URL.
    if lease and string.match(lease, '^%d+ %d+ (.*)$') == url then
      call('RPUSH', list, record)
      call('ZREM', leases, index)
      call('ZREM', ranks, index)
      call('HDEL', held, index)
      call('HDEL', holders, index)
    end
  end
  call('HSET', meta, 'updated', whole(now))
end

function step.records(are_saved, skip, count, bytes)
  local found, list, last = {}, are_saved == '1' and saved or failed, skip + count - 1
  bytes = tonumber(bytes)
  for first = tonumber(skip), last, 64 do
    local records = call('LRANGE', list, whole(first), whole(math.min(first + 63, last)))
    for _, record in ipairs(records) do
      found[#found + 1] = record
      bytes = bytes - (#record - string.find(record, '\n', 1, true))
      if bytes <= 0 then return found end
    end
    if #records < 64 then break end
  end
  return found
end

function step.retry(count, depth)
  for _, record in ipairs(call('LRANGE', failed, 0, whole(count - 1))) do
    local index, url = string.match(record, '^(%d+) %d+ ([^\n]*)')
    enqueue(0, index, depth, url)
  end
  call('LTRIM', failed, count, -1)
end

function step.workers()
  local workers = {}
  for _, index in ipairs(call('ZRANGEBYSCORE', leases, '(' .. whole(now), '+inf')) do
    workers[#workers + 1] = call('HGET', holders, index)
  end
  return workers
end

function step.hold(worker, length)
  local lister, ends = unpack(call('HMGET', meta, 'lister', 'lister_until'))
  if lister and lister ~= worker and tonumber(ends) > now then return false end
  call('HSET', meta, 'lister', worker, 'lister_until', whole(now + length))
  return 1
end

local format = call('HGET', meta, 'format')
if format and format ~= '1' then
  return redis.error_reply('FORMAT the job has format version ' .. format .. ', and this sheaf reads version 1: upgrade sheaf')
end
-- Only a job that is not there can be made, and only one that is there can be worked on.
if (ARGV[1] == 'create') == (format == '1') then return false end
return step[ARGV[1]](unpack(ARGV, 2, math.min(#ARGV, 5))) or false
