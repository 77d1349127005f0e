-- Every key, and what one call shares. The files of this folder are joined into one script.
--
-- A queued request is one string: 4 bytes of rank, 8 of id, 8 of key, then its payload. So
-- requests sort by priority and then by age, as crawler/frontier/formats.py expects.

local PREFIX = 'treadlight:'
local META = PREFIX .. 'meta'        -- hash: version, database, tick, skew, resumed_at, quiet_until,
                                     --         next_id
local WORKERS = PREFIX .. 'workers'  -- zset: worker -> when it counts as dead
local FEED_DOMAIN = '*'
local AFTER_SEEDS = 'seeds'
local NEVER = math.huge

-- gate:    hash of gate (JSON), version, opens_at, limit, spacing, permits, sender, spaced_until,
--          noted
-- crawls:  set of the crawls that visit the domain
-- notes:   hash of name -> value
-- noted:   zset of name -> when it was written, in microseconds
local function of_domain(kind, domain)
  return PREFIX .. 'domain:' .. domain .. ':' .. kind
end

-- self:    hash of crawl, call (the number of its last one), team, listens_since, relies_on_memory,
--          config (its digest), config_at, seeds_from_config
-- permits: hash of token -> domain
-- leases:  hash of token -> domain, NUL, request
-- read:    hash of domain -> the latest note it has been given
-- pins:    set of the domains that rely on its cookies
-- turns:   set of the domains whose `turn` it is
-- ready:   zset like its crawl's, of the domains in those two sets
-- named, listed: sets of the domains in its config, and in its watchlist
-- foreign: set of the domains that it leaves to workers with another config
-- kept:    set of those among them whose workers had a newer config, and have gone
local function of_worker(kind, worker)
  return PREFIX .. 'worker:' .. worker .. ':' .. kind
end

-- state:   hash of opener, is_open, seeder, is_seeded, leased, first_pass, heard_at, round_at,
--          is_tied, configs (how many different ones its workers have)
-- ready:   zset of domain -> when its next request may go
-- domains, seeded, workers: sets
-- teams:   set of the `--workers` commands that have joined this run
-- blocked: set of the domains whose requests wait for a permit to return, perhaps another crawl's
-- carrying: set of the domains whose earlier failures wait for the seeds
-- fed:     list of the feed's messages since the crawl was last idle, to replay in a restart
-- seeders: hash of config digest -> the worker that queues its seeds, or '' when they are queued
-- unknown: set of the domains whose requests have gone to a worker whose config does not name them
-- deaths:  hash of request id -> workers that died holding it
local function of_crawl(kind, crawl)
  return PREFIX .. 'crawl:' .. crawl .. ':' .. kind
end

-- pass:    hash of number, visited, leases, owner, has_session, is_restart, seeded_at, has_seeds,
--          turn (the worker that has its next request in memory)
-- queue:   zset of requests
-- later:   zset of request -> when it may be tried again
-- seen:    set of keys
-- given_up: hash of key -> request
-- failed:  set of the keys of the last pass's failures that were not carried over
-- declined: set of a request's id and the digest of a config that does not want it
-- shelves: set of names
-- shelf NAME: list of requests
local function of_queue(kind, crawl, domain)
  return PREFIX .. 'crawl:' .. crawl .. ':' .. domain .. ':' .. kind
end

local call = redis.call
local clock = call('TIME')
local asked = cmsgpack.unpack(ARGV[1])
local me, my_crawl = asked.worker, asked.crawl

-- More than a call can be under way before its worker gives up on it.
local SMALLEST_STEP = 15

-- Redis has only a wall clock, so `skew` makes up for its steps. The last call's time shows a step
-- back, and the caller's monotonic clock a step forward.
local function steady_time()
  local wall, stored = clock[1] + clock[2] / 1e6, call('HMGET', META, 'tick', 'skew')
  local tick, skew = tonumber(stored[1]) or 0, tonumber(stored[2]) or 0
  local expected = math.max(tick, asked.now or 0)
  local has_jumped = asked.now and math.abs(wall + skew - expected) > SMALLEST_STEP
  if not has_jumped and wall + skew >= tick then return wall + skew, skew end
  call('HSET', META, 'skew', expected - wall)
  return expected, expected - wall
end

local now, skew = steady_time()
local reply = {now = now, skew = skew}

local function number(value, default)
  return tonumber(value) or default or 0
end

local function pairs_of(hash)
  local flat, at = call('HGETALL', hash), -1
  return function()
    at = at + 2
    return flat[at], flat[at + 1]
  end
end

local function append(name, value)
  reply[name] = reply[name] or {}
  table.insert(reply[name], value)
end
