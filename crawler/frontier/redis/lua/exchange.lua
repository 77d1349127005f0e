-- The one entry point: apply a worker's moves in order, then give it what it has room for.

-- Read after the moves, which may change them.
local digest, seeds_from_config, has_foreign, has_other_configs

local function read_configs()
  local _
  digest, _, seeds_from_config = config_of(me)
  has_foreign = call('EXISTS', of_worker('foreign', me)) == 1
  has_other_configs = number(call('HGET', of_crawl('state', my_crawl), 'configs')) > 1
end

local function grant(domain, gate, with_lease)
  local token = string.format('%d', asked.first_token + (reply.grants and #reply.grants or 0))
  local lease = with_lease and lease_next(domain, token)
  touched[domain] = true
  if with_lease and not lease then return end
  if lease then
    note_if_unknown(domain, seeds_from_config)
    if has_other_configs then table.insert(lease, next_taker(domain, lease[1])) end
  end
  append('grants', {grant_permit(domain, gate, token), lease or false})
end

-- Foreign domains keep their place in the crawl's index, so they are counted and passed over.
local passed_over, foreign_ready_at = 0, NEVER

local function first_in(index)
  if not has_foreign or index ~= of_crawl('ready', my_crawl) then
    return call('ZRANGE', index, 0, 0, 'WITHSCORES')
  end
  while true do
    local first = call('ZRANGE', index, passed_over, passed_over, 'WITHSCORES')
    if not first[1] or call('SISMEMBER', of_worker('foreign', me), first[1]) == 0 then return first end
    passed_over, foreign_ready_at = passed_over + 1, math.min(foreign_ready_at, number(first[2]))
  end
end

local function first_ready()
  local index, domain, at = nil, nil, NEVER
  for _, each in ipairs({of_crawl('ready', my_crawl), of_worker('ready', me)}) do
    local first = first_in(each)
    if first[1] and number(first[2]) < at then index, domain, at = each, first[1], number(first[2]) end
  end
  return index, domain, at
end

local function take(limit, urgent, max_leases, busy)
  local quiet_until = number(call('HGET', META, 'quiet_until'))
  if quiet_until > now then limit = 0 end
  for _, domain in ipairs(urgent) do
    local gate = read_gate(domain)
    if limit > 0 and permit_at(gate) <= now then
      grant(domain, gate, false)
      limit = limit - 1
    else
      append('closed', {domain, gate.json, gate.version})
    end
  end
  -- Each round serves every ready domain once, so that a busy one cannot crowd out the rest.
  repeat
    passed_over = 0
    reindex_touched()
    for _, domain in ipairs(busy) do
      call('ZREM', of_crawl('ready', my_crawl), domain)
      call('ZREM', of_worker('ready', me), domain)
    end
    local index, domain, at = first_ready()
    while at <= now and limit > 0 and max_leases ~= 0 do
      call('ZREM', index, domain)
      grant(domain, read_gate(domain), true)
      limit, max_leases = limit - 1, max_leases - 1
      index, domain, at = first_ready()
    end
  until not next(touched)
  local _, _, at = first_ready()
  for _, domain in ipairs(busy) do touched[domain] = true end  -- Other workers may have them.
  if at < NEVER then reply.ready_at = math.max(at, quiet_until) end
  for _, worker in ipairs(at == NEVER and call('SMEMBERS', of_crawl('workers', my_crawl)) or {}) do
    local theirs = first_score(of_worker('ready', worker))
    if theirs < (reply.others_ready_at or NEVER) then reply.others_ready_at = theirs end
  end
  -- A user's spider may come to this worker's domains from any other.
  if not seeds_from_config and foreign_ready_at < (reply.others_ready_at or NEVER) then
    reply.others_ready_at = foreign_ready_at
  end
end

-- After a conflict, the domain's later moves wait with it, so that their order holds. New links
-- never wait: a lease in another domain may be finished on the strength of them.
local function apply(batch)
  local conflicted = {}
  for position, move in ipairs(batch) do
    local name, domain = move[1], move[2]
    if conflicted[domain] and name ~= 'add' and name ~= 'know' then
      append('deferred', position - 1)
    elseif moves[name](unpack(move, 2)) then
      local gate = read_gate(domain)
      conflicted[domain] = true
      append('conflicts', {domain, gate.json, gate.version})
      append('deferred', position - 1)
    end
  end
end

local function exchange()
  local last_call = call('HGET', of_worker('self', me), 'call')
  if asked.is_heartbeat then
    if last_call then
      stay_alive()
      is_in_the_run()
    end
    return
  end
  if asked.first_pass then
    call('HSETNX', META, 'version', asked.version)
    call('HSETNX', META, 'database', asked.database)
    reply.version, reply.database = unpack(call('HMGET', META, 'version', 'database'))
    if reply.version ~= asked.version or reply.database ~= asked.database then return end
    join()
  elseif number(last_call, OUT_OF_STEP) ~= asked.call - 1 then
    -- A reply was lost, this worker was taken for dead, or Redis has lost data.
    reply.out_of_step = true
    return
  end
  call('HSET', of_worker('self', me), 'call', asked.call)
  stay_alive()
  reap()
  local may_work = is_in_the_run()
  apply(asked.moves)
  read_configs()
  local state = of_crawl('state', my_crawl)
  if may_work and asked.take and call('HGET', state, 'is_open') then
    if asked.feed then read_feed(asked.feed) end
    take(unpack(asked.take))
  elseif may_work and asked.may_open and not call('HGET', state, 'is_open') then
    call('HSETNX', state, 'opener', me)
  end
  reindex_touched()
  local row = call('HMGET', state, 'leased', 'is_open', 'opener', 'is_seeded', 'seeder', 'round_at')
  reply.leased, reply.is_open, reply.is_opener = number(row[1]), may_work and row[2], row[3] == me
  reply.is_seeded, reply.has_seeder, reply.round_at = row[4], row[5], number(row[6])
  reply.is_blocked = call('EXISTS', of_crawl('blocked', my_crawl)) == 1
  local is_idle = asked.take and reply.is_open and reply.leased == 0 and not reply.is_blocked
  if is_idle and not (reply.ready_at or reply.others_ready_at or foreign_ready_at < NEVER) then
    call('UNLINK', of_crawl('fed', my_crawl))
  end
  if seeds_from_config and reply.is_seeded then
    local seeder = call('HGET', of_crawl('seeders', my_crawl), digest)
    reply.is_seeded, reply.has_seeder = seeder == '', seeder
  end
  if seeds_from_config and has_foreign and not reply.ready_at then
    reply.leased, reply.is_blocked = own_work(reply.leased)
  end
  reply.workers = call('ZCARD', WORKERS)
end

exchange()
return cmsgpack.pack(reply)
