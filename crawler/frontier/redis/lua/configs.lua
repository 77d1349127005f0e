-- Workers whose configs differ. Each leaves alone the domains that only others know.

local function config_of(worker)
  local row = call('HMGET', of_worker('self', worker), 'config', 'config_at', 'seeds_from_config')
  return row[1], number(row[2]), row[3] == '1'
end

local function store_set(key, members)
  call('UNLINK', key)
  for first = 1, #members, 1000 do
    call('SADD', key, unpack(members, first, math.min(first + 999, #members)))
  end
end

-- Options in a config come before a mere listing, whose domain would get the defaults.
local function find_foreign(crawl)
  local workers, named, listed, digests = call('SMEMBERS', of_crawl('workers', crawl)), {}, {}, {}
  for _, worker in ipairs(workers) do
    local digest = config_of(worker)
    if digest and not digests[digest] then
      digests[digest] = true
      table.insert(named, of_worker('named', worker))
      table.insert(listed, of_worker('listed', worker))
    end
  end
  call('HSET', of_crawl('state', crawl), 'configs', #named)
  for _, worker in ipairs(workers) do
    local foreign, kept = of_worker('foreign', worker), of_worker('kept', worker)
    if #named > 1 and config_of(worker) then
      call('SUNIONSTORE', foreign, unpack(listed))
      call('SDIFFSTORE', foreign, foreign, of_worker('listed', worker))
      call('SUNIONSTORE', foreign, foreign, kept, unpack(named))
      call('SDIFFSTORE', foreign, foreign, of_worker('named', worker))
    else
      call('SUNIONSTORE', foreign, kept)
    end
  end
end

local function stop_seeding(worker, crawl, is_done)
  local seeders = of_crawl('seeders', crawl)
  for digest, seeder in pairs_of(seeders) do
    if seeder == worker and is_done then call('HSET', seeders, digest, '') end
    if seeder == worker and not is_done then call('HDEL', seeders, digest) end
  end
end

-- What an older config lacks has not been removed, so its workers go on leaving that alone.
local function retire_config(worker, crawl)
  local digest, since = config_of(worker)
  if not digest then return end
  local named, listed = of_worker('named', worker), of_worker('listed', worker)
  for _, other in ipairs(call('SMEMBERS', of_crawl('workers', crawl))) do
    local theirs, their_since, seeds_from_config = config_of(other)
    if seeds_from_config and theirs ~= digest and their_since < since then
      local foreign, kept = of_worker('foreign', other), of_worker('kept', other)
      call('SUNIONSTORE', named, named, listed)
      call('SINTERSTORE', foreign, foreign, named)
      call('SUNIONSTORE', kept, kept, foreign)
    end
  end
  call('HDEL', of_worker('self', worker), 'config', 'config_at', 'seeds_from_config')
  call('UNLINK', named, listed, of_worker('kept', worker))
  stop_seeding(worker, crawl, false)
  find_foreign(crawl)
  call('UNLINK', of_worker('foreign', worker))
end

function moves.declare(_, digest, named, listed, seeds_from_config, is_repeat)
  local before, seeders = config_of(me), of_crawl('seeders', my_crawl)
  if before and is_repeat then return end
  call('HSET', of_worker('self', me),
    'config', digest, 'config_at', now, 'seeds_from_config', seeds_from_config and 1 or 0)
  store_set(of_worker('named', me), named)
  store_set(of_worker('listed', me), listed)
  call('UNLINK', of_worker('kept', me))
  if before then call('HSETNX', seeders, digest, '') end  -- An edit brings its own seeds.
  -- Requests that were dropped for want of this config must not count as had.
  for _, domain in ipairs(call('SINTER', of_crawl('unknown', my_crawl), of_worker('named', me))) do
    call('SREM', of_crawl('unknown', my_crawl), domain)
    call('UNLINK', of_queue('seen', my_crawl, domain))
    call('HDEL', of_queue('pass', my_crawl, domain), 'visited')
    if not before then call('HDEL', seeders, digest) end
  end
  find_foreign(my_crawl)
end

local function note_if_unknown(domain, seeds_from_config)
  if seeds_from_config and call('SISMEMBER', of_worker('named', me), domain) == 0 then
    call('SADD', of_crawl('unknown', my_crawl), domain)
  end
end

-- A worker whose config names the domain, and has not declined the request.
local function next_taker(domain, request)
  local declined, mine = of_queue('declined', my_crawl, domain), config_of(me)
  for _, worker in ipairs(call('SMEMBERS', of_crawl('workers', my_crawl))) do
    local digest = config_of(worker)
    if digest and digest ~= mine and call('SISMEMBER', of_worker('named', worker), domain) == 1
      and call('SISMEMBER', declined, id_of(request) .. digest) == 0 then
      return worker
    end
  end
  return false
end

function moves.decline(domain, token, taker)
  local request, digest = leased(me, token), config_of(me)
  if request and digest then
    call('SADD', of_queue('declined', my_crawl, domain), id_of(request) .. digest)
  end
  if call('ZSCORE', WORKERS, taker) then return moves.pass_on(domain, token, taker) end
  moves.release(domain, token)
end

-- As `Keeper` in crawler/frontier/interface.py names them.
local function keeper_of(domain)
  if call('SISMEMBER', of_worker('foreign', me), domain) == 0 then return 'this' end
  for _, worker in ipairs(call('SMEMBERS', of_crawl('workers', my_crawl))) do
    if config_of(worker) and call('SISMEMBER', of_worker('foreign', worker), domain) == 0 then
      return 'other'
    end
  end
  return 'gone'
end

-- The leases that are out, and whether requests wait for a permit, on this worker's domains.
local function own_work(leases)
  local foreign = of_worker('foreign', me)
  for _, domain in ipairs(leases > 0 and call('SMEMBERS', foreign) or {}) do
    leases = leases - number(call('HGET', of_queue('pass', my_crawl, domain), 'leases'))
  end
  local blocked = of_crawl('blocked', my_crawl)
  return math.max(leases, call('HLEN', of_worker('leases', me))), #call('SDIFF', blocked, foreign) > 0
end
