-- Opening and seeding passes.

local FIRST, LAST = 200000, -200000
local PASS_ONLY = '{"pass_only":'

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
  for _, kind in ipairs({'queue', 'later', 'shelves', 'given_up'}) do
    call('UNLINK', of_queue(kind, crawl, domain))
  end
  touched[domain] = true
end

local function clear_pass(crawl, domain)
  clear_queue(crawl, domain)
  call('UNLINK', of_queue('seen', crawl, domain))
  call('HDEL', of_queue('pass', crawl, domain), 'visited', 'has_session')
  call('SREM', of_crawl('seeded', crawl), domain)
end

local function carry(domain, failures)
  for _, request in ipairs(failures) do
    call('SADD', of_queue('seen', my_crawl, domain), key_of(request))
    shelve(domain, AFTER_SEEDS, rank(LAST) .. request:sub(5))
    call('SADD', of_crawl('carrying', my_crawl), domain)
  end
end

-- The next pass finds the others anew, unless they came of a message that is no longer in the feed.
local function for_next_pass(failures)
  if call('SISMEMBER', of_crawl('domains', my_crawl), FEED_DOMAIN) == 1 then return failures end
  local kept = {}
  for _, request in ipairs(failures) do
    if request:sub(HEAD_BYTES + 1, HEAD_BYTES + #PASS_ONLY) ~= PASS_ONLY then table.insert(kept, request) end
  end
  return kept
end

local function ask_for_seeds(crawl)
  call('HDEL', of_crawl('state', crawl), 'is_seeded', 'seeder')
  call('HSET', of_crawl('state', crawl), 'round_at', now)
end

local function restart_pass(crawl, domain)
  if count_queued(crawl, domain) > 0 then
    call('HSET', of_queue('pass', crawl, domain), 'is_restart', 1)
  end
  clear_pass(crawl, domain)
end

-- The requests in its memory are gone, and any domain's pages may have led to them.
local function lose_memory(worker, crawl)
  if call('HGET', of_worker('self', worker), 'relies_on_memory') ~= '1' then return end
  call('HDEL', of_worker('self', worker), 'relies_on_memory')
  for _, domain in ipairs(call('SMEMBERS', of_crawl('domains', crawl))) do
    if domain ~= FEED_DOMAIN then restart_pass(crawl, domain) end
  end
  ask_for_seeds(crawl)
end

-- Its cookies are gone. Without their login its requests would fetch the wrong pages.
local function end_session(crawl, domain)
  local pass = of_queue('pass', crawl, domain)
  call('HDEL', pass, 'owner')
  touched[domain] = true
  if call('HDEL', pass, 'has_session') == 1 then
    call('UNLINK', of_queue('given_up', crawl, domain))
    if count_queued(crawl, domain) > 0 then
      restart_pass(crawl, domain)
      call('HDEL', of_crawl('state', crawl), 'is_seeded', 'seeder')
    end
  end
end

function moves.open_pass(domain, was_halted)
  if call('HGET', of_crawl('state', my_crawl), 'opener') ~= me then return end
  local pass, given_up = of_queue('pass', my_crawl, domain), of_queue('given_up', my_crawl, domain)
  local carried = call('HVALS', given_up)
  call('UNLINK', given_up)
  local is_over = count_queued(my_crawl, domain) == 0 or (was_halted and has_only_retries(domain))
  if is_over and number(call('HGET', pass, 'leases')) == 0 then
    for _, request in ipairs(all_requests(domain)) do table.insert(carried, request) end
    carried = for_next_pass(carried)
    clear_pass(my_crawl, domain)
    -- A restart keeps its number, so that its items replace those of the first try.
    call('HINCRBY', pass, 'number', 1 - call('HDEL', pass, 'is_restart'))
  end
  call('HSET', pass, 'seeded_at', now)
  carry(domain, carried)
end

function moves.drop_passes()
  for _, domain in ipairs(call('SMEMBERS', of_crawl('domains', my_crawl))) do
    if domain ~= FEED_DOMAIN then
      clear_queue(my_crawl, domain)
      call('HDEL', of_queue('pass', my_crawl, domain), 'is_restart')
    end
  end
end

function moves.begin_round(_, due, as_of)
  local state = call('HMGET', of_crawl('state', my_crawl), 'is_seeded', 'leased', 'round_at')
  if not state[1] or number(state[2]) > 0 or number(state[3]) > as_of then return end
  for _, domain in ipairs(call('SMEMBERS', of_crawl('domains', my_crawl))) do
    if count_queued(my_crawl, domain) == 0 then
      local pass, given_up = of_queue('pass', my_crawl, domain), of_queue('given_up', my_crawl, domain)
      call('UNLINK', of_queue('seen', my_crawl, domain))
      call('HDEL', pass, 'visited')
      call('HINCRBY', pass, 'number', 1)
      if due[domain] then
        call('HSET', pass, 'seeded_at', now)
        call('SREM', of_crawl('seeded', my_crawl), domain)
        carry(domain, for_next_pass(call('HVALS', given_up)))
        call('UNLINK', given_up)
      end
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

function moves.opened()
  local state = of_crawl('state', my_crawl)
  if call('HGET', state, 'opener') == me then
    call('HDEL', state, 'opener')
    call('HSET', state, 'is_open', 1, 'round_at', now)
  end
end

function moves.mark_seeded()
  local state = of_crawl('state', my_crawl)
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

function moves.claim_seeding()
  local state = of_crawl('state', my_crawl)
  local is_open, is_seeded = unpack(call('HMGET', state, 'is_open', 'is_seeded'))
  if is_open and not is_seeded and call('HSETNX', state, 'seeder', me) == 1 then
    reply.seeded_domains = call('SMEMBERS', of_crawl('seeded', my_crawl))
  end
end

function moves.survey(_, cursor)
  local found = call('SSCAN', of_crawl('domains', my_crawl), cursor, 'COUNT', 500)
  reply.cursor = found[1]
  for _, domain in ipairs(found[2]) do
    local gate = read_gate(domain)
    local pass = call('HMGET', of_queue('pass', my_crawl, domain), 'leases', 'seeded_at')
    append('survey', {
      domain, gate.json, gate.version, count_queued(my_crawl, domain), number(pass[1]),
      call('HLEN', of_queue('given_up', my_crawl, domain)), number(pass[2]),
      is_used_by_another_crawl(domain),
    })
  end
end
