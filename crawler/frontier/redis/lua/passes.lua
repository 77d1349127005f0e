-- Opening and seeding passes.

local FIRST, LAST = 200000, -200000

local function all_requests(domain)
  local requests = call('ZRANGE', of_queue('queue', my_crawl, domain), 0, -1)
  for _, request in ipairs(call('ZRANGE', of_queue('later', my_crawl, domain), 0, -1)) do
    table.insert(requests, request)
  end
  for _, request in ipairs(call('LRANGE', of_queue('shelf ' .. AFTER_SEEDS, my_crawl, domain), 0, -1)) do
    table.insert(requests, request)
  end
  return requests
end

local function has_only_retries(domain)
  local queue = of_queue('queue', my_crawl, domain)
  local retries = call('ZCARD', of_queue('later', my_crawl, domain))
    + call('LLEN', of_queue('shelf ' .. AFTER_SEEDS, my_crawl, domain))
    + call('ZLEXCOUNT', queue, '[' .. rank(FIRST), '(' .. rank(FIRST - 1))
    + call('ZLEXCOUNT', queue, '[' .. rank(LAST), '+')
  return retries == count_queued(my_crawl, domain)
end

local function clear_queue(crawl, domain)
  for _, name in ipairs(call('SMEMBERS', of_queue('shelves', crawl, domain))) do
    call('UNLINK', of_queue('shelf ' .. name, crawl, domain))
  end
  for _, kind in ipairs({'queue', 'later', 'shelves', 'given_up', 'declined'}) do
    call('UNLINK', of_queue(kind, crawl, domain))
  end
  give_turn(crawl, domain)
  touched[domain] = true
end

local function clear_pass(crawl, domain)
  clear_queue(crawl, domain)
  call('UNLINK', of_queue('seen', crawl, domain))
  call('HDEL', of_queue('pass', crawl, domain), 'visited', 'has_session')
  call('SREM', of_crawl('seeded', crawl), domain)
  call('SREM', of_crawl('unknown', crawl), domain)
end

local function carry(domain, failures)
  for _, request in ipairs(failures) do
    call('SADD', of_queue('seen', my_crawl, domain), key_of(request))
    shelve(domain, AFTER_SEEDS, rank(LAST) .. request:sub(5))
    call('SADD', of_crawl('carrying', my_crawl), domain)
  end
end

-- The next pass finds the others anew, unless they came of a message that is no longer in the feed.
local function for_next_pass(domain, failures)
  local has_feed = call('SISMEMBER', of_crawl('domains', my_crawl), FEED_DOMAIN) == 1
  local failed, kept = of_queue('failed', my_crawl, domain), {}
  call('UNLINK', failed)
  for _, request in ipairs(failures) do
    if payload_begins(request, has_feed and PLACEHOLDER or PASS_ONLY) then
      call('SADD', failed, key_of(request))
    else
      table.insert(kept, request)
    end
  end
  return kept
end

local function ask_for_seeds(crawl)
  call('HDEL', of_crawl('state', crawl), 'is_seeded', 'seeder', 'is_tied')
  call('UNLINK', of_crawl('seeders', crawl))
  call('HSET', of_crawl('state', crawl), 'round_at', now)
end

local function revoke_leases(crawl)
  for _, worker in ipairs(call('SMEMBERS', of_crawl('workers', crawl))) do
    for _, token in ipairs(call('HKEYS', of_worker('leases', worker))) do
      local request, domain = end_lease(worker, crawl, token)
      if domain == FEED_DOMAIN then push(crawl, domain, request, 0) end
    end
  end
end

-- Under the same number, so that its items replace those of the first try.
local function restart_pass(crawl, domain, is_unfinished)
  clear_pass(crawl, domain)
  if is_unfinished then call('HSET', of_queue('pass', crawl, domain), 'is_restart', 1) end
end

local function restart_passes(crawl)
  local domains = call('SMEMBERS', of_crawl('domains', crawl))
  local is_unfinished = number(call('HGET', of_crawl('state', crawl), 'leased')) > 0
  for _, domain in ipairs(domains) do
    is_unfinished = is_unfinished or count_queued(crawl, domain) > 0
  end
  revoke_leases(crawl)
  for _, domain in ipairs(domains) do
    if domain ~= FEED_DOMAIN then restart_pass(crawl, domain, is_unfinished) end
  end
  for _, message in ipairs(call('LRANGE', of_crawl('fed', crawl), 0, -1)) do
    push(crawl, FEED_DOMAIN, message, 0)
  end
  call('UNLINK', of_crawl('fed', crawl))
  ask_for_seeds(crawl)
end

-- The requests in its memory are gone, and any domain's pages may have led to them.
local function lose_memory(worker, crawl)
  if call('HGET', of_worker('self', worker), 'relies_on_memory') == '1' then
    call('HDEL', of_worker('self', worker), 'relies_on_memory')
    restart_passes(crawl)
  end
  for _, domain in ipairs(call('SMEMBERS', of_worker('turns', worker))) do give_turn(crawl, domain) end
end

-- Its cookies are gone. Without their login its requests would fetch the wrong pages.
local function end_session(crawl, domain)
  local pass = of_queue('pass', crawl, domain)
  call('HDEL', pass, 'owner')
  touched[domain] = true
  if call('HDEL', pass, 'has_session') == 1 then
    call('UNLINK', of_queue('given_up', crawl, domain))
    if count_queued(crawl, domain) == 0 then return end
    if call('HEXISTS', of_crawl('state', crawl), 'is_tied') == 1 then return restart_passes(crawl) end
    restart_pass(crawl, domain, true)
    call('HDEL', of_crawl('state', crawl), 'is_seeded', 'seeder')
    call('UNLINK', of_crawl('seeders', crawl))
  end
end

function moves.open_pass(domain, was_halted, any_resumes)
  local opener, is_tied = unpack(call('HMGET', of_crawl('state', my_crawl), 'opener', 'is_tied'))
  if opener ~= me then return end
  local pass, given_up = of_queue('pass', my_crawl, domain), of_queue('given_up', my_crawl, domain)
  local carried = call('HVALS', given_up)
  call('UNLINK', given_up)
  local is_over = count_queued(my_crawl, domain) == 0 or (was_halted and has_only_retries(domain))
  if is_tied then is_over = not any_resumes end
  if is_over and number(call('HGET', pass, 'leases')) == 0 then
    for _, request in ipairs(all_requests(domain)) do table.insert(carried, request) end
    carried = for_next_pass(domain, carried)
    clear_pass(my_crawl, domain)
    call('HINCRBY', pass, 'number', 1 - call('HDEL', pass, 'is_restart'))
  end
  call('HSET', pass, 'seeded_at', now)
  call('HDEL', pass, 'has_seeds')
  carry(domain, carried)
end

function moves.tie_passes()
  call('HSET', of_crawl('state', my_crawl), 'is_tied', 1)
end

function moves.note_seed(domain)
  enrol(domain)
  call('HSET', of_queue('pass', my_crawl, domain), 'has_seeds', 1)
end

function moves.drop_passes(_, with_leases)
  if with_leases then revoke_leases(my_crawl) end
  for _, domain in ipairs(call('SMEMBERS', of_crawl('domains', my_crawl))) do
    if domain ~= FEED_DOMAIN then
      clear_queue(my_crawl, domain)
      call('HDEL', of_queue('pass', my_crawl, domain), 'is_restart')
    end
  end
  call('UNLINK', of_crawl('fed', my_crawl))
  call('HDEL', of_crawl('state', my_crawl), 'is_tied')
end

local function begin_next_pass(domain, is_due)
  local pass, given_up = of_queue('pass', my_crawl, domain), of_queue('given_up', my_crawl, domain)
  local carried = for_next_pass(domain, call('HVALS', given_up))
  clear_queue(my_crawl, domain)
  call('UNLINK', of_queue('seen', my_crawl, domain))
  call('HDEL', pass, 'visited')
  call('HINCRBY', pass, 'number', 1)
  if is_due then
    call('HSET', pass, 'seeded_at', now)
    call('SREM', of_crawl('seeded', my_crawl), domain)
  elseif call('HEXISTS', pass, 'has_seeds') == 1 then
    for _, request in ipairs(carried) do call('HSET', given_up, key_of(request), request) end
    return
  end
  carry(domain, carried)
end

function moves.begin_round(_, due, as_of)
  local is_seeded, leased, round_at, is_tied =
    unpack(call('HMGET', of_crawl('state', my_crawl), 'is_seeded', 'leased', 'round_at', 'is_tied'))
  if not is_seeded or number(leased) > 0 or number(round_at) > as_of then return end
  for _, domain in ipairs(call('SMEMBERS', of_crawl('domains', my_crawl))) do
    if domain ~= FEED_DOMAIN and (is_tied or count_queued(my_crawl, domain) == 0) then
      begin_next_pass(domain, due[domain])
    end
  end
  ask_for_seeds(my_crawl)
end

function moves.revive(domain)
  local given_up = of_queue('given_up', my_crawl, domain)
  for _, request in ipairs(call('HVALS', given_up)) do
    push(my_crawl, domain, rank(LAST) .. request:sub(5), 0)
  end
  call('UNLINK', given_up)
end

function moves.opened(_, any_resumes)
  local state = of_crawl('state', my_crawl)
  if call('HGET', state, 'opener') == me then
    call('HDEL', state, 'opener')
    if not any_resumes then call('HDEL', state, 'is_tied') end
    call('HSET', state, 'is_open', 1, 'round_at', now)
  end
end

function moves.mark_seeded()
  local state = of_crawl('state', my_crawl)
  stop_seeding(me, my_crawl, true)
  if call('HGET', state, 'seeder') ~= me then return end
  call('HDEL', state, 'seeder')
  call('HSET', state, 'is_seeded', 1)
  call('SUNIONSTORE', of_crawl('seeded', my_crawl), of_crawl('domains', my_crawl))
  for _, domain in ipairs(call('SMEMBERS', of_crawl('domains', my_crawl))) do
    call('HDEL', of_queue('pass', my_crawl, domain), 'is_restart')  -- It has taken place.
  end
  for _, domain in ipairs(call('SMEMBERS', of_crawl('carrying', my_crawl))) do
    moves.unpark(domain, AFTER_SEEDS)
  end
  call('UNLINK', of_crawl('carrying', my_crawl))
end

-- Seeds that come from the config are queued once for each config.
function moves.claim_seeding()
  local state = of_crawl('state', my_crawl)
  local is_open, is_seeded = unpack(call('HMGET', state, 'is_open', 'is_seeded'))
  if not is_open then return end
  local digest, _, seeds_from_config = config_of(me)
  local is_first = not is_seeded and call('HSETNX', state, 'seeder', me) == 1
  local is_new = seeds_from_config and call('HSETNX', of_crawl('seeders', my_crawl), digest, me) == 1
  if is_first or is_new then
    reply.seeded_domains = call('SMEMBERS', of_crawl('seeded', my_crawl))
  end
end

function moves.survey(_, cursor)
  local found = call('SSCAN', of_crawl('domains', my_crawl), cursor, 'COUNT', 500)
  reply.cursor = found[1]
  reply.is_tied = call('HEXISTS', of_crawl('state', my_crawl), 'is_tied') == 1
  for _, domain in ipairs(found[2]) do
    local gate = read_gate(domain)
    local pass = call('HMGET', of_queue('pass', my_crawl, domain), 'leases', 'seeded_at', 'has_seeds')
    append('survey', {
      domain, gate.json, gate.version, count_queued(my_crawl, domain), number(pass[1]),
      call('HLEN', of_queue('given_up', my_crawl, domain)), pass[3] and number(pass[2]) or 0,
      keeper_of(domain), is_used_by_another_crawl(domain),
    })
  end
end
