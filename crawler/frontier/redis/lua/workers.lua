-- Workers come and go.

-- Suspects go one at a time, so that the next death points at the request that causes it.
local SUSPECTS_APART = 0.25
-- After a loss, every worker gets this long to say what it has in flight before any may send.
local QUIET_AFTER_LOSS = 1
local SILENCE_THAT_IS_AN_OUTAGE = 1
local TIME_TO_RECONNECT = 3
-- Six heartbeats.
local SILENCE_THAT_ENDS_A_RUN = 3
local OUT_OF_STEP = -1

local function take_back(worker, crawl, has_died)
  for token, domain in pairs_of(of_worker('permits', worker)) do
    return_permit(worker, domain, token)
    space_from_now(domain)  -- It may have been used.
  end
  local wait = 0
  for _, token in ipairs(call('HKEYS', of_worker('leases', worker))) do
    local request, domain = end_lease(worker, crawl, token)
    local is_suspect = has_died and call('HINCRBY', of_crawl('deaths', crawl), id_of(request), 1) > 1
    if is_suspect then wait = wait + SUSPECTS_APART end
    push(crawl, domain, request, is_suspect and wait or 0)
  end
  local state = of_crawl('state', crawl)
  for _, role in ipairs({'opener', 'seeder'}) do
    if call('HGET', state, role) == worker then call('HDEL', state, role) end
  end
  stop_seeding(worker, crawl, false)
  call('UNLINK', of_worker('read', worker))
end

local function remove(worker, has_died)
  local crawl = call('HGET', of_worker('self', worker), 'crawl')
  if crawl then
    take_back(worker, crawl, has_died)
    lose_memory(worker, crawl)
    retire_config(worker, crawl)
    for _, domain in ipairs(call('SMEMBERS', of_worker('pins', worker))) do
      end_session(crawl, domain)
    end
    call('SREM', of_crawl('workers', crawl), worker)
  end
  call('UNLINK', of_worker('self', worker), of_worker('pins', worker), of_worker('ready', worker))
  call('ZREM', WORKERS, worker)
end

local function stay_alive()
  -- Nobody could renew anything while Redis was away, so that time does not count.
  local silence = now - number(call('HGET', META, 'tick'), now)
  if silence > SILENCE_THAT_IS_AN_OUTAGE then
    for _, worker in ipairs(call('ZRANGE', WORKERS, 0, -1)) do
      call('ZINCRBY', WORKERS, silence, worker)
    end
    call('HSET', META, 'resumed_at', now)
  end
  call('HSET', META, 'tick', now)
  call('ZADD', WORKERS, now + asked.lease_timeout, me)
end

local function reap()
  for _, worker in ipairs(call('ZRANGEBYSCORE', WORKERS, 0, now, 'LIMIT', 0, 10)) do
    remove(worker, true)
    append('reaped', worker)
  end
end

local function has_just_started()
  local info = redis.pcall('INFO', 'server')
  return type(info) == 'string' and number(info:match('uptime_in_seconds:(%d+)')) < TIME_TO_RECONNECT
end

-- It keeps what it has in flight until it is reaped. If it was only frozen, it must rejoin, and so
-- forget the links it saw in the passes that are about to end.
local function leave_behind(worker)
  call('HSET', of_worker('self', worker), 'call', OUT_OF_STEP)
  lose_memory(worker, my_crawl)
  retire_config(worker, my_crawl)
  for _, domain in ipairs(call('SMEMBERS', of_worker('pins', worker))) do
    if number(call('HGET', of_queue('pass', my_crawl, domain), 'leases')) == 0 then
      call('SREM', of_worker('pins', worker), domain)
      call('ZREM', of_worker('ready', worker), domain)
      end_session(my_crawl, domain)
    end
  end
end

local function end_run()
  for _, worker in ipairs(call('SMEMBERS', of_crawl('workers', my_crawl))) do
    if call('HEXISTS', of_worker('self', worker), 'listens_since') == 0 then leave_behind(worker) end
  end
  call('HDEL', of_crawl('state', my_crawl), 'opener', 'is_open', 'seeder', 'is_seeded')
  call('UNLINK', of_crawl('teams', my_crawl), of_crawl('seeders', my_crawl))
end

local function enter_run()
  local team = call('HGET', of_worker('self', me), 'team')
  if team then call('SADD', of_crawl('teams', my_crawl), team) end
  call('HDEL', of_worker('self', me), 'listens_since')
end

-- The dead count as workers until their leases end. A newcomer that joined their run might find
-- nothing to do, so it listens first for a sign of life.
local function is_in_the_run()
  local state = of_crawl('state', my_crawl)
  local since = tonumber(call('HGET', of_worker('self', me), 'listens_since'))
  if since then
    local is_alive = number(call('HGET', state, 'heard_at')) > since
    local listened = now - math.max(since, number(call('HGET', META, 'resumed_at')))
    local is_alone = call('SCARD', of_crawl('workers', my_crawl)) == 1
    if not (is_alive or is_alone or listened > SILENCE_THAT_ENDS_A_RUN) then return false end
    if not is_alive then end_run() end
    enter_run()
  end
  call('HSET', state, 'heard_at', now)
  return true
end

local function join()
  local state = of_crawl('state', my_crawl)
  if asked.held then
    -- This worker and Redis disagree on what happened, so everything it had is done again.
    take_back(me, my_crawl, false)
    for token, domain in pairs(asked.held) do hold_permit(domain, token) end
    call('HSET', META, 'quiet_until', now + QUIET_AFTER_LOSS)
    reply.was_emptied = call('EXISTS', state) == 0
  else
    -- Silence means that the last run crashed, unless nobody has had time to reconnect.
    if has_just_started() then stay_alive() else call('HSET', META, 'tick', now) end
    reap()
  end
  if not asked.has_begun then
    if asked.team then call('HSET', of_worker('self', me), 'team', asked.team) end
    -- One that is slow to start belongs to its team's run, even if that is over.
    if not asked.team or call('SISMEMBER', of_crawl('teams', my_crawl), asked.team) == 0 then
      call('HSET', of_worker('self', me), 'listens_since', now)
    end
  end
  call('HSETNX', state, 'first_pass', asked.first_pass)
  call('SADD', of_crawl('workers', my_crawl), me)
  call('HSET', of_worker('self', me), 'crawl', my_crawl)
end

function moves.leave()
  remove(me, false)
end
