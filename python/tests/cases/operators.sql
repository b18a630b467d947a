CREATE TEMP VIEW l AS SELECT * FROM VALUES
  (1, 'a', 1.5D), (2, 'a longer string', double('NaN')), (2, 'a longer string', -0.0D), (NULL, NULL, 0.0D),
  (4, '', NULL), (9000000000, 'eight ch', double('NaN')) AS l(k, s, d);
CREATE TEMP VIEW r AS SELECT * FROM VALUES
  (2, 'a longer string', 0.0D), (2, 'b', double('NaN')), (3, NULL, 1.5D), (NULL, 'a', NULL), (4, '', 7D) AS r(k, s, d);

-- Joins, on dense, sparse, string, float and null-safe keys, and with no key.
SELECT l.k, r.s FROM l JOIN r ON l.k = r.k;
--> k: bigint | s: string
--> 2 | a longer string
--> 2 | a longer string
--> 2 | b
--> 2 | b
--> 4 |
SELECT l.k, r.k FROM l LEFT JOIN r ON l.s = r.s AND l.k = r.k;
--> k: bigint | k: int
--> 1 | NULL
--> 2 | 2
--> 2 | 2
--> 4 | 4
--> 9000000000 | NULL
--> NULL | NULL
SELECT l.d, r.d FROM l RIGHT JOIN r ON l.d = r.d;
--> d: double | d: double
--> -0.0 | 0.0
--> 0.0 | 0.0
--> 1.5 | 1.5
--> NULL | 7.0
--> NULL | NULL
--> NaN | NaN
--> NaN | NaN
SELECT l.k, r.k, r.s FROM l FULL JOIN r ON l.k <=> r.k AND r.s <> 'b';
--> k: bigint | k: int | s: string
--> 1 | NULL | NULL
--> 2 | 2 | a longer string
--> 2 | 2 | a longer string
--> 4 | 4 |
--> 9000000000 | NULL | NULL
--> NULL | 2 | b
--> NULL | 3 | NULL
--> NULL | NULL | a
SELECT l.k, r.k FROM l FULL JOIN r ON l.k > r.k + 1;
--> k: bigint | k: int
--> 1 | NULL
--> 2 | NULL
--> 2 | NULL
--> 4 | 2
--> 4 | 2
--> 9000000000 | 2
--> 9000000000 | 2
--> 9000000000 | 3
--> 9000000000 | 4
--> NULL | NULL
--> NULL | NULL
SELECT k FROM l LEFT SEMI JOIN r ON l.k = r.k AND l.s <> r.s;
--> k: bigint
--> 2
--> 2
SELECT k FROM l LEFT ANTI JOIN r ON l.s = r.s;
--> k: bigint
--> 9000000000
--> NULL
SELECT k FROM l WHERE k NOT IN (SELECT k FROM r);
--> k: bigint
SELECT k FROM l WHERE k NOT IN (SELECT k FROM r WHERE k > 2);
--> k: bigint
--> 1
--> 2
--> 2
--> 9000000000
SELECT k FROM l WHERE k NOT IN (SELECT k FROM r WHERE k > 9);
--> k: bigint
--> 1
--> 2
--> 2
--> 4
--> 9000000000
--> NULL
SELECT k, EXISTS (SELECT 1 FROM r WHERE r.k = l.k) AS found FROM l;
--> k: bigint | found: boolean not null
--> 1 | false
--> 2 | true
--> 2 | true
--> 4 | true
--> 9000000000 | false
--> NULL | false
SELECT l.k, e.k FROM l LEFT JOIN (SELECT * FROM r WHERE k > 9) e ON l.k = e.k;
--> k: bigint | k: int
--> 1 | NULL
--> 2 | NULL
--> 2 | NULL
--> 4 | NULL
--> 9000000000 | NULL
--> NULL | NULL
SELECT (SELECT s FROM r WHERE r.k = l.k) AS s FROM l;
--> error: SCALAR_SUBQUERY_TOO_MANY_ROWS
SELECT (SELECT k FROM r) AS k;
--> error: SCALAR_SUBQUERY_TOO_MANY_ROWS

-- Aggregates.
SELECT k, s, count(*), sum(k), min(d), max(s) FROM l GROUP BY k, s;
--> k: bigint | s: string | count(1): bigint not null | sum(k): bigint | min(d): double | max(s): string
--> 1 | a | 1 | 1 | 1.5 | a
--> 2 | a longer string | 2 | 4 | -0.0 | a longer string
--> 4 |  | 1 | 4 | NULL |
--> 9000000000 | eight ch | 1 | 9000000000 | NaN | eight ch
--> NULL | NULL | 1 | NULL | 0.0 | NULL
SELECT abs(d) AS d, count(*) FROM (SELECT d FROM l UNION ALL SELECT d FROM r) GROUP BY d;
--> d: double | count(1): bigint not null
--> 0.0 | 3
--> 1.5 | 2
--> 7.0 | 1
--> NULL | 2
--> NaN | 3
SELECT array(k, NULL) AS a, max(struct(s, k)) AS m FROM l GROUP BY 1;
--> a: array<bigint> not null | m: struct<s:string,k:bigint>
--> [1, null] | {a, 1}
--> [2, null] | {a longer string, 2}
--> [4, null] | {, 4}
--> [9000000000, null] | {eight ch, 9000000000}
--> [null, null] | {null, null}
SELECT count(*), sum(k), avg(k), max(s) FROM l WHERE k < 0;
--> count(1): bigint not null | sum(k): bigint | avg(k): double | max(s): string
--> 0 | NULL | NULL | NULL
SELECT sum(10 / (k - 2)) FILTER (WHERE k > 2 AND k < 9) AS s FROM l;
--> s: double
--> 5.0
SELECT sum(k) FILTER (WHERE k > 2) AS s, count(DISTINCT s), count(DISTINCT d) FROM l;
--> s: bigint | count(DISTINCT s): bigint not null | count(DISTINCT d): bigint not null
--> 9000000004 | 4 | 3
SELECT sum(x), avg(x), try_sum(x) FROM VALUES (-0.05), (0.00), (0.00), (99.99) t(x);
--> sum(x): decimal(14,2) | avg(x): decimal(8,6) | try_sum(x): decimal(14,2)
--> 99.94 | 24.985000 | 99.94
SELECT sum(x) FROM VALUES (9223372036854775807), (1) t(x);
--> error: ARITHMETIC_OVERFLOW
SELECT try_sum(x), try_avg(x) FROM VALUES (CAST(9e37 AS DECIMAL(38))), (CAST(9e37 AS DECIMAL(38))), (1) t(x);
--> try_sum(x): decimal(38,0) | try_avg(x): decimal(38,4)
--> NULL | NULL
SELECT avg(x) FROM VALUES (INTERVAL 1 MONTH), (INTERVAL 2 MONTH) t(x);
--> avg(x): interval year to month
--> INTERVAL '0-2' YEAR TO MONTH
SELECT id % 3 AS g, count(*), sum(id), min(string(id)) FROM range(3000) GROUP BY 1;
--> g: bigint | count(1): bigint not null | sum(id): bigint | min(id): string
--> 0 | 1000 | 1498500 | 0
--> 1 | 1000 | 1499500 | 1
--> 2 | 1000 | 1500500 | 1001

-- Sorts and limits.
-- ordered
SELECT s, k FROM (SELECT s, k FROM l UNION ALL SELECT s, k FROM r) ORDER BY s DESC NULLS FIRST, k NULLS LAST;
--> s: string | k: bigint
--> NULL | 3
--> NULL | NULL
--> eight ch | 9000000000
--> b | 2
--> a longer string | 2
--> a longer string | 2
--> a longer string | 2
--> a | 1
--> a | NULL
-->  | 4
-->  | 4
-- ordered
SELECT k, d FROM l ORDER BY d DESC, k LIMIT 4 OFFSET 1;
--> k: bigint | d: double
--> 9000000000 | NaN
--> 1 | 1.5
--> NULL | 0.0
--> 2 | -0.0
-- ordered
SELECT x FROM VALUES (1e30BD), (-1e30BD), (NULL), (18446744073709551616BD), (9223372036854775808BD) t(x) ORDER BY x;
--> x: decimal(31,0)
--> NULL
--> -1000000000000000000000000000000
--> 9223372036854775808
--> 18446744073709551616
--> 1000000000000000000000000000000

-- Windows.
SELECT id, rank() OVER w AS r, dense_rank() OVER w AS d, percent_rank() OVER w AS p, cume_dist() OVER w AS c
FROM range(7) WINDOW w AS (PARTITION BY id % 2 ORDER BY id DIV 3);
--> id: bigint not null | r: int not null | d: int not null | p: double not null | c: double not null
--> 0 | 1 | 1 | 0.0 | 0.5
--> 1 | 1 | 1 | 0.0 | 0.3333333333333333
--> 2 | 1 | 1 | 0.0 | 0.5
--> 3 | 2 | 2 | 0.5 | 1.0
--> 4 | 3 | 2 | 0.6666666666666666 | 0.75
--> 5 | 2 | 2 | 0.5 | 1.0
--> 6 | 4 | 3 | 1.0 | 1.0
SELECT id, ntile(3) OVER w AS n, lag(id, 2, -1) OVER w AS a, lead(nullif(id % 3, 0)) IGNORE NULLS OVER w AS b,
  nth_value(nullif(id % 3, 0), 2) IGNORE NULLS OVER w AS c
FROM range(7) WINDOW w AS (ORDER BY id);
--> id: bigint not null | n: int not null | a: bigint not null | b: bigint | c: bigint
--> 0 | 1 | -1 | 1 | NULL
--> 1 | 1 | -1 | 2 | NULL
--> 2 | 1 | 0 | 1 | 2
--> 3 | 2 | 1 | 1 | 2
--> 4 | 2 | 2 | 2 | 2
--> 5 | 3 | 3 | NULL | 2
--> 6 | 3 | 4 | NULL | 2
SELECT k, count(*) OVER (ORDER BY k DESC RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING) AS n,
  sum(k) OVER (ORDER BY k RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING) AS s FROM l;
--> k: bigint | n: bigint not null | s: bigint
--> 1 | 3 | 9000000008
--> 2 | 4 | 9000000004
--> 2 | 4 | 9000000004
--> 4 | 1 | 9000000000
--> 9000000000 | 1 | NULL
--> NULL | 1 | 9000000009
SELECT sum(id * s) AS s, sum(id * f) AS f, sum(id * z) AS z, sum(id * hash(c)) AS c FROM (
  SELECT id, sum(id) OVER w AS s, first(id) OVER w AS f, last(id) OVER w AS z, collect_list(id) OVER w AS c
  FROM range(100) WINDOW w AS (ORDER BY id ROWS BETWEEN 37 PRECEDING AND 5 FOLLOWING));
--> s: bigint | f: bigint | z: bigint | c: bigint
--> 10647236 | 153636 | 351635 | 134043755557

-- Generators, recursion, samples and partitions.
SELECT k, x FROM l LATERAL VIEW OUTER explode(if(k = 2, array(7, 8), array())) AS x;
--> k: bigint | x: int
--> 1 | NULL
--> 2 | 7
--> 2 | 7
--> 2 | 8
--> 2 | 8
--> 4 | NULL
--> 9000000000 | NULL
--> NULL | NULL
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i * 2 FROM n WHERE i < 9) SELECT i FROM n;
--> i: int
--> 1
--> 16
--> 2
--> 4
--> 8
SELECT id, spark_partition_id() AS p FROM (SELECT /*+ REPARTITION(4, id) */ id FROM range(6));
--> id: bigint not null | p: int not null
--> 0 | 1
--> 1 | 1
--> 2 | 0
--> 3 | 3
--> 4 | 0
--> 5 | 0
