# The config of compose.yaml's services, which set these variables. Edits apply while they run.
state_dir: ${STATE_DIR}
database_url: ${DATABASE_URL}
redis_url: ${REDIS_URL}

watchlist: products.csv
# require_proxy: true           # nothing is fetched before `proxies import … --default`

fetcher:
  # Tell site owners who you are and how to reach you:
  # user_agent: "ExampleBot/1.0 (+https://example.org/bot; bot@example.org)"
  recrawl: 6h
