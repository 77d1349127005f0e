SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.added_urls (
    id integer NOT NULL,
    url_key text NOT NULL,
    url text NOT NULL,
    at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.added_urls_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.added_urls_id_seq OWNED BY public.added_urls.id;
CREATE TABLE public.alerts (
    id integer NOT NULL,
    open_key text,
    kind text NOT NULL,
    subject text NOT NULL,
    message text NOT NULL,
    domain text,
    fired_at timestamp with time zone NOT NULL,
    resolved_at timestamp with time zone
);
CREATE SEQUENCE public.alerts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.alerts_id_seq OWNED BY public.alerts.id;
CREATE TABLE public.attempts (
    id bigint NOT NULL,
    url text NOT NULL,
    domain text NOT NULL,
    at timestamp with time zone NOT NULL,
    worker text NOT NULL,
    proxy text,
    proxy_id integer,
    try_number integer NOT NULL,
    status integer,
    verdict text NOT NULL,
    error text,
    ms integer NOT NULL,
    bytes bigint NOT NULL,
    delay_ms bigint
);
CREATE SEQUENCE public.attempts_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.attempts_id_seq OWNED BY public.attempts.id;
CREATE TABLE public.cache_entries (
    key text NOT NULL,
    checked_at timestamp with time zone NOT NULL,
    content_hash text NOT NULL,
    size bigint NOT NULL,
    details bytea NOT NULL,
    body bytea NOT NULL,
    reading bytea
);
ALTER TABLE ONLY public.cache_entries ALTER COLUMN body SET STORAGE EXTERNAL;
CREATE TABLE public.changes (
    id bigint NOT NULL,
    url_key text NOT NULL,
    url text NOT NULL,
    domain text NOT NULL,
    at timestamp with time zone NOT NULL,
    name text,
    sku text,
    currency text,
    field text NOT NULL,
    old text,
    new text
);
CREATE SEQUENCE public.changes_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.changes_id_seq OWNED BY public.changes.id;
CREATE TABLE public.domain_proxies (
    id integer NOT NULL,
    domain_id integer NOT NULL,
    proxy_id integer NOT NULL,
    is_active boolean DEFAULT true NOT NULL,
    priority integer DEFAULT 5 NOT NULL,
    last_used_at timestamp with time zone,
    success_count bigint DEFAULT '0'::bigint NOT NULL,
    failure_count bigint DEFAULT '0'::bigint NOT NULL,
    consecutive_failures integer DEFAULT 0 NOT NULL,
    avg_response_time_ms double precision,
    bytes_transferred bigint DEFAULT '0'::bigint NOT NULL,
    disabled_reason text,
    trial_at timestamp with time zone,
    failed_trials integer DEFAULT 0 NOT NULL,
    revision integer DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE SEQUENCE public.domain_proxies_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.domain_proxies_id_seq OWNED BY public.domain_proxies.id;
CREATE TABLE public.domain_states (
    domain text NOT NULL,
    crawl text NOT NULL,
    queued bigint NOT NULL,
    given_up bigint NOT NULL,
    concurrency integer NOT NULL,
    delay double precision NOT NULL,
    is_halted boolean NOT NULL,
    closed_until timestamp with time zone,
    reason text,
    last_request_at timestamp with time zone,
    updated_at timestamp with time zone NOT NULL,
    content_at timestamp with time zone,
    fruitless_since timestamp with time zone
);
CREATE TABLE public.domains (
    id integer NOT NULL,
    domain_name text NOT NULL,
    is_active boolean DEFAULT true NOT NULL,
    is_pooled boolean DEFAULT false NOT NULL,
    paused_at timestamp with time zone,
    resumed_at timestamp with time zone
);
CREATE SEQUENCE public.domains_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.domains_id_seq OWNED BY public.domains.id;
CREATE TABLE public.installation (
    id integer NOT NULL,
    database_id text NOT NULL,
    pools_revision bigint NOT NULL
);
CREATE TABLE public.items (
    id bigint NOT NULL,
    crawl text NOT NULL,
    domain text NOT NULL,
    pass_number bigint NOT NULL,
    request_key text NOT NULL,
    "position" integer NOT NULL,
    url text,
    at timestamp with time zone NOT NULL,
    item_type text NOT NULL,
    fields json NOT NULL
);
CREATE SEQUENCE public.items_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.items_id_seq OWNED BY public.items.id;
CREATE TABLE public.products (
    url_key text NOT NULL,
    "position" integer NOT NULL,
    url text NOT NULL,
    domain text NOT NULL,
    name text,
    sku text,
    gtin text,
    brand text,
    price numeric,
    currency text,
    availability text,
    checked_at timestamp with time zone NOT NULL,
    is_gone boolean NOT NULL,
    fields json NOT NULL
);
CREATE VIEW public.latest_prices AS
 SELECT products.url,
    products.domain,
    products."position",
    products.name,
    products.sku,
    products.gtin,
    products.brand,
    products.price,
    products.currency,
    products.availability,
    products.checked_at
   FROM public.products
  WHERE (NOT products.is_gone);
CREATE TABLE public.notices (
    id integer NOT NULL,
    destination text NOT NULL,
    level text NOT NULL,
    title text NOT NULL,
    body text NOT NULL,
    tries integer NOT NULL,
    at timestamp with time zone NOT NULL,
    next_try_at timestamp with time zone NOT NULL
);
CREATE SEQUENCE public.notices_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.notices_id_seq OWNED BY public.notices.id;
CREATE TABLE public.pages (
    url_key text NOT NULL,
    url text NOT NULL,
    domain text NOT NULL,
    status integer NOT NULL,
    content_hash text NOT NULL,
    fetched_at timestamp with time zone NOT NULL,
    checked_at timestamp with time zone NOT NULL,
    depth integer NOT NULL,
    proxy_id integer,
    entry_url text,
    visit_interval double precision,
    next_visit_at timestamp with time zone,
    is_claimed boolean DEFAULT false NOT NULL,
    changed_at timestamp with time zone,
    broken text,
    rules_hash text,
    text_hash text,
    title text,
    text text NOT NULL
);
CREATE VIEW public.price_changes AS
 SELECT changes.url,
    changes.domain,
    changes.name,
    changes.sku,
    changes.currency,
    (changes.old)::numeric AS old_price,
    (changes.new)::numeric AS new_price,
    changes.at
   FROM public.changes
  WHERE (changes.field = 'price'::text);
CREATE TABLE public.proxies (
    id integer NOT NULL,
    proxy_url text NOT NULL,
    proxy_port integer NOT NULL,
    proxy_protocol text DEFAULT 'http'::text NOT NULL,
    proxy_username text,
    proxy_password text,
    encrypted_password text,
    provider text,
    country_code text,
    price_per_gb double precision,
    is_active boolean DEFAULT true NOT NULL
);
CREATE SEQUENCE public.proxies_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.proxies_id_seq OWNED BY public.proxies.id;
CREATE TABLE public.rejects (
    id bigint NOT NULL,
    kind text NOT NULL,
    url text,
    host text,
    at timestamp with time zone NOT NULL,
    reason text NOT NULL,
    content text NOT NULL
);
CREATE SEQUENCE public.rejects_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE public.rejects_id_seq OWNED BY public.rejects.id;
CREATE TABLE public.treadlight_version (
    version_num character varying(32) NOT NULL
);
CREATE TABLE public.workers (
    name text NOT NULL,
    crawl text NOT NULL,
    is_watching boolean NOT NULL,
    started_at timestamp with time zone NOT NULL,
    seen_at timestamp with time zone NOT NULL,
    stopped_at timestamp with time zone
);
CREATE TABLE public.write_receipts (
    writer_id text NOT NULL,
    batch_number bigint NOT NULL,
    at timestamp with time zone NOT NULL
);
ALTER TABLE ONLY public.added_urls ALTER COLUMN id SET DEFAULT nextval('public.added_urls_id_seq'::regclass);
ALTER TABLE ONLY public.alerts ALTER COLUMN id SET DEFAULT nextval('public.alerts_id_seq'::regclass);
ALTER TABLE ONLY public.attempts ALTER COLUMN id SET DEFAULT nextval('public.attempts_id_seq'::regclass);
ALTER TABLE ONLY public.changes ALTER COLUMN id SET DEFAULT nextval('public.changes_id_seq'::regclass);
ALTER TABLE ONLY public.domain_proxies ALTER COLUMN id SET DEFAULT nextval('public.domain_proxies_id_seq'::regclass);
ALTER TABLE ONLY public.domains ALTER COLUMN id SET DEFAULT nextval('public.domains_id_seq'::regclass);
ALTER TABLE ONLY public.items ALTER COLUMN id SET DEFAULT nextval('public.items_id_seq'::regclass);
ALTER TABLE ONLY public.notices ALTER COLUMN id SET DEFAULT nextval('public.notices_id_seq'::regclass);
ALTER TABLE ONLY public.proxies ALTER COLUMN id SET DEFAULT nextval('public.proxies_id_seq'::regclass);
ALTER TABLE ONLY public.rejects ALTER COLUMN id SET DEFAULT nextval('public.rejects_id_seq'::regclass);
INSERT INTO public.added_urls VALUES (1, 'c0dbcbd7fe3532a23bd061edec0abbc2', 'http://added.test/by-api', '2026-12-27 11:26:55.416583+00');
INSERT INTO public.alerts VALUES (1, 'few_proxies:added.test', 'few_proxies', 'added.test', 'added.test has 1 active proxy, fewer than 3', 'added.test', '2026-12-27 11:26:54.334868+00', NULL);
INSERT INTO public.alerts VALUES (2, 'few_proxies:known.test', 'few_proxies', 'known.test', 'known.test has 1 active proxy, fewer than 3', 'known.test', '2026-12-27 11:26:54.334868+00', NULL);
INSERT INTO public.alerts VALUES (3, 'few_proxies:maps.test', 'few_proxies', 'maps.test', 'maps.test has 1 active proxy, fewer than 3', 'maps.test', '2026-12-27 11:26:54.334868+00', NULL);
INSERT INTO public.alerts VALUES (4, 'few_proxies:paused.test', 'few_proxies', 'paused.test', 'paused.test has 1 active proxy, fewer than 3', 'paused.test', '2026-12-27 11:26:54.334868+00', NULL);
INSERT INTO public.alerts VALUES (5, 'few_proxies:slow.test', 'few_proxies', 'slow.test', 'slow.test has 1 active proxy, fewer than 3', 'slow.test', '2026-12-27 11:26:54.334868+00', NULL);
INSERT INTO public.attempts VALUES (1, 'http://known.test/robots.txt', 'known.test', '2026-12-27 11:26:53.986987+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 14, 60, 0);
INSERT INTO public.attempts VALUES (2, 'http://maps.test/robots.txt', 'maps.test', '2026-12-27 11:26:53.987411+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 9, 60, 0);
INSERT INTO public.attempts VALUES (3, 'http://maps.test/', 'maps.test', '2026-12-27 11:26:54.010618+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 3, 207, 0);
INSERT INTO public.attempts VALUES (4, 'http://known.test/', 'known.test', '2026-12-27 11:26:54.010067+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 5, 240, 0);
INSERT INTO public.attempts VALUES (5, 'http://known.test/tea', 'known.test', '2026-12-27 11:26:54.049068+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 9, 334, 0);
INSERT INTO public.attempts VALUES (6, 'http://maps.test/edited', 'maps.test', '2026-12-27 11:26:54.049301+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 15, 152, 0);
INSERT INTO public.attempts VALUES (7, 'http://known.test/pot', 'known.test', '2026-12-27 11:26:54.098293+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 13, 334, 0);
INSERT INTO public.attempts VALUES (8, 'http://maps.test/untouched', 'maps.test', '2026-12-27 11:26:54.09857+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 128, 155, 0);
INSERT INTO public.attempts VALUES (9, 'http://known.test/old-cup', 'known.test', '2026-12-27 11:26:54.119884+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 301, 'redirect', NULL, 102, 35, 0);
INSERT INTO public.attempts VALUES (10, 'http://known.test/cup', 'known.test', '2026-12-27 11:26:54.232638+00', 'host:5311', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 3, 332, 0);
INSERT INTO public.attempts VALUES (11, 'http://known.test/', 'known.test', '2026-12-27 11:26:54.843172+00', 'host:5351', 'http://127.0.0.1:43671', 1, 1, 304, 'not_modified', NULL, 20, 33, 0);
INSERT INTO public.attempts VALUES (12, 'http://known.test/tea', 'known.test', '2026-12-27 11:26:54.861104+00', 'host:5351', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 7, 332, 0);
INSERT INTO public.attempts VALUES (13, 'http://known.test/pot', 'known.test', '2026-12-27 11:26:54.881712+00', 'host:5351', 'http://127.0.0.1:43671', 1, 1, 304, 'not_modified', NULL, 5, 38, 0);
INSERT INTO public.attempts VALUES (14, 'http://known.test/cup', 'known.test', '2026-12-27 11:26:54.897756+00', 'host:5351', 'http://127.0.0.1:43671', 1, 1, 304, 'not_modified', NULL, 11, 37, 0);
INSERT INTO public.attempts VALUES (15, 'http://known.test/old-cup', 'known.test', '2026-12-27 11:26:54.932439+00', 'host:5351', 'http://127.0.0.1:43671', 1, 1, 301, 'redirect', NULL, 5, 35, 0);
INSERT INTO public.attempts VALUES (16, 'http://known.test/', 'known.test', '2026-12-27 11:26:55.929322+00', 'host:5376', 'http://127.0.0.1:43671', 1, 1, 304, 'not_modified', NULL, 11, 33, 0);
INSERT INTO public.attempts VALUES (17, 'http://maps.test/index.xml', 'maps.test', '2026-12-27 11:26:55.929661+00', 'host:5376', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 9, 255, 7);
INSERT INTO public.attempts VALUES (18, 'http://known.test/tea', 'known.test', '2026-12-27 11:26:55.955378+00', 'host:5376', 'http://127.0.0.1:43671', 1, 1, 304, 'not_modified', NULL, 3, 37, 0);
INSERT INTO public.attempts VALUES (19, 'http://maps.test/first.xml', 'maps.test', '2026-12-27 11:26:55.961778+00', 'host:5376', 'http://127.0.0.1:43671', 1, 1, 200, 'ok', NULL, 6, 274, 0);
INSERT INTO public.attempts VALUES (20, 'http://known.test/pot', 'known.test', '2026-12-27 11:26:55.972669+00', 'host:5376', 'http://127.0.0.1:43671', 1, 1, 301, 'redirect', NULL, 3, 39, 0);
INSERT INTO public.cache_entries VALUES ('677b7a8bc20593cefc417bf9e9915c54471fcdf03d6a59594cfad151034e20b0', '2026-12-27 11:26:54.011973+00', 'fa87d0ae3f1b45d5152020a3ad36582504126fd6fcc2b1d57d1b9b42819ab0ba', 600, '\x7b22666f726d6174223a20312c20226b6579223a202236373762376138626332303539336365666334313762663965393931356335343437316663646630336436613539353934636661643135313033346532306230222c202275726c223a2022687474703a2f2f6d6170732e746573742f222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35342e3031313937332b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35342e3031313937332b30303a3030222c2022636f6e74656e745f68617368223a202266613837643061653366316234356435313532303230613361643336353832353034313236666436666363326231643537643162396234323831396162306261222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a2022746578742f68746d6c3b20636861727365743d7574662d38227d7d', '\x28b52ffd20923d03003286141890a939a0365f37350dae4152bac54244a4a3a82f10eef61856ebe8aec840d80fa4f85c0d475236984f986702853ca072ea76053c912fb9d8c0ad4e9011ae57443b02a77a7a8d276bb58e4ab6e406c3a201060053187050dc84cf0d7b0efc652cc9ca12', '\x5feb6c022da60a1b1e620184e900a77528b52ffd243399010097a44d617073b4536f6d6520746578742e206c696e6b206c696e6b92a72f656469746564aa2f756e746f7563686564c0c290907968b9eb');
INSERT INTO public.cache_entries VALUES ('98cd7abba28ea962a2a6efff4304e01e9921a1048435711a1878c9bfe865aba3', '2026-12-27 11:26:54.05672+00', 'd40fa92dc36ace46faa28f4af1cbabb2997cfafb1b670cc2b705eccc1a2b321c', 547, '\x7b22666f726d6174223a20312c20226b6579223a202239386364376162626132386561393632613261366566666634333034653031653939323161313034383433353731316131383738633962666538363561626133222c202275726c223a2022687474703a2f2f6d6170732e746573742f656469746564222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35342e3035363732302b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35342e3035363732302b30303a3030222c2022636f6e74656e745f68617368223a202264343066613932646333366163653436666161323866346166316362616262323939376366616662316236373063633262373035656363633161326233323163222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a2022746578742f68746d6c3b20636861727365743d7574662d38227d7d', '\x28b52ffd205c3d020032c40d13b0370778f8ce61c6529a2e8e9cc40deca9393c3de8c58c55c6e0874f8cd250c5ae4b85d178be39a13e37678f307bd00bb15a37d2010c0400ec1ce3e768630e2b590103', '\xd5659d689ce15f585237fa4845c86c1628b52ffd2418c1000097a6456469746564aa536f6d6520746578742e90c0c29090df1a9d92');
INSERT INTO public.cache_entries VALUES ('aa8629de407ec3dfd4cbe6d6d57b142d279dc34e698c3825f87ec87bb3b4b3dc', '2026-12-27 11:26:54.218566+00', '4c19cc5efe625b11d0d8f87abdf28f50ae091e1e01e46140981829a658ebd9c4', 556, '\x7b22666f726d6174223a20312c20226b6579223a202261613836323964653430376563336466643463626536643664353762313432643237396463333465363938633338323566383765633837626233623462336463222c202275726c223a2022687474703a2f2f6d6170732e746573742f756e746f7563686564222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35342e3231383536362b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35342e3231383536362b30303a3030222c2022636f6e74656e745f68617368223a202234633139636335656665363235623131643064386638376162646632386635306165303931653165303165343631343039383138323961363538656264396334222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a2022746578742f68746d6c3b20636861727365743d7574662d38227d7d', '\x28b52ffd205f55020062840e14a03907c868adf43ae14476668221d1908d4f159b46e9c7ac56d6e009be604ac1aa5e9785d57a780c923f0623baf1fa08ac51fa29a8d64d1ed00400ec1c43a8d1d01c42b20206', '\x44bc588951d49c433cffab10aa9b224c28b52ffd241bd9000097a9556e746f7563686564aa536f6d6520746578742e90c0c29090d3d37982');
INSERT INTO public.cache_entries VALUES ('08878c72229a05967c4c0e3afe299c8f30a8c9eeb5eee5e5d95e333fe90c5b78', '2026-12-27 11:26:55.931934+00', 'efe67007c884641a0f8638232c6c51b705e08399b6de7b95475bb36b1d88b04e', 624, '\x7b22666f726d6174223a20312c20226b6579223a202230383837386337323232396130353936376334633065336166653239396338663330613863396565623565656535653564393565333333666539306335623738222c202275726c223a2022687474703a2f2f6b6e6f776e2e746573742f222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35342e3031323433322b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35352e3933313933342b30303a3030222c2022636f6e74656e745f68617368223a202265666536373030376338383436343161306638363338323332633663353162373035653038333939623664653762393534373562623336623164383862303465222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a2022746578742f68746d6c3b20636861727365743d7574662d38222c202265746167223a20225c22686f6d655c22227d7d', '\x28b52ffd20a545030032461418a0291dc8f297c8b61a58d7e49269610ea664928923f62f4cbe7454d55c20817378cc6253452492f361ec750c0ea640c5d459159c612f96b0e0ac1b070dd5aa2524d8eec9eb63acbe74542c1b47f0001a07006618f8e766c01fdeb94bcfd1be0c20590103', '\x256b67b373ea13727d39996dc278918228b52ffd2438ad0100e40297a4486f6d65b9536f6d6520746578742e206c696e6b93a42f746561a42f706f74a82f6f6c642d637570c0c290900100b09526c26c1ce2');
INSERT INTO public.cache_entries VALUES ('38d502b148f2bd646a1718f2c26bcb3773447fca193d953384491e16b9df4a05', '2026-12-27 11:26:55.956347+00', '63e805dcc52a263ba2ffa9b115f2da0fe42852f515731d4dd365f850f01db608', 751, '\x7b22666f726d6174223a20312c20226b6579223a202233386435303262313438663262643634366131373138663263323662636233373733343437666361313933643935333338343439316531366239646634613035222c202275726c223a2022687474703a2f2f6b6e6f776e2e746573742f746561222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35342e3836353534382b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35352e3935363334372b30303a3030222c2022636f6e74656e745f68617368223a202236336538303564636335326132363362613266666139623131356632646130666534323835326635313537333164346464333635663835306630316462363038222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a2022746578742f68746d6c3b20636861727365743d7574662d38222c202265746167223a20225c225465612d392e35305c22227d7d', '\x28b52ffd20fd9d0500b28b251f504dea63022c33133103fd9fe90a6070024b949912d6eaf8f5d4e431333343cb926718a3db46150fc18f9cb4856ddd975a83d1fd5e8e9cd1462315180e12917c4861f7c520404031809677e291ce4a212092ce59a9b63cb8c4230f2f92a3241ef96849cd131291e47e5f90119b4a730e008919a5ad3f68b1ee9304dceff17b39726af4f06299fd7add74589725cf40eef7a8a584060900ec8c11f08d4cb332afeeffca9c9886d8e6855cc692ac2c01', '\xd05af90d3b016c084853793770f780df28b52ffd246211030097a3546561aa536f6d6520746578742e90c0c29188a46e616d65a3546561a3736b75a3546561a46774696ec0a56272616e64c0a57072696365a4392e3530a863757272656e6379a3455552ac617661696c6162696c697479c0a66669656c64738090ba6b62bb');
INSERT INTO public.cache_entries VALUES ('c568aa0229dd7ba82d324de5c655f83bb31f787f875833d2b350535958036eeb', '2026-12-27 11:26:54.904721+00', 'c3da5961453183fb0d96ce032e6b7e317d5e7484e5a1ce4d9fc22a20a1313ded', 749, '\x7b22666f726d6174223a20312c20226b6579223a202263353638616130323239646437626138326433323464653563363535663833626233316637383766383735383333643262333530353335393538303336656562222c202275726c223a2022687474703a2f2f6b6e6f776e2e746573742f637570222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35342e3233333734322b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35342e3930343732312b30303a3030222c2022636f6e74656e745f68617368223a202263336461353936313435333138336662306439366365303332653662376533313764356537343834653561316365346439666332326132306131333133646564222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a2022746578742f68746d6c3b20636861727365743d7574662d38222c202265746167223a20225c224375702d342e30305c22227d7d', '\x28b52ffd20fd8d0500b20b251e504bebe3b2e67cae9d3a304dc84cd3b2401de3227ab0519454a661660643bb945718a3db4611efc08facb0846ddd97d882d1fd568e9ad1c52211140a128f7c6861778724120801a4bc138d744e12033cb2392709730d2dd1c87688729644231fb9c4fc20f148eef704f9b0b9b0c61090965998fa83d4ea3e39c0fd1ebf95a3a646db21cbebd5eba6c3ba4b790572bf472c01680900ec8c11f08d4cb332afeeffca9c9886d8e6855cc692ac2c01', '\x34840c5d88a479b07b5abb94cb8fafcc28b52ffd246211030097a3437570aa536f6d6520746578742e90c0c29188a46e616d65a3437570a3736b75a3437570a46774696ec0a56272616e64c0a57072696365a4342e3030a863757272656e6379a3455552ac617661696c6162696c697479c0a66669656c64738090166432f0');
INSERT INTO public.cache_entries VALUES ('00a17bab25a36a124b31f8ae5864b14670a66a80fe56d224eb5caa25377534f5', '2026-12-27 11:26:55.932497+00', 'cfacbc73db3538b8a7421a4770310be6ca3b71269603ac83f0c8573d28a37245', 536, '\x7b22666f726d6174223a20312c20226b6579223a202230306131376261623235613336613132346233316638616535383634623134363730613636613830666535366432323465623563616132353337373533346635222c202275726c223a2022687474703a2f2f6d6170732e746573742f696e6465782e786d6c222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35352e3933323439372b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35352e3933323439372b30303a3030222c2022636f6e74656e745f68617368223a202263666163626337336462333533386238613734323161343737303331306265366361336237313236393630336163383366306338353733643238613337323435222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a20226170706c69636174696f6e2f6f637465742d73747265616d227d7d', '\x28b52ffd20c27503002246141780276e30e527a9a8f463082b0359657198913731442e2adad6a463922a7b4c2d0a61226ed72f0e01fbdbf745588b42a9a9237000c4135ea21c0b85ba1f630c51b0ba89317842dc86b6269d4578fb3c030900462000575f6df581a580a52ac3ab0c63e60d675610997a02', NULL);
INSERT INTO public.cache_entries VALUES ('cb5f787cadf21a2be38bb2e9006465608dca06c7c20e1e72c53517f2e30b5a87', '2026-12-27 11:26:55.962997+00', '71a4f966e402e909d9dfd5955ca6008b21a6340600c7815ee276e17c96dfc514', 567, '\x7b22666f726d6174223a20312c20226b6579223a202263623566373837636164663231613262653338626232653930303634363536303864636130366337633230653165373263353335313766326533306235613837222c202275726c223a2022687474703a2f2f6d6170732e746573742f66697273742e786d6c222c2022737461747573223a203230302c202266657463685f74696d65223a2022323032362d31322d32375431313a32363a35352e3936323939372b30303a3030222c2022636865636b65645f74696d65223a2022323032362d31322d32375431313a32363a35352e3936323939372b30303a3030222c2022636f6e74656e745f68617368223a202237316134663936366534303265393039643964666435393535636136303038623231613633343036303063373831356565323736653137633936646663353134222c202270726f78795f6964223a20312c2022706572736f6e616c223a2066616c73652c202268656164657273223a207b22636f6e74656e742d74797065223a20226170706c69636174696f6e2f6f637465742d73747265616d227d7d', '\x28b52ffd20d56d0400f2481d1b702576808d1dfa699f5ad037570543a326fc41da4834f40300040cecd91bc65c5a7cdfc48631375775a90a0a752069808a62196aa5543814a1126128554c79ee3de965ed75aec2cf289ceffcacbd5ed6302e1b10a4999e385e9a27007cc89dc4f1338e9ee7c95cceff3210bc69171078f68671030700530730a33063609a9b2290ea065ae575cc6619', NULL);
INSERT INTO public.changes VALUES (1, 'e970462e9959198c18c0289ae1eec0e7', 'http://known.test/tea', 'known.test', '2026-12-27 11:26:54.865+00', 'Tea', 'Tea', 'EUR', 'price', '10.00', '9.50');
INSERT INTO public.domain_proxies VALUES (1, 1, 1, true, 5, NULL, 0, 0, 0, NULL, 0, NULL, NULL, 0, 0, '2026-12-27 11:26:53.426209+00', '2026-12-27 11:26:53.426209+00');
INSERT INTO public.domain_proxies VALUES (4, 4, 1, true, 5, NULL, 0, 0, 0, NULL, 0, NULL, NULL, 0, 0, '2026-12-27 11:26:53.426209+00', '2026-12-27 11:26:53.426209+00');
INSERT INTO public.domain_proxies VALUES (5, 5, 1, true, 5, NULL, 0, 0, 0, NULL, 0, NULL, NULL, 0, 0, '2026-12-27 11:26:53.426209+00', '2026-12-27 11:26:53.426209+00');
INSERT INTO public.domain_proxies VALUES (2, 2, 1, true, 5, '2026-12-27 11:26:55.970929+00', 14, 0, 0, 9.545536660275204, 1919, NULL, NULL, 0, 0, '2026-12-27 11:26:53.426209+00', '2026-12-27 11:26:56.005594+00');
INSERT INTO public.domain_proxies VALUES (3, 3, 1, true, 5, '2026-12-27 11:26:55.957181+00', 6, 0, 0, 23.754880000000007, 1103, NULL, NULL, 0, 0, '2026-12-27 11:26:53.426209+00', '2026-12-27 11:26:56.005599+00');
INSERT INTO public.domain_states VALUES ('added.test', 'site', 2, 0, 1, 0, false, NULL, NULL, NULL, '2026-12-27 11:26:55.984601+00', NULL, NULL);
INSERT INTO public.domain_states VALUES ('dry.test', 'site', 2, 0, 1, 0, true, NULL, 'no usable proxy: its pool is empty or disabled', NULL, '2026-12-27 11:26:55.984601+00', NULL, NULL);
INSERT INTO public.domain_states VALUES ('maps.test', 'site', 3, 0, 1, 0, false, NULL, NULL, '2026-12-27 11:26:55.962997+00', '2026-12-27 11:26:55.984601+00', '2026-12-27 11:26:55.984601+00', NULL);
INSERT INTO public.domain_states VALUES ('paused.test', 'site', 1, 0, 1, 0, true, NULL, 'paused by an operator', NULL, '2026-12-27 11:26:55.984601+00', NULL, NULL);
INSERT INTO public.domain_states VALUES ('slow.test', 'site', 3, 0, 1, 0, false, NULL, NULL, NULL, '2026-12-27 11:26:55.984601+00', NULL, NULL);
INSERT INTO public.domain_states VALUES ('known.test', 'site', 3, 0, 1, 0, false, NULL, NULL, '2026-12-27 11:26:55.974013+00', '2026-12-27 11:26:56.170114+00', '2026-12-27 11:26:56.170114+00', NULL);
INSERT INTO public.domains VALUES (1, 'added.test', true, true, NULL, NULL);
INSERT INTO public.domains VALUES (2, 'known.test', true, true, NULL, NULL);
INSERT INTO public.domains VALUES (3, 'maps.test', true, true, NULL, NULL);
INSERT INTO public.domains VALUES (5, 'slow.test', true, true, NULL, NULL);
INSERT INTO public.domains VALUES (4, 'paused.test', false, true, '2026-12-27 11:26:55.348522+00', NULL);
INSERT INTO public.domains VALUES (6, 'dry.test', true, false, NULL, NULL);
INSERT INTO public.installation VALUES (1, 'af7a637f1cd14bb599e6584270ae3fe2', 1);
INSERT INTO public.pages VALUES ('f85c9625a1a3af3003916f3ea594b5f8', 'http://maps.test/', 'maps.test', 200, 'fa87d0ae3f1b45d5152020a3ad36582504126fd6fcc2b1d57d1b9b42819ab0ba', '2026-12-27 11:26:54.011+00', '2026-12-27 11:26:54.011+00', 0, 1, NULL, NULL, NULL, false, NULL, NULL, '', '16083a616b39b3cdbc4c6f6ebf07c3d6caabcdf29323d014f9dc27c6f73cccbf', 'Maps', 'Some text. link link');
INSERT INTO public.pages VALUES ('271ea4fc24726b959a2e4b66019fc000', 'http://maps.test/edited', 'maps.test', 200, 'd40fa92dc36ace46faa28f4af1cbabb2997cfafb1b670cc2b705eccc1a2b321c', '2026-12-27 11:26:54.056+00', '2026-12-27 11:26:54.056+00', 1, 1, NULL, NULL, NULL, false, NULL, NULL, '', '13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9', 'Edited', 'Some text.');
INSERT INTO public.pages VALUES ('cb92cf3556c4dd0435968687efa5452e', 'http://maps.test/untouched', 'maps.test', 200, '4c19cc5efe625b11d0d8f87abdf28f50ae091e1e01e46140981829a658ebd9c4', '2026-12-27 11:26:54.218+00', '2026-12-27 11:26:54.218+00', 1, 1, NULL, NULL, NULL, false, NULL, NULL, '', '13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9', 'Untouched', 'Some text.');
INSERT INTO public.pages VALUES ('6da04be4388ac1c9cf230c6b31061b50', 'http://known.test/pot', 'known.test', 200, '43ce701cbf2c12e199a0a956560d27a76a7abc8262b5dfd44c193e75aa108851', '2026-12-27 11:26:54.102+00', '2026-12-27 11:26:54.884+00', 1, 1, NULL, 3600, '2026-12-27 12:26:54.884+00', false, NULL, NULL, '', '13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9', 'Pot', 'Some text.');
INSERT INTO public.pages VALUES ('34d5c8f9a039172d7d629e4d8bedccf5', 'http://known.test/cup', 'known.test', 200, 'c3da5961453183fb0d96ce032e6b7e317d5e7484e5a1ce4d9fc22a20a1313ded', '2026-12-27 11:26:54.233+00', '2026-12-27 11:26:54.904+00', 1, 1, 'http://known.test/old-cup', 3600, '2026-12-27 12:26:54.904+00', false, NULL, NULL, '', '13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9', 'Cup', 'Some text.');
INSERT INTO public.pages VALUES ('87c3b9b3f44bea494f685c24769864b5', 'http://known.test/', 'known.test', 200, 'efe67007c884641a0f8638232c6c51b705e08399b6de7b95475bb36b1d88b04e', '2026-12-27 11:26:54.012+00', '2026-12-27 11:26:55.931+00', 0, 1, NULL, 3600, '2026-12-27 12:26:55.931+00', false, NULL, NULL, '', '9b5edd8e937aca808748df3772d377550ebefd6913865c5e558a565d730a4deb', 'Home', 'Some text. link link link');
INSERT INTO public.pages VALUES ('e970462e9959198c18c0289ae1eec0e7', 'http://known.test/tea', 'known.test', 200, '63e805dcc52a263ba2ffa9b115f2da0fe42852f515731d4dd365f850f01db608', '2026-12-27 11:26:54.865+00', '2026-12-27 11:26:55.956+00', 1, 1, NULL, 3600, '2026-12-27 12:26:55.956+00', false, '2026-12-27 11:26:54.865+00', NULL, '', '13b4c5aecd1b6d749afcee968fbf9c80f1ed1bbdbe1aaf25cb34ebd01144bbe9', 'Tea', 'Some text.');
INSERT INTO public.products VALUES ('6da04be4388ac1c9cf230c6b31061b50', 0, 'http://known.test/pot', 'known.test', 'Pot', 'Pot', NULL, NULL, 20.00, 'EUR', NULL, '2026-12-27 11:26:54.884+00', false, '{}');
INSERT INTO public.products VALUES ('34d5c8f9a039172d7d629e4d8bedccf5', 0, 'http://known.test/cup', 'known.test', 'Cup', 'Cup', NULL, NULL, 4.00, 'EUR', NULL, '2026-12-27 11:26:54.904+00', false, '{}');
INSERT INTO public.products VALUES ('e970462e9959198c18c0289ae1eec0e7', 0, 'http://known.test/tea', 'known.test', 'Tea', 'Tea', NULL, NULL, 9.50, 'EUR', NULL, '2026-12-27 11:26:55.956+00', false, '{}');
INSERT INTO public.proxies VALUES (1, '127.0.0.1', 43671, 'http', NULL, NULL, NULL, NULL, NULL, NULL, true);
INSERT INTO public.treadlight_version VALUES ('0005');
INSERT INTO public.workers VALUES ('host:5311', 'site', false, '2026-12-27 11:26:53.857531+00', '2026-12-27 11:26:54.290337+00', '2026-12-27 11:26:54.290337+00');
INSERT INTO public.workers VALUES ('host:5351', 'site', false, '2026-12-27 11:26:54.702489+00', '2026-12-27 11:26:55.010641+00', '2026-12-27 11:26:55.010641+00');
INSERT INTO public.workers VALUES ('host:5376', 'site', false, '2026-12-27 11:26:55.784811+00', '2026-12-27 11:26:56.170114+00', NULL);
INSERT INTO public.write_receipts VALUES ('86be77e91fbc470d9668e6545ffead1e', 3, '2026-12-27 11:26:54.277005+00');
INSERT INTO public.write_receipts VALUES ('41a280e1f7894fa4b7cdd55ad234b70c', 2, '2026-12-27 11:26:54.998386+00');
INSERT INTO public.write_receipts VALUES ('7d4d7e9fff264546ba3df9f435ba6349', 1, '2026-12-27 11:26:55.989137+00');
SELECT pg_catalog.setval('public.added_urls_id_seq', 1, true);
SELECT pg_catalog.setval('public.alerts_id_seq', 5, true);
SELECT pg_catalog.setval('public.attempts_id_seq', 20, true);
SELECT pg_catalog.setval('public.changes_id_seq', 1, true);
SELECT pg_catalog.setval('public.domain_proxies_id_seq', 5, true);
SELECT pg_catalog.setval('public.domains_id_seq', 6, true);
SELECT pg_catalog.setval('public.items_id_seq', 1, false);
SELECT pg_catalog.setval('public.notices_id_seq', 1, false);
SELECT pg_catalog.setval('public.proxies_id_seq', 1, true);
SELECT pg_catalog.setval('public.rejects_id_seq', 1, false);
ALTER TABLE ONLY public.added_urls
    ADD CONSTRAINT pk_added_urls PRIMARY KEY (id);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT pk_alerts PRIMARY KEY (id);
ALTER TABLE ONLY public.attempts
    ADD CONSTRAINT pk_attempts PRIMARY KEY (id);
ALTER TABLE ONLY public.cache_entries
    ADD CONSTRAINT pk_cache_entries PRIMARY KEY (key);
ALTER TABLE ONLY public.changes
    ADD CONSTRAINT pk_changes PRIMARY KEY (id);
ALTER TABLE ONLY public.domain_proxies
    ADD CONSTRAINT pk_domain_proxies PRIMARY KEY (id);
ALTER TABLE ONLY public.domain_states
    ADD CONSTRAINT pk_domain_states PRIMARY KEY (domain, crawl);
ALTER TABLE ONLY public.domains
    ADD CONSTRAINT pk_domains PRIMARY KEY (id);
ALTER TABLE ONLY public.installation
    ADD CONSTRAINT pk_installation PRIMARY KEY (id);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT pk_items PRIMARY KEY (id);
ALTER TABLE ONLY public.notices
    ADD CONSTRAINT pk_notices PRIMARY KEY (id);
ALTER TABLE ONLY public.pages
    ADD CONSTRAINT pk_pages PRIMARY KEY (url_key);
ALTER TABLE ONLY public.products
    ADD CONSTRAINT pk_products PRIMARY KEY (url_key, "position");
ALTER TABLE ONLY public.proxies
    ADD CONSTRAINT pk_proxies PRIMARY KEY (id);
ALTER TABLE ONLY public.rejects
    ADD CONSTRAINT pk_rejects PRIMARY KEY (id);
ALTER TABLE ONLY public.workers
    ADD CONSTRAINT pk_workers PRIMARY KEY (name);
ALTER TABLE ONLY public.write_receipts
    ADD CONSTRAINT pk_write_receipts PRIMARY KEY (writer_id);
ALTER TABLE ONLY public.treadlight_version
    ADD CONSTRAINT treadlight_version_pkc PRIMARY KEY (version_num);
ALTER TABLE ONLY public.domain_proxies
    ADD CONSTRAINT unique_domain_proxy UNIQUE (domain_id, proxy_id);
ALTER TABLE ONLY public.items
    ADD CONSTRAINT unique_item UNIQUE (crawl, domain, pass_number, request_key, "position");
ALTER TABLE ONLY public.added_urls
    ADD CONSTRAINT uq_added_urls_url_key UNIQUE (url_key);
ALTER TABLE ONLY public.alerts
    ADD CONSTRAINT uq_alerts_open_key UNIQUE (open_key);
ALTER TABLE ONLY public.domains
    ADD CONSTRAINT uq_domains_domain_name UNIQUE (domain_name);
CREATE INDEX ix_attempts_domain_at ON public.attempts USING btree (domain, at, verdict, ms);
CREATE INDEX ix_cache_entries_checked_at_size ON public.cache_entries USING btree (checked_at, size);
CREATE INDEX ix_changes_domain_at ON public.changes USING btree (domain, at);
CREATE INDEX ix_changes_url_key ON public.changes USING btree (url_key);
CREATE INDEX ix_domain_proxies_domain_id ON public.domain_proxies USING btree (domain_id);
CREATE INDEX ix_domain_proxies_domain_id_last_used_at ON public.domain_proxies USING btree (domain_id, last_used_at);
CREATE INDEX ix_domain_proxies_is_active ON public.domain_proxies USING btree (is_active);
CREATE INDEX ix_domain_proxies_proxy_id ON public.domain_proxies USING btree (proxy_id);
CREATE INDEX ix_pages_broken ON public.pages USING btree (domain) WHERE (broken IS NOT NULL);
CREATE INDEX ix_pages_domain_next_visit_at ON public.pages USING btree (domain, next_visit_at, is_claimed, checked_at, visit_interval);
ALTER TABLE ONLY public.domain_proxies
    ADD CONSTRAINT fk_domain_proxies_domain_id FOREIGN KEY (domain_id) REFERENCES public.domains(id) ON DELETE CASCADE;
ALTER TABLE ONLY public.domain_proxies
    ADD CONSTRAINT fk_domain_proxies_proxy_id FOREIGN KEY (proxy_id) REFERENCES public.proxies(id) ON DELETE CASCADE;
