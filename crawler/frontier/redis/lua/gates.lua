-- Gates, and the index of the domains that are ready.

local NOTES_KEPT_FOR = 2 * 86400

local function read_gate(domain)
  local row = call('HMGET', of_domain('gate', domain),
    'gate', 'version', 'opens_at', 'limit', 'spacing', 'permits', 'sender', 'spaced_until', 'noted')
  return {
    json = row[1] or '{}', version = number(row[2]), opens_at = number(row[3]),
    limit = number(row[4], 1), spacing = number(row[5]), permits = number(row[6]),
    sender = row[7], spaced_until = number(row[8]), noted = number(row[9]),
  }
end

local function permit_at(gate)
  if gate.permits >= gate.limit or gate.sender then return NEVER end
  return math.max(gate.opens_at, gate.spaced_until)
end

local function first_score(zset)
  return number(call('ZRANGE', zset, 0, 0, 'WITHSCORES')[2], NEVER)
end

-- Domains that are ready go in the order they became so.
local function reindex(crawl, domain, gate)
  local has_queue = call('EXISTS', of_queue('queue', crawl, domain)) == 1
  local due = has_queue and 0 or first_score(of_queue('later', crawl, domain))
  local at = math.max(permit_at(gate), due)
  call(at == NEVER and due < NEVER and 'SADD' or 'SREM', of_crawl('blocked', crawl), domain)
  local owner, turn = unpack(call('HMGET', of_queue('pass', crawl, domain), 'owner', 'turn'))
  owner = owner or turn
  local index = owner and of_worker('ready', owner) or of_crawl('ready', crawl)
  if at == NEVER then
    call('ZREM', index, domain)
  elseif at > now then
    call('ZADD', index, at, domain)
  else
    call('ZADD', index, 'LT', now, domain)
  end
end

-- Moves only mark their domain, which is then indexed once however many there were.
local touched = {}

local function reindex_touched()
  for domain in pairs(touched) do
    local gate = read_gate(domain)
    for _, crawl in ipairs(call('SMEMBERS', of_domain('crawls', domain))) do
      reindex(crawl, domain, gate)
    end
  end
  touched = {}
end

local function is_used_by_another_crawl(domain)
  for _, crawl in ipairs(call('SMEMBERS', of_domain('crawls', domain))) do
    if crawl ~= my_crawl and call('EXISTS', of_crawl('workers', crawl)) == 1 then return true end
  end
  return false
end

local function hold_permit(domain, token)
  if call('HSETNX', of_worker('permits', me), token, domain) == 1 then
    call('HINCRBY', of_domain('gate', domain), 'permits', 1)
  end
  touched[domain] = true
end

local function let_next_one_go(worker, domain, token)
  local gate = of_domain('gate', domain)
  if call('HGET', gate, 'sender') ~= worker .. ' ' .. token then return false end
  call('HDEL', gate, 'sender')
  touched[domain] = true
  return true
end

local function space_from_now(domain)
  local gate = read_gate(domain)
  local spaced_until = math.max(gate.spaced_until, now + gate.spacing)
  call('HSET', of_domain('gate', domain), 'spaced_until', spaced_until)
end

local function return_permit(worker, domain, token)
  if call('HDEL', of_worker('permits', worker), token) == 1 then
    call('HINCRBY', of_domain('gate', domain), 'permits', -1)
    let_next_one_go(worker, domain, token)
    touched[domain] = true
  end
end

local function write_notes(domain, notes)
  local gate, values = of_domain('gate', domain), of_domain('notes', domain)
  local stamps = of_domain('noted', domain)
  local stamp = math.max(math.floor(now * 1e6), number(call('HGET', gate, 'noted')) + 1)
  for name, value in pairs(notes) do
    call('HSET', values, name, value)
    call('ZADD', stamps, stamp, name)
  end
  call('HSET', gate, 'noted', stamp)
  local stale = stamp - NOTES_KEPT_FOR * 1e6
  for _, name in ipairs(call('ZRANGEBYSCORE', stamps, 0, stale, 'LIMIT', 0, 10)) do
    call('ZREM', stamps, name)
    call('HDEL', values, name)
  end
end

local function unread_notes(domain, gate)
  local notes = {}
  local read = gate.noted > 0 and number(call('HGET', of_worker('read', me), domain)) or 0
  if gate.noted > read then
    for _, name in ipairs(call('ZRANGEBYSCORE', of_domain('noted', domain), read + 1, '+inf')) do
      table.insert(notes, {name, call('HGET', of_domain('notes', domain), name)})
    end
    call('HSET', of_worker('read', me), domain, gate.noted)
  end
  return notes
end

local function grant_permit(domain, gate, token)
  hold_permit(domain, token)
  if gate.limit > 1 and gate.spacing > 0 then
    call('HSET', of_domain('gate', domain), 'sender', me .. ' ' .. token)
  end
  return {domain, token, gate.json, gate.version, unread_notes(domain, gate)}
end

local moves = {}

function moves.sent(domain, token)
  if let_next_one_go(me, domain, token) then space_from_now(domain) end
end

-- Returns true when another worker has changed the gate since `change` was worked out.
function moves.settle(domain, token, change, notes)
  if change then
    local version, json, opens_at, limit, spacing = unpack(change)
    local gate = of_domain('gate', domain)
    if number(call('HGET', gate, 'version')) ~= version then return true end
    call('HSET', gate, 'version', version + 1, 'gate', json,
      'opens_at', opens_at, 'limit', limit, 'spacing', spacing)
    touched[domain] = true
  end
  if token then return_permit(me, domain, token) end
  if notes then write_notes(domain, notes) end
end
