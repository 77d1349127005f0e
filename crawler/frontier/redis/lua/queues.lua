-- Queues, leases and passes.

local RANK_OF_ZERO = 2147483648
local HEAD_BYTES = 20
local FEED_BATCH = 100
local PASS_ONLY = '{"pass_only":'
local PLACEHOLDER = PASS_ONLY .. '1,"held_by":'

local function rank(priority) return struct.pack('>I4', RANK_OF_ZERO - priority) end
local function id_of(request) return request:sub(5, 12) end
local function key_of(request) return request:sub(13, 20) end

local function payload_begins(request, prefix)
  return request:sub(HEAD_BYTES + 1, HEAD_BYTES + #prefix) == prefix
end

local function new_request(priority, key_and_payload)
  local id = call('HINCRBY', META, 'next_id', 1)
  return rank(priority) .. struct.pack('>I4I4', id / 2^32, id % 2^32) .. key_and_payload
end

local enrolled = {}

local function enrol(domain)
  if not enrolled[domain] and call('SADD', of_crawl('domains', my_crawl), domain) == 1 then
    local first, round_at = unpack(call('HMGET', of_crawl('state', my_crawl), 'first_pass', 'round_at'))
    call('HSET', of_queue('pass', my_crawl, domain), 'number', first or 1, 'seeded_at', round_at or now)
    call('SADD', of_domain('crawls', domain), my_crawl)
    local gate = read_gate(domain)
    if gate.version > 0 and not is_used_by_another_crawl(domain) then
      append('inherited', {domain, gate.json, gate.version})
    end
  end
  enrolled[domain] = true
end

local function push(crawl, domain, request, wait)
  if wait > 0 then
    call('ZADD', of_queue('later', crawl, domain), now + wait, request)
  else
    call('ZADD', of_queue('queue', crawl, domain), 0, request)
  end
  touched[domain] = true
end

local function enqueue(domain, priority, key_and_payload, wait)
  enrol(domain)
  push(my_crawl, domain, new_request(priority, key_and_payload), wait)
end

local function shelve(domain, name, request)
  local is_new = call('SADD', of_queue('shelves', my_crawl, domain), name) == 1
  if request then call('RPUSH', of_queue('shelf ' .. name, my_crawl, domain), request) end
  return is_new
end

local function count_queued(crawl, domain)
  local queued = call('ZCARD', of_queue('queue', crawl, domain))
    + call('ZCARD', of_queue('later', crawl, domain))
  for _, name in ipairs(call('SMEMBERS', of_queue('shelves', crawl, domain))) do
    queued = queued + call('LLEN', of_queue('shelf ' .. name, crawl, domain))
  end
  return queued
end

-- Only that worker is given the domain's requests, or with none, every worker is again.
local function give_turn(crawl, domain, worker)
  local pass = of_queue('pass', crawl, domain)
  local before = call('HGET', pass, 'turn')
  if before then
    call('HDEL', pass, 'turn')
    call('SREM', of_worker('turns', before), domain)
    call('ZREM', of_worker('ready', before), domain)
    touched[domain] = true
  end
  if worker then
    call('HSET', pass, 'turn', worker)
    call('SADD', of_worker('turns', worker), domain)
    call('ZREM', of_crawl('ready', crawl), domain)
    touched[domain] = true
  end
end

local function lease_next(domain, token)
  local queue, later = of_queue('queue', my_crawl, domain), of_queue('later', my_crawl, domain)
  for _, due in ipairs(call('ZRANGEBYSCORE', later, 0, now, 'LIMIT', 0, 100)) do
    call('ZREM', later, due)
    call('ZADD', queue, 0, due)
  end
  local request = call('ZPOPMIN', queue)[1]
  if not request then return nil end
  -- Damaged: given a head, it reaches a worker, which sets it aside.
  if #request < HEAD_BYTES then request = new_request(0, string.rep('\0', 8) .. request) end
  local pass = of_queue('pass', my_crawl, domain)
  local row = call('HMGET', pass, 'number', 'visited', 'turn')
  if row[3] and not payload_begins(request, PLACEHOLDER) then give_turn(my_crawl, domain) end
  call('HSET', of_worker('leases', me), token, domain .. '\0' .. request)
  call('HINCRBY', of_crawl('state', my_crawl), 'leased', 1)
  local deaths = number(call('HGET', of_crawl('deaths', my_crawl), id_of(request)))
  local failed_before = payload_begins(request, PASS_ONLY)
    and call('SISMEMBER', of_queue('failed', my_crawl, domain), key_of(request)) == 1
  local others = call('HINCRBY', pass, 'leases', 1) - 1
  return {request, number(row[1]), number(row[2]), others, deaths, failed_before}
end

-- Nothing for a lease that was taken back, which is what makes a late move harmless.
local function leased(worker, token)
  local held = call('HGET', of_worker('leases', worker), token)
  if not held then return nil end
  local split = held:find('\0', 1, true)
  return held:sub(split + 1), held:sub(1, split - 1)
end

local function end_lease(worker, crawl, token)
  local request, domain = leased(worker, token)
  if not request then return nil end
  call('HDEL', of_worker('leases', worker), token)
  call('HINCRBY', of_queue('pass', crawl, domain), 'leases', -1)
  call('HINCRBY', of_crawl('state', crawl), 'leased', -1)
  return request, domain
end

local function complete(token)
  local request = end_lease(me, my_crawl, token)
  if request then call('HDEL', of_crawl('deaths', my_crawl), id_of(request)) end
  return request
end

function moves.add(domain, priority, key_and_payload, wait, again, round_at, position)
  -- What a page of passes that have since restarted leads to would displace the new ones' requests.
  local is_outdated = position and round_at > 0
    and round_at ~= number(call('HGET', of_crawl('state', my_crawl), 'round_at'), round_at)
  if is_outdated then
    append('duplicates', position)
  elseif call('SADD', of_queue('seen', my_crawl, domain), key_and_payload:sub(1, 8)) == 1 or again then
    enqueue(domain, priority, key_and_payload, wait)
  elseif position then
    append('duplicates', position)
  end
end

function moves.know(domain, keys, visited)
  enrol(domain)
  local unseen = #keys > 0 and call('SADD', of_queue('seen', my_crawl, domain), unpack(keys)) or 0
  if visited then call('HINCRBY', of_queue('pass', my_crawl, domain), 'visited', unseen) end
end

function moves.finish(domain, token, visited)
  local request = complete(token)
  if request and domain == FEED_DOMAIN then call('RPUSH', of_crawl('fed', my_crawl), request) end
  if request and visited then
    call('HINCRBY', of_queue('pass', my_crawl, domain), 'visited', 1)
  end
end

function moves.acquit(_, token)
  local request = leased(me, token)
  if request then call('HDEL', of_crawl('deaths', my_crawl), id_of(request)) end
end

function moves.release(domain, token)
  local request = end_lease(me, my_crawl, token)
  if request then push(my_crawl, domain, request, 0) end
end

function moves.requeue(_, token, successor)
  if complete(token) then enqueue(unpack(successor)) end
end

function moves.give_up(domain, token, payload)
  local request = complete(token)
  if request then
    local kept = request:sub(1, HEAD_BYTES) .. payload
    call('HSET', of_queue('given_up', my_crawl, domain), key_of(request), kept)
  end
end

function moves.pass_on(domain, token, holder)
  local request = leased(me, token)
  if not request or holder == me or not call('ZSCORE', WORKERS, holder) then
    complete(token)
  elseif call('HEXISTS', of_queue('pass', my_crawl, domain), 'owner') == 1 then
    -- Its holder is never given a request of a domain that relies on this worker's cookies.
    moves.give_up(domain, token, request:sub(HEAD_BYTES + 1))
  else
    moves.release(domain, token)
    give_turn(my_crawl, domain, holder)
  end
end

function moves.rely_on_memory(_, relies)
  call('HSET', of_worker('self', me), 'relies_on_memory', relies and 1 or 0)
end

function moves.park(domain, token, name, prerequisite)
  if shelve(domain, name, token and end_lease(me, my_crawl, token)) then
    enqueue(unpack(prerequisite))
  end
end

function moves.unpark(domain, name)
  if call('SREM', of_queue('shelves', my_crawl, domain), name) == 1 then
    local shelf = of_queue('shelf ' .. name, my_crawl, domain)
    for _, request in ipairs(call('LRANGE', shelf, 0, -1)) do push(my_crawl, domain, request, 0) end
    call('UNLINK', shelf)
  end
end

function moves.pin(domain, restart)
  local pass = of_queue('pass', my_crawl, domain)
  if call('HSETNX', pass, 'owner', me) == 1 then
    give_turn(my_crawl, domain)
    call('SADD', of_worker('pins', me), domain)
    call('ZREM', of_crawl('ready', my_crawl), domain)
    touched[domain] = true
  end
  if restart then call('HSET', pass, 'has_session', 1) end
end

-- A message becomes a request in a queue of its own, so that it too is leased and never lost.
local function read_feed(feed)
  local kind = call('TYPE', feed).ok
  for _ = 1, kind == 'none' and 0 or FEED_BATCH do
    local message = (kind == 'list' and call('LPOP', feed)) or (kind == 'set' and call('SPOP', feed))
      or (kind == 'zset' and call('ZPOPMAX', feed)[1])
    if not message then break end
    local key = struct.pack('>I4I4', clock[1], call('HINCRBY', META, 'next_id', 1) % 2^32)
    call('HSET', of_domain('gate', FEED_DOMAIN), 'limit', FEED_BATCH)
    enqueue(FEED_DOMAIN, 0, key .. message, 0)
  end
end
