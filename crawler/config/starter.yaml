# treadlight's config. Uncomment what you need; times and concurrency show their defaults.
# Write a duration as 45 (seconds), 10m, 6h or 7d, and an environment variable as ${NAME}.

# watchlist: products.csv       # or .xlsx, with columns product, our_price and url; see `report`
# state_dir: .treadlight        # the default database, the frontier, the cache and logs
# database_url: postgresql://user:${DB_PASSWORD}@localhost/treadlight    # default: SQLite
# max_concurrency: 64           # open requests, over all domains
# max_wait: 10m                 # a longer wait ends the run with status 3

fetcher:                        # for every domain that does not say otherwise
  # Tell site owners who you are and how to reach you:
  # user_agent: "ExampleBot/1.0 (+https://example.org/bot; bot@example.org)"
  # request_delay: 3            # the least gap between requests; robots.txt can raise it
  # request_jitter: 1           # the most that is added to each gap at random
  # concurrency: 1
  # timeout: 30s
  # challenge_backoff: 30s      # the first pause after a captcha or 429; it doubles
  # cache_ttl: 24h              # how long the cache answers before the site is asked again

# tables:                       # typed tables, with a history, for your own spiders' items
#   books: {item: Book, key: [isbn]}

domains:
  # shop.example:               # subdomains share its pace and its proxies
  #   start_urls: [https://shop.example/]
  #   follow: ['^/products/']   # true, false, or regular expressions
  #   deny: ['[?&]sort=']
  #   max_pages: 1000
  #   cookies: {country: DE}    # for a consent wall, or a shop with several currencies
  #   confirm_changes: true     # a new price needs a second visit to agree
