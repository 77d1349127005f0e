BEGIN TRANSACTION;
CREATE TABLE added_urls (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	url_key TEXT NOT NULL, 
	url TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT uq_added_urls_url_key UNIQUE (url_key)
);
INSERT INTO "added_urls" VALUES(1,'c0dbcbd7fe3532a23bd061edec0abbc2','http://added.test/by-api','2026-12-27 11:26:49.136114');
CREATE TABLE alerts (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	open_key TEXT, 
	kind TEXT NOT NULL, 
	subject TEXT NOT NULL, 
	message TEXT NOT NULL, 
	domain TEXT, 
	fired_at DATETIME NOT NULL, 
	resolved_at DATETIME, 
	CONSTRAINT uq_alerts_open_key UNIQUE (open_key)
);
INSERT INTO "alerts" VALUES(1,'few_proxies:added.test','few_proxies','added.test','added.test has 1 active proxy, fewer than 3','added.test','2026-12-27 11:26:48.161748',NULL);
INSERT INTO "alerts" VALUES(2,'few_proxies:known.test','few_proxies','known.test','known.test has 1 active proxy, fewer than 3','known.test','2026-12-27 11:26:48.161748',NULL);
INSERT INTO "alerts" VALUES(3,'few_proxies:maps.test','few_proxies','maps.test','maps.test has 1 active proxy, fewer than 3','maps.test','2026-12-27 11:26:48.161748',NULL);
INSERT INTO "alerts" VALUES(4,'few_proxies:paused.test','few_proxies','paused.test','paused.test has 1 active proxy, fewer than 3','paused.test','2026-12-27 11:26:48.161748',NULL);
INSERT INTO "alerts" VALUES(5,'few_proxies:slow.test','few_proxies','slow.test','slow.test has 1 active proxy, fewer than 3','slow.test','2026-12-27 11:26:48.161748',NULL);
CREATE TABLE attempts (
	id INTEGER NOT NULL, 
	url TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	worker TEXT NOT NULL, 
	proxy TEXT, 
	proxy_id INTEGER, 
	try_number INTEGER NOT NULL, 
	status INTEGER, 
	verdict TEXT NOT NULL, 
	error TEXT, 
	ms INTEGER NOT NULL, 
	bytes BIGINT NOT NULL, delay_ms BIGINT, 
	CONSTRAINT pk_attempts PRIMARY KEY (id)
);
INSERT INTO "attempts" VALUES(1,'http://known.test/robots.txt','known.test','2026-12-27 11:26:47.988314','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,10,60,0);
INSERT INTO "attempts" VALUES(2,'http://maps.test/robots.txt','maps.test','2026-12-27 11:26:47.988550','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,8,60,0);
INSERT INTO "attempts" VALUES(3,'http://known.test/','known.test','2026-12-27 11:26:48.004977','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,6,240,0);
INSERT INTO "attempts" VALUES(4,'http://maps.test/','maps.test','2026-12-27 11:26:48.006065','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,18,207,0);
INSERT INTO "attempts" VALUES(5,'http://known.test/tea','known.test','2026-12-27 11:26:48.030920','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,5,334,0);
INSERT INTO "attempts" VALUES(6,'http://maps.test/edited','maps.test','2026-12-27 11:26:48.031071','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,8,152,0);
INSERT INTO "attempts" VALUES(7,'http://known.test/pot','known.test','2026-12-27 11:26:48.047983','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,16,334,0);
INSERT INTO "attempts" VALUES(8,'http://maps.test/untouched','maps.test','2026-12-27 11:26:48.053773','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,7,155,0);
INSERT INTO "attempts" VALUES(9,'http://known.test/old-cup','known.test','2026-12-27 11:26:48.061506','host:5208','http://127.0.0.1:42063',1,1,301,'redirect',NULL,3,35,0);
INSERT INTO "attempts" VALUES(10,'http://known.test/cup','known.test','2026-12-27 11:26:48.067480','host:5208','http://127.0.0.1:42063',1,1,200,'ok',NULL,2,332,0);
INSERT INTO "attempts" VALUES(11,'http://known.test/','known.test','2026-12-27 11:26:48.634924','host:5232','http://127.0.0.1:42063',1,1,304,'not_modified',NULL,22,33,0);
INSERT INTO "attempts" VALUES(12,'http://known.test/tea','known.test','2026-12-27 11:26:48.645520','host:5232','http://127.0.0.1:42063',1,1,200,'ok',NULL,4,332,0);
INSERT INTO "attempts" VALUES(13,'http://known.test/pot','known.test','2026-12-27 11:26:48.657608','host:5232','http://127.0.0.1:42063',1,1,304,'not_modified',NULL,4,38,0);
INSERT INTO "attempts" VALUES(14,'http://known.test/cup','known.test','2026-12-27 11:26:48.664935','host:5232','http://127.0.0.1:42063',1,1,304,'not_modified',NULL,3,37,0);
INSERT INTO "attempts" VALUES(15,'http://known.test/old-cup','known.test','2026-12-27 11:26:48.670975','host:5232','http://127.0.0.1:42063',1,1,301,'redirect',NULL,6,35,0);
INSERT INTO "attempts" VALUES(16,'http://known.test/','known.test','2026-12-27 11:26:49.581954','host:5253','http://127.0.0.1:42063',1,1,304,'not_modified',NULL,19,33,0);
INSERT INTO "attempts" VALUES(17,'http://maps.test/index.xml','maps.test','2026-12-27 11:26:49.583508','host:5253','http://127.0.0.1:42063',1,1,200,'ok',NULL,26,255,0);
INSERT INTO "attempts" VALUES(18,'http://known.test/tea','known.test','2026-12-27 11:26:49.609441','host:5253','http://127.0.0.1:42063',1,1,304,'not_modified',NULL,7,37,0);
INSERT INTO "attempts" VALUES(19,'http://maps.test/first.xml','maps.test','2026-12-27 11:26:49.623774','host:5253','http://127.0.0.1:42063',1,1,200,'ok',NULL,11,274,0);
INSERT INTO "attempts" VALUES(20,'http://known.test/pot','known.test','2026-12-27 11:26:49.636633','host:5253','http://127.0.0.1:42063',1,1,301,'redirect',NULL,8,39,0);
INSERT INTO "attempts" VALUES(21,'http://known.test/cup','known.test','2026-12-27 11:26:49.653293','host:5253','http://127.0.0.1:42063',1,1,304,'not_modified',NULL,7,37,0);
CREATE TABLE cache_entries (
	"key" TEXT NOT NULL, 
	checked_at DATETIME NOT NULL, 
	content_hash TEXT NOT NULL, 
	size BIGINT NOT NULL, 
	details BLOB NOT NULL, 
	body BLOB NOT NULL, reading BLOB, 
	CONSTRAINT pk_cache_entries PRIMARY KEY ("key")
);
CREATE TABLE changes (
	id INTEGER NOT NULL, 
	url_key TEXT NOT NULL, 
	url TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	at DATETIME NOT NULL, 
	name TEXT, 
	sku TEXT, 
	currency TEXT, 
	field TEXT NOT NULL, 
	old TEXT, 
	new TEXT, 
	CONSTRAINT pk_changes PRIMARY KEY (id)
);
INSERT INTO "changes" VALUES(1,'e970462e9959198c18c0289ae1eec0e7','http://known.test/tea','known.test','2026-12-27 11:26:48.647000','Tea','Tea','EUR','price','10.00','9.50');
CREATE TABLE domain_proxies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	domain_id INTEGER NOT NULL, 
	proxy_id INTEGER NOT NULL, 
	is_active BOOLEAN DEFAULT 1 NOT NULL, 
	priority INTEGER DEFAULT '5' NOT NULL, 
	last_used_at DATETIME, 
	success_count BIGINT DEFAULT '0' NOT NULL, 
	failure_count BIGINT DEFAULT '0' NOT NULL, 
	consecutive_failures INTEGER DEFAULT '0' NOT NULL, 
	avg_response_time_ms DOUBLE, 
	bytes_transferred BIGINT DEFAULT '0' NOT NULL, 
	disabled_reason TEXT, 
	trial_at DATETIME, 
	failed_trials INTEGER DEFAULT '0' NOT NULL, 
	revision INTEGER DEFAULT '0' NOT NULL, 
	created_at DATETIME DEFAULT CURRENT_TIMESTAMP NOT NULL, 
	updated_at DATETIME DEFAULT CURRENT_TIMESTAMP NOT NULL, 
	CONSTRAINT unique_domain_proxy UNIQUE (domain_id, proxy_id), 
	CONSTRAINT fk_domain_proxies_domain_id FOREIGN KEY(domain_id) REFERENCES domains (id) ON DELETE CASCADE, 
	CONSTRAINT fk_domain_proxies_proxy_id FOREIGN KEY(proxy_id) REFERENCES proxies (id) ON DELETE CASCADE
);
INSERT INTO "domain_proxies" VALUES(1,1,1,1,5,NULL,0,0,0,NULL,0,NULL,NULL,0,0,'2026-12-27 11:26:47','2026-12-27 11:26:47');
INSERT INTO "domain_proxies" VALUES(2,2,1,1,5,'2026-12-27 11:26:49.649614',15,0,0,8.29289719709696271365e+00,1956,NULL,NULL,0,0,'2026-12-27 11:26:47','2026-12-27 11:26:49.731548');
INSERT INTO "domain_proxies" VALUES(3,3,1,1,5,'2026-12-27 11:26:49.613879',6,0,0,1.21712000000000024617e+01,1103,NULL,NULL,0,0,'2026-12-27 11:26:47','2026-12-27 11:26:49.673320');
INSERT INTO "domain_proxies" VALUES(4,4,1,1,5,NULL,0,0,0,NULL,0,NULL,NULL,0,0,'2026-12-27 11:26:47','2026-12-27 11:26:47');
INSERT INTO "domain_proxies" VALUES(5,5,1,1,5,NULL,0,0,0,NULL,0,NULL,NULL,0,0,'2026-12-27 11:26:47','2026-12-27 11:26:47');
CREATE TABLE domain_states (
	domain TEXT NOT NULL, 
	crawl TEXT NOT NULL, 
	queued BIGINT NOT NULL, 
	given_up BIGINT NOT NULL, 
	concurrency INTEGER NOT NULL, 
	delay DOUBLE NOT NULL, 
	is_halted BOOLEAN NOT NULL, 
	closed_until DATETIME, 
	reason TEXT, 
	last_request_at DATETIME, 
	updated_at DATETIME NOT NULL, content_at DATETIME, fruitless_since DATETIME, 
	CONSTRAINT pk_domain_states PRIMARY KEY (domain, crawl)
);
INSERT INTO "domain_states" VALUES('known.test','site',2,0,1,0.0,0,NULL,NULL,'2026-12-27 11:26:49.656968','2026-12-27 11:26:49.770456','2026-12-27 11:26:49.770456',NULL);
INSERT INTO "domain_states" VALUES('maps.test','site',3,0,1,0.0,0,NULL,NULL,'2026-12-27 11:26:49.624763','2026-12-27 11:26:49.770456','2026-12-27 11:26:49.770456',NULL);
INSERT INTO "domain_states" VALUES('added.test','site',2,0,1,0.0,0,NULL,NULL,NULL,'2026-12-27 11:26:49.611143',NULL,NULL);
INSERT INTO "domain_states" VALUES('dry.test','site',2,0,1,0.0,1,NULL,'no usable proxy: its pool is empty or disabled',NULL,'2026-12-27 11:26:49.611143',NULL,NULL);
INSERT INTO "domain_states" VALUES('paused.test','site',1,0,1,0.0,1,NULL,'paused by an operator',NULL,'2026-12-27 11:26:49.611143',NULL,NULL);
INSERT INTO "domain_states" VALUES('slow.test','site',3,0,1,0.0,0,NULL,NULL,NULL,'2026-12-27 11:26:49.611143',NULL,NULL);
CREATE TABLE domains (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	domain_name TEXT NOT NULL, 
	is_active BOOLEAN DEFAULT 1 NOT NULL, 
	is_pooled BOOLEAN DEFAULT 0 NOT NULL, paused_at DATETIME, resumed_at DATETIME, 
	CONSTRAINT uq_domains_domain_name UNIQUE (domain_name)
);
INSERT INTO "domains" VALUES(1,'added.test',1,1,NULL,NULL);
INSERT INTO "domains" VALUES(2,'known.test',1,1,NULL,NULL);
INSERT INTO "domains" VALUES(3,'maps.test',1,1,NULL,NULL);
INSERT INTO "domains" VALUES(4,'paused.test',0,1,'2026-12-27 11:26:49.093152',NULL);
INSERT INTO "domains" VALUES(5,'slow.test',1,1,NULL,NULL);
INSERT INTO "domains" VALUES(6,'dry.test',1,0,NULL,NULL);
CREATE TABLE installation (
	id INTEGER NOT NULL, 
	database_id TEXT NOT NULL, 
	pools_revision BIGINT NOT NULL, 
	CONSTRAINT pk_installation PRIMARY KEY (id)
);
INSERT INTO "installation" VALUES(1,'b6a735675b364d19b5492f125df80f83',1);
CREATE TABLE items (
	id INTEGER NOT NULL, 
	crawl TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	pass_number BIGINT NOT NULL, 
	request_key TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	url TEXT, 
	at DATETIME NOT NULL, 
	item_type TEXT NOT NULL, 
	fields JSON NOT NULL, 
	CONSTRAINT pk_items PRIMARY KEY (id), 
	CONSTRAINT unique_item UNIQUE (crawl, domain, pass_number, request_key, position)
);
CREATE TABLE notices (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	destination TEXT NOT NULL, 
	level TEXT NOT NULL, 
	title TEXT NOT NULL, 
	body TEXT NOT NULL, 
	tries INTEGER NOT NULL, 
	at DATETIME NOT NULL, 
	next_try_at DATETIME NOT NULL
);
CREATE TABLE pages (
	url_key TEXT NOT NULL, 
	url TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	status INTEGER NOT NULL, 
	content_hash TEXT NOT NULL, 
	fetched_at DATETIME NOT NULL, 
	checked_at DATETIME NOT NULL, 
	depth INTEGER NOT NULL, 
	proxy_id INTEGER, 
	entry_url TEXT, 
	visit_interval DOUBLE, 
	next_visit_at DATETIME, 
	is_claimed BOOLEAN DEFAULT 0 NOT NULL, 
	changed_at DATETIME, 
	broken TEXT, 
	rules_hash TEXT, 
	text_hash TEXT, 
	title TEXT, 
	text TEXT NOT NULL, 
	CONSTRAINT pk_pages PRIMARY KEY (url_key)
);
INSERT INTO "pages" VALUES('271ea4fc24726b959a2e4b66019fc000','http://maps.test/edited','maps.test',200,'d40fa92dc36ace46faa28f4af1cbabb2997cfafb1b670cc2b705eccc1a2b321c','2026-12-27 11:26:48.037000','2026-12-27 11:26:48.037000',1,1,NULL,NULL,NULL,0,NULL,NULL,'','13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9','Edited','Some text.');
INSERT INTO "pages" VALUES('34d5c8f9a039172d7d629e4d8bedccf5','http://known.test/cup','known.test',200,'c3da5961453183fb0d96ce032e6b7e317d5e7484e5a1ce4d9fc22a20a1313ded','2026-12-27 11:26:48.068000','2026-12-27 11:26:49.656000',1,1,'http://known.test/old-cup',3600.0,'2026-12-27 12:26:49.656000',0,NULL,NULL,'','13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9','Cup','Some text.');
INSERT INTO "pages" VALUES('6da04be4388ac1c9cf230c6b31061b50','http://known.test/pot','known.test',200,'43ce701cbf2c12e199a0a956560d27a76a7abc8262b5dfd44c193e75aa108851','2026-12-27 11:26:48.053000','2026-12-27 11:26:48.659000',1,1,NULL,3600.0,'2026-12-27 12:26:48.659000',0,NULL,NULL,'','13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9','Pot','Some text.');
INSERT INTO "pages" VALUES('87c3b9b3f44bea494f685c24769864b5','http://known.test/','known.test',200,'efe67007c884641a0f8638232c6c51b705e08399b6de7b95475bb36b1d88b04e','2026-12-27 11:26:48.006000','2026-12-27 11:26:49.584000',0,1,NULL,3600.0,'2026-12-27 12:26:49.584000',0,NULL,NULL,'','9b5edd8e937aca808748df3772d377550ebefd6913865c5e558a565d730a4deb','Home','Some text. link link link');
INSERT INTO "pages" VALUES('cb92cf3556c4dd0435968687efa5452e','http://maps.test/untouched','maps.test',200,'4c19cc5efe625b11d0d8f87abdf28f50ae091e1e01e46140981829a658ebd9c4','2026-12-27 11:26:48.056000','2026-12-27 11:26:48.056000',1,1,NULL,NULL,NULL,0,NULL,NULL,'','13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9','Untouched','Some text.');
INSERT INTO "pages" VALUES('e970462e9959198c18c0289ae1eec0e7','http://known.test/tea','known.test',200,'63e805dcc52a263ba2ffa9b115f2da0fe42852f515731d4dd365f850f01db608','2026-12-27 11:26:48.647000','2026-12-27 11:26:49.612000',1,1,NULL,3600.0,'2026-12-27 12:26:49.612000',0,'2026-12-27 11:26:48.647000',NULL,'','13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9','Tea','Some text.');
INSERT INTO "pages" VALUES('f85c9625a1a3af3003916f3ea594b5f8','http://maps.test/','maps.test',200,'fa87d0ae3f1b45d5152020a3ad36582504126fd6fcc2b1d57d1b9b42819ab0ba','2026-12-27 11:26:48.021000','2026-12-27 11:26:48.021000',0,1,NULL,NULL,NULL,0,NULL,NULL,'','16083a616b39b3cdbc4c6f6ebf07c3d6caabcdf29323d014f9dc27c6f73cccbf','Maps','Some text. link link');
CREATE TABLE products (
	url_key TEXT NOT NULL, 
	position INTEGER NOT NULL, 
	url TEXT NOT NULL, 
	domain TEXT NOT NULL, 
	name TEXT, 
	sku TEXT, 
	gtin TEXT, 
	brand TEXT, 
	price TEXT, 
	currency TEXT, 
	availability TEXT, 
	checked_at DATETIME NOT NULL, 
	is_gone BOOLEAN NOT NULL, 
	fields JSON NOT NULL, 
	CONSTRAINT pk_products PRIMARY KEY (url_key, position)
);
INSERT INTO "products" VALUES('34d5c8f9a039172d7d629e4d8bedccf5',0,'http://known.test/cup','known.test','Cup','Cup',NULL,NULL,'4.00','EUR',NULL,'2026-12-27 11:26:49.656000',0,'{}');
INSERT INTO "products" VALUES('6da04be4388ac1c9cf230c6b31061b50',0,'http://known.test/pot','known.test','Pot','Pot',NULL,NULL,'20.00','EUR',NULL,'2026-12-27 11:26:48.659000',0,'{}');
INSERT INTO "products" VALUES('e970462e9959198c18c0289ae1eec0e7',0,'http://known.test/tea','known.test','Tea','Tea',NULL,NULL,'9.50','EUR',NULL,'2026-12-27 11:26:49.612000',0,'{}');
CREATE TABLE proxies (
	id INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	proxy_url TEXT NOT NULL, 
	proxy_port INTEGER NOT NULL, 
	proxy_protocol TEXT DEFAULT 'http' NOT NULL, 
	proxy_username TEXT, 
	proxy_password TEXT, 
	encrypted_password TEXT, 
	provider TEXT, 
	country_code TEXT, 
	price_per_gb DOUBLE, 
	is_active BOOLEAN DEFAULT 1 NOT NULL
);
INSERT INTO "proxies" VALUES(1,'127.0.0.1',42063,'http',NULL,NULL,NULL,NULL,NULL,NULL,1);
CREATE TABLE rejects (
	id INTEGER NOT NULL, 
	kind TEXT NOT NULL, 
	url TEXT, 
	host TEXT, 
	at DATETIME NOT NULL, 
	reason TEXT NOT NULL, 
	content TEXT NOT NULL, 
	CONSTRAINT pk_rejects PRIMARY KEY (id)
);
CREATE TABLE treadlight_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT treadlight_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "treadlight_version" VALUES('0005');
CREATE TABLE workers (
	name TEXT NOT NULL, 
	crawl TEXT NOT NULL, 
	is_watching BOOLEAN NOT NULL, 
	started_at DATETIME NOT NULL, 
	seen_at DATETIME NOT NULL, 
	stopped_at DATETIME, 
	CONSTRAINT pk_workers PRIMARY KEY (name)
);
INSERT INTO "workers" VALUES('host:5208','site',0,'2026-12-27 11:26:47.838117','2026-12-27 11:26:48.133023','2026-12-27 11:26:48.133023');
INSERT INTO "workers" VALUES('host:5232','site',0,'2026-12-27 11:26:48.464875','2026-12-27 11:26:48.767938','2026-12-27 11:26:48.767938');
INSERT INTO "workers" VALUES('host:5253','site',0,'2026-12-27 11:26:49.423210','2026-12-27 11:26:49.770456',NULL);
CREATE TABLE write_receipts (
	writer_id TEXT NOT NULL, 
	batch_number BIGINT NOT NULL, 
	at DATETIME NOT NULL, 
	CONSTRAINT pk_write_receipts PRIMARY KEY (writer_id)
);
INSERT INTO "write_receipts" VALUES('15e457a6169c418ea5d99615f90d3064',1,'2026-12-27 11:26:48.101251');
INSERT INTO "write_receipts" VALUES('b2d587a524b64e46a83875de68b306f3',1,'2026-12-27 11:26:48.736248');
INSERT INTO "write_receipts" VALUES('5067aab89e0e41f6a4f8977adc4772d4',2,'2026-12-27 11:26:49.726916');
CREATE INDEX ix_domain_proxies_domain_id ON domain_proxies (domain_id);
CREATE INDEX ix_domain_proxies_proxy_id ON domain_proxies (proxy_id);
CREATE INDEX ix_domain_proxies_is_active ON domain_proxies (is_active);
CREATE INDEX ix_domain_proxies_domain_id_last_used_at ON domain_proxies (domain_id, last_used_at);
CREATE INDEX ix_cache_entries_checked_at_size ON cache_entries (checked_at, size);
CREATE INDEX ix_changes_domain_at ON changes (domain, at);
CREATE INDEX ix_changes_url_key ON changes (url_key);
CREATE VIEW latest_prices AS
        SELECT url, domain, position, name, sku, gtin, brand, CAST(price AS NUMERIC) AS price,
            currency, availability, checked_at
        FROM products WHERE NOT is_gone;
CREATE VIEW price_changes AS
        SELECT url, domain, name, sku, currency, CAST("old" AS NUMERIC) AS old_price,
            CAST("new" AS NUMERIC) AS new_price, at
        FROM changes WHERE field = 'price';
CREATE INDEX ix_attempts_domain_at ON attempts (domain, at, verdict, ms);
CREATE INDEX ix_pages_domain_next_visit_at ON pages (domain, next_visit_at, is_claimed, checked_at, visit_interval);
CREATE INDEX ix_pages_broken ON pages (domain) WHERE broken IS NOT NULL;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('proxies',1);
INSERT INTO "sqlite_sequence" VALUES('domains',6);
INSERT INTO "sqlite_sequence" VALUES('domain_proxies',5);
INSERT INTO "sqlite_sequence" VALUES('alerts',5);
INSERT INTO "sqlite_sequence" VALUES('added_urls',1);
COMMIT;
PRAGMA user_version = 0;
