CREATE TEMP VIEW l AS SELECT * FROM VALUES (1, 1, 'a'), (1, 2, 'b'), (2, NULL, 'a'), (3, 3, NULL), (NULL, 4, 'c'), (3, 3, NULL) t(k, v, s);
CREATE TEMP VIEW r AS SELECT * FROM VALUES (1, 10), (1, 20), (2, NULL), (4, 40), (NULL, 50) t(k, w);
CREATE TEMP VIEW nothing AS SELECT * FROM l WHERE k > 100;

-- Subqueries
SELECT k, (SELECT count(*) FROM r WHERE r.k = l.k) AS n, (SELECT collect_list(1) FROM r WHERE r.k = l.k) AS ones FROM l;
--> k: int | n: bigint | ones: array<int>
--> 1 | 2 | [1, 1]
--> 1 | 2 | [1, 1]
--> 2 | 1 | [1]
--> 3 | 0 | []
--> 3 | 0 | []
--> NULL | 0 | []
SELECT k, (SELECT count(w) + l.v FROM r WHERE r.k < l.k) AS n FROM l;
--> error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE
SELECT k, (SELECT count(*) FROM r WHERE r.k = l.k HAVING count(*) < 2) AS n FROM l;
--> k: int | n: bigint
--> 1 | NULL
--> 1 | NULL
--> 2 | 1
--> 3 | 0
--> 3 | 0
--> NULL | 0
SELECT k, (SELECT w FROM r WHERE r.k = l.k) AS w FROM l;
--> error: SCALAR_SUBQUERY_TOO_MANY_ROWS
SELECT k, (SELECT w FROM r WHERE r.k = l.k AND w > 15) AS w FROM l;
--> k: int | w: int
--> 1 | 20
--> 1 | 20
--> 2 | NULL
--> 3 | NULL
--> 3 | NULL
--> NULL | NULL
SELECT k, (SELECT w FROM r WHERE r.k = l.k ORDER BY w DESC LIMIT 1) AS w FROM l;
--> k: int | w: int
--> 1 | 20
--> 1 | 20
--> 2 | NULL
--> 3 | NULL
--> 3 | NULL
--> NULL | NULL
SELECT k, sum((SELECT max(w) FROM r WHERE r.k = l.k)) AS total FROM l GROUP BY k;
--> k: int | total: bigint
--> 1 | 40
--> 2 | NULL
--> 3 | NULL
--> NULL | NULL
SELECT k FROM l GROUP BY k HAVING EXISTS (SELECT 1 FROM r WHERE r.w = 10 * max(l.v));
--> k: int
--> 1
--> NULL
SELECT * FROM l WHERE k NOT IN (SELECT k FROM r);
--> k: int | v: int | s: string
SELECT * FROM l WHERE k NOT IN (SELECT k FROM r WHERE k IS NOT NULL);
--> k: int | v: int | s: string
--> 3 | 3 | NULL
--> 3 | 3 | NULL
SELECT * FROM l WHERE k NOT IN (SELECT k FROM nothing);
--> k: int | v: int | s: string
--> 1 | 1 | a
--> 1 | 2 | b
--> 2 | NULL | a
--> 3 | 3 | NULL
--> 3 | 3 | NULL
--> NULL | 4 | c
SELECT * FROM l WHERE (k, v * 10) NOT IN (SELECT k, w FROM r);
--> k: int | v: int | s: string
--> 3 | 3 | NULL
--> 3 | 3 | NULL
SELECT k, k IN (SELECT k FROM r) AS found, k NOT IN (SELECT k FROM r WHERE w < 50) AS missing FROM l;
--> k: int | found: boolean | missing: boolean
--> 1 | true | false
--> 1 | true | false
--> 2 | true | true
--> 3 | false | true
--> 3 | false | true
--> NULL | false | false
SELECT NULL IN (SELECT k FROM r) AS some, NULL IN (SELECT k FROM nothing) AS none;
--> some: boolean | none: boolean
--> NULL | false
SELECT l.k, r.w FROM l LEFT JOIN r ON l.k = r.k AND EXISTS (SELECT 1 FROM l m WHERE m.v * 10 = r.w AND m.s = 'a');
--> k: int | w: int
--> 1 | 10
--> 1 | 10
--> 2 | NULL
--> 3 | NULL
--> 3 | NULL
--> NULL | NULL
SELECT l.k, t.* FROM l LEFT JOIN LATERAL (SELECT w, rank() OVER (ORDER BY w) AS n FROM r WHERE r.k >= l.k LIMIT 9) t ON n < 3;
--> k: int | w: int | n: int
--> 1 | 10 | 2
--> 1 | 10 | 2
--> 1 | NULL | 1
--> 1 | NULL | 1
--> 2 | 40 | 2
--> 2 | NULL | 1
--> 3 | 40 | 1
--> 3 | 40 | 1
--> NULL | NULL | NULL
SELECT l.k, t.* FROM l, LATERAL (SELECT w FROM r WHERE r.k = l.k UNION ALL SELECT l.v EXCEPT ALL SELECT 10) t;
--> k: int | w: int
--> 1 | 1
--> 1 | 2
--> 1 | 20
--> 1 | 20
--> 2 | NULL
--> 2 | NULL
--> 3 | 3
--> 3 | 3
--> NULL | 4
SELECT l.k, t.* FROM l, LATERAL (SELECT * FROM (SELECT w AS a FROM r WHERE r.k = l.k) FULL JOIN (SELECT l.v * 10 AS b) ON a = b) t;
--> error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED
SELECT l.k, t.* FROM l, LATERAL (SELECT w, count(*) AS n FROM r WHERE r.k <= l.k GROUP BY ROLLUP (w)) t;
--> error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.ACCESSING_OUTER_QUERY_COLUMN_IS_NOT_ALLOWED

-- DISTINCT calls
SELECT count(DISTINCT k) AS a, count(DISTINCT s) AS b, count(*) AS c, avg(v) AS d, median(v) AS e FROM l;
--> a: bigint not null | b: bigint not null | c: bigint not null | d: double | e: double
--> 3 | 3 | 6 | 2.6 | 3.0
SELECT count(DISTINCT k) AS a, count(DISTINCT s) AS b, count(*) AS c, sum(v) AS d FROM nothing;
--> a: bigint not null | b: bigint not null | c: bigint not null | d: bigint
--> 0 | 0 | 0 | NULL
SELECT count(DISTINCT 1) AS a, count(*) AS b FROM nothing;
--> a: bigint not null | b: bigint not null
--> 0 | 0
SELECT s, sum(DISTINCT k) AS a, avg(v) AS b, count(v) AS c FROM l GROUP BY s;
--> s: string | a: bigint | b: double | c: bigint not null
--> NULL | 3 | 3.0 | 2
--> a | 3 | 1.0 | 1
--> b | 1 | 2.0 | 1
--> c | NULL | 4.0 | 1
SELECT count(DISTINCT k) FILTER (WHERE v > 1) AS a, sum(DISTINCT 6 DIV (k - 1)) FILTER (WHERE k > 1) AS b FROM l;
--> error: DIVIDE_BY_ZERO

-- Set operations
SELECT k FROM l INTERSECT ALL SELECT k FROM r;
--> k: int
--> 1
--> 1
--> 2
--> NULL
SELECT k FROM l EXCEPT ALL SELECT k FROM r;
--> k: int
--> 3
--> 3

-- Rewrites that must not change what is evaluated
SELECT CASE WHEN k > 100 THEN 1 / 0 ELSE 1 END AS n FROM l;
--> n: double
--> 1.0
--> 1.0
--> 1.0
--> 1.0
--> 1.0
--> 1.0
SELECT count(*) AS n FROM (SELECT id FROM range(5) WHERE false AND 1 / 0 > 1);
--> n: bigint not null
--> 0
SELECT 6 DIV (3 - id) AS n FROM range(0, 10, 1, 1) LIMIT 2;
--> n: bigint
--> 2
--> 3
WITH x AS (SELECT uuid() AS u FROM range(3)) SELECT count(*) AS n FROM x a JOIN x b USING (u);
--> n: bigint not null
--> 3
SELECT count(*) AS n FROM (SELECT rand() AS x FROM range(50)) WHERE x = x;
--> n: bigint not null
--> 50
SELECT NOT (k < v) AS not_less, count(*) AS n FROM l GROUP BY k < v;
--> not_less: boolean | n: bigint not null
--> NULL | 2
--> false | 1
--> true | 3

-- The rewrites for large data
SET spark.firesteel.forceRewrites = true;
--> key: string not null | value: string not null
--> spark.firesteel.forceRewrites | true
SELECT k, s, count(*) AS n, avg(v) AS a, min(v) AS m, grouping_id() AS g FROM l GROUP BY CUBE (k, s);
--> k: int | s: string | n: bigint not null | a: double | m: int | g: bigint not null
--> 1 | NULL | 2 | 1.5 | 1 | 1
--> 1 | a | 1 | 1.0 | 1 | 0
--> 1 | b | 1 | 2.0 | 2 | 0
--> 2 | NULL | 1 | NULL | NULL | 1
--> 2 | a | 1 | NULL | NULL | 0
--> 3 | NULL | 2 | 3.0 | 3 | 0
--> 3 | NULL | 2 | 3.0 | 3 | 1
--> NULL | NULL | 1 | 4.0 | 4 | 1
--> NULL | NULL | 2 | 3.0 | 3 | 2
--> NULL | NULL | 6 | 2.6 | 1 | 3
--> NULL | a | 2 | 1.0 | 1 | 2
--> NULL | b | 1 | 2.0 | 2 | 2
--> NULL | c | 1 | 4.0 | 4 | 0
--> NULL | c | 1 | 4.0 | 4 | 2
SELECT k, s, sum(v * 1.5) AS n FROM l GROUP BY GROUPING SETS ((k), (s), (k), ());
--> k: int | s: string | n: decimal(23,1)
--> 1 | NULL | 4.5
--> 1 | NULL | 4.5
--> 2 | NULL | NULL
--> 2 | NULL | NULL
--> 3 | NULL | 9.0
--> 3 | NULL | 9.0
--> NULL | NULL | 19.5
--> NULL | NULL | 6.0
--> NULL | NULL | 6.0
--> NULL | NULL | 9.0
--> NULL | a | 1.5
--> NULL | b | 3.0
--> NULL | c | 6.0
SELECT k, count(*) AS n FROM nothing GROUP BY ROLLUP (k);
--> k: int | n: bigint not null
SELECT l.s, count(w) AS n, sum(w) AS total, avg(w) AS mean FROM l LEFT JOIN r ON l.k = r.k GROUP BY l.s;
--> s: string | n: bigint not null | total: bigint | mean: double
--> NULL | 0 | NULL | NULL
--> a | 2 | 30 | 15.0
--> b | 2 | 30 | 15.0
--> c | 0 | NULL | NULL
SELECT l.*, r.w FROM l LEFT JOIN r ON l.k = r.k WHERE r.k IS NULL;
--> k: int | v: int | s: string | w: int
--> 3 | 3 | NULL | NULL
--> 3 | 3 | NULL | NULL
--> NULL | 4 | c | NULL
SELECT k, v FROM (SELECT *, rank() OVER (PARTITION BY k ORDER BY v DESC) AS n FROM l) WHERE n = 1;
--> k: int | v: int
--> 1 | 2
--> 2 | NULL
--> 3 | 3
--> 3 | 3
--> NULL | 4
