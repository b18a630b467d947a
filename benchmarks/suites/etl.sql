-- Cleaning and reshaping. Each query ends in a small summary, so that the time is not that of fetching its rows.
-- dedupe
SELECT count(*) AS n FROM (SELECT DISTINCT visitor, url, browser FROM hits) t;
-- latest_per_key
SELECT count(*) AS n, max(url) AS url, sum(price) AS spent FROM (
  SELECT url, price, row_number() OVER (PARTITION BY visitor ORDER BY seen DESC, id) AS place FROM hits) t
WHERE place = 1;
-- sessions
SELECT count(*) AS n FROM (
  SELECT duration, lag(duration) OVER (PARTITION BY visitor ORDER BY id) AS earlier FROM hits) t
WHERE duration > earlier + $n;
-- running_total
SELECT max(total) AS total FROM (
  SELECT sum(price) OVER (PARTITION BY region ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) AS total
  FROM hits) t;
-- explode
SELECT tag, count(*) AS n FROM (SELECT explode(tags) AS tag FROM hits) t GROUP BY tag ORDER BY tag;
-- nested
SELECT device.os AS os, sum(device.width) AS width FROM hits GROUP BY 1 ORDER BY 1;
-- wide_join
SELECT v.country, count(*) AS n, max(v.email) AS email, max(h.url) AS url, sum(h.price) AS spent
FROM hits h JOIN visitors v ON h.visitor = v.visitor GROUP BY v.country ORDER BY v.country;
-- anti_join
SELECT count(*) AS n FROM visitors v WHERE NOT EXISTS (SELECT 1 FROM hits h WHERE h.visitor = v.visitor AND browser = $n);
-- string_join
SELECT count(*) AS n, sum(p.hits) AS hits FROM hits h
LEFT JOIN (SELECT url, count(*) AS hits FROM hits WHERE browser = $n GROUP BY url) p ON h.url = p.url;
-- clean_text
SELECT upper(substr(trim(phrase), 1, 3)) AS start, count(*) AS n FROM hits WHERE phrase IS NOT NULL GROUP BY 1 ORDER BY 1;
