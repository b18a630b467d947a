-- One wide table, with strings, many groups and top-N. `$n` is a digit that the seed chooses.
-- count
SELECT count(*) AS hits, count(referrer) AS referred, avg(duration) AS duration FROM hits WHERE browser <> $n;
-- distinct_users
SELECT count(DISTINCT visitor) AS visitors FROM hits;
-- distinct_phrases
SELECT count(DISTINCT phrase) AS phrases FROM hits;
-- by_region
SELECT region, count(DISTINCT visitor) AS visitors, sum(price) AS spent FROM hits GROUP BY region
ORDER BY visitors DESC, region LIMIT 10;
-- top_visitors
SELECT visitor, count(*) AS hits FROM hits GROUP BY visitor ORDER BY hits DESC, visitor LIMIT 10;
-- top_phrases
SELECT phrase, count(*) AS hits FROM hits WHERE phrase <> '' GROUP BY phrase ORDER BY hits DESC, phrase LIMIT 10;
-- top_urls
SELECT url, count(*) AS hits FROM hits GROUP BY url ORDER BY hits DESC, url LIMIT 10;
-- many_groups
SELECT id, visitor, count(*) AS hits, avg(duration) AS duration FROM hits GROUP BY id, visitor
ORDER BY hits DESC, id LIMIT 10;
-- by_minute
SELECT visitor, extract(minute FROM seen) AS m, phrase, count(*) AS hits FROM hits GROUP BY 1, 2, 3
ORDER BY hits DESC, visitor, m, phrase NULLS FIRST LIMIT 10;
-- search
SELECT phrase, min(url) AS url, count(*) AS hits FROM hits WHERE url LIKE '%/$n$n/%' AND phrase <> ''
GROUP BY phrase ORDER BY hits DESC, phrase LIMIT 10;
-- lengths
SELECT browser, avg(length(url)) AS length FROM hits GROUP BY browser ORDER BY browser;
-- latest
SELECT * FROM hits WHERE region <> $n ORDER BY seen DESC, id LIMIT 10;
-- point
SELECT id, url FROM hits WHERE id = $n23456;
