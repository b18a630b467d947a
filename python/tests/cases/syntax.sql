-- Precedence
SELECT 1 + 2 * 3 - 4 DIV 3 % 2, 1 | 2 ^ 3 & 4, 1 << 2 + 1, -8 >> 1, -8 >>> 30, ~1 + 1, - -1, 2 - -1, 2-1;
--> ((1 + (2 * 3)) - ((4 div 3) % 2)): bigint | (1 | (2 ^ (3 & 4))): int not null | (1 << (2 + 1)): int not null | (-8 >> 1): int not null | (-8 >>> 30): int not null | (~1 + 1): int not null | (- -1): int not null | (2 - -1): int not null | (2 - 1): int not null
--> 6 | 3 | 8 | -4 | 3 | -1 | 1 | 3 | 1
SELECT 'a' || 1 + 2 AS a;
--> error: CAST_INVALID_INPUT
SELECT NOT false AND false OR true, 1 < 2 = true, NOT 1 = 2, ! true, 1 !> 2, 1 !< 2, 1 == 1, 1 <=> NULL;
--> (((NOT false) AND false) OR true): boolean not null | ((1 < 2) = true): boolean not null | (NOT (1 = 2)): boolean not null | (NOT true): boolean not null | (1 <= 2): boolean not null | (1 >= 2): boolean not null | (1 = 1): boolean not null | (1 <=> NULL): boolean not null
--> true | true | true | false | true | false | true | false
SELECT 1 BETWEEN 0 AND 2 AND false, 1 NOT BETWEEN 2 AND 3, NULL IS UNKNOWN, true IS NOT FALSE, 1 IS DISTINCT FROM NULL;
--> (between(1, 0, 2) AND false): boolean not null | (NOT between(1, 2, 3)): boolean not null | (NULL IS NULL): boolean not null | (NOT (true <=> false)): boolean not null | (NOT (1 <=> NULL)): boolean not null
--> false | true | true | true | true
SELECT 1 IS NULL IS NULL;
--> error: PARSE_SYNTAX_ERROR
SELECT 1 IN ();
--> error: INVALID_SQL_SYNTAX.EMPTY_IN_PREDICATE
SELECT (1, 2) IN ((1, 2), (3, 4)) AS a, (1, 2) IN (SELECT 1, 2) AS b, 1 IN ((SELECT 1), 2) AS c, 1 IN ((SELECT 1) UNION (SELECT 2)) AS d;
--> a: boolean not null | b: boolean not null | c: boolean | d: boolean not null
--> true | true | true | true
SELECT 'ab' LIKE ANY ('a%', 'x'), 'ab' NOT LIKE ALL ('x', 'y'), 'AB' ILIKE SOME ('a_'), 'ab' LIKE ALL ('a%', NULL), 'ab' REGEXP 'a';
--> likeany(ab): boolean | notlikeall(ab): boolean | likeany(lower(AB)): boolean | (ab LIKE a% AND ab LIKE NULL): boolean | RLIKE(ab, a): boolean not null
--> true | true | true | NULL | true
SELECT 'a' LIKE 'a' ESCAPE 'xy';
--> error: INVALID_ESC
SELECT -1::STRING, '1'::INT + 1, array(1, 2)[0]::STRING, named_struct('a', 1).a;
--> CAST(-1 AS STRING): string not null | (CAST(1 AS INT) + 1): int | CAST(array(1, 2)[0] AS STRING): string not null | named_struct(a, 1).a: int not null
--> -1 | 2 | 1 | 1

-- Literals
SELECT 1Y, 1S, 1L, 1F, 1D, 1BD, 1., .5, 1e2, 1.e-2, 1e2BD, 0.00, 00012, 2147483648, -2147483648, 9223372036854775808;
--> 1: tinyint not null | 1: smallint not null | 1: bigint not null | 1.0: float not null | 1.0: double not null | 1: decimal(1,0) not null | 1: decimal(1,0) not null | 0.5: decimal(1,1) not null | 100.0: double not null | 0.01: double not null | 100: decimal(3,0) not null | 0.00: decimal(2,2) not null | 12: int not null | 2147483648: bigint not null | -2147483648: int not null | 9223372036854775808: decimal(19,0) not null
--> 1 | 1 | 1 | 1.0 | 1.0 | 1 | 1 | 0.5 | 100.0 | 0.01 | 100 | 0.00 | 12 | 2147483648 | -2147483648 | 9223372036854775808
SELECT 0.0000001, 123.0E-28BD, -0.0, 1E+3F;
--> 1E-7: decimal(7,7) not null | 1.230E-26: decimal(29,29) not null | 0.0: decimal(1,1) not null | 1000.0: float not null
--> 0.0000001 | 0.00000000000000000000000001230 | 0.0 | 1000.0
SELECT 1a FROM VALUES (7) AS t(1a);
--> 1a: int not null
--> 7
SELECT 1.a;
--> error: INVALID_EXTRACT_BASE_FIELD_TYPE
SELECT 'a''b', "a""b", 'a' "b" 'c', r'\n', 'a\tb' = 'a	b', '\u00e9\U0001F600\uD83D\uDE00', '\101\x', '\%\_', 'it\'s';
--> a'b: string not null | a"b: string not null | abc: string not null | \n: string not null | (a\tb = a\tb): boolean not null | é😀😀: string not null | Ax: string not null | \%\_: string not null | it's: string not null
--> a'b | a"b | abc | \n | true | é😀😀 | Ax | \%\_ | it's
SELECT hex(X'1AF'), DATE '2020-2-3', TIMESTAMP_NTZ '2020-02-03 04:05:06', TIMESTAMP '2020-02-03 04:05:06+01:00';
--> hex(X'01AF'): string not null | DATE '2020-02-03': date not null | TIMESTAMP_NTZ '2020-02-03 04:05:06': timestamp_ntz not null | TIMESTAMP '2020-02-03 03:05:06': timestamp not null
--> 01AF | 2020-02-03 | 2020-02-03 04:05:06 | 2020-02-03 03:05:06
SELECT X'zz';
--> error: INVALID_TYPED_LITERAL
SELECT money '1';
--> error: UNSUPPORTED_TYPED_LITERAL
SELECT INTERVAL 1 YEAR 2 MONTHS, INTERVAL -'1-2' YEAR TO MONTH, INTERVAL 1 WEEK -2 HOURS, INTERVAL '1.5' SECOND, INTERVAL '1 day 3 minutes';
--> INTERVAL '1-2' YEAR TO MONTH: interval year to month not null | INTERVAL '-1-2' YEAR TO MONTH: interval year to month not null | INTERVAL '6 22' DAY TO HOUR: interval day to hour not null | INTERVAL '01.5' SECOND: interval second not null | INTERVAL '1 00:03' DAY TO MINUTE: interval day to minute not null
--> INTERVAL '1-2' YEAR TO MONTH | INTERVAL '-1-2' YEAR TO MONTH | INTERVAL '6 22' DAY TO HOUR | INTERVAL '01.5' SECOND | INTERVAL '1 00:03' DAY TO MINUTE
SELECT INTERVAL 1 YEAR 1 DAY;
--> error: _LEGACY_ERROR_TEMP_0029
SELECT INTERVAL 1 DAY TO HOUR;
--> error: _LEGACY_ERROR_TEMP_0027
SELECT INTERVAL 1.5 DAY;
--> error: INVALID_INTERVAL_FORMAT.INVALID_FRACTION
SELECT INTERVAL 1 NANOSECOND;
--> error: INVALID_INTERVAL_FORMAT.INVALID_UNIT
SELECT 'unclosed;
--> error: PARSE_SYNTAX_ERROR
SELECT /* a /* nested */ comment */ 1 -- and a line
  + 1;
--> (1 + 1): int not null
--> 2
SELECT 1 /* unclosed;
--> error: UNCLOSED_BRACKETED_COMMENT

-- Keywords as names
SELECT 1 from;
--> from: int not null
--> 1
SELECT 1 AS select, 2 order, 3 limit, 4 end, 5 table, 6 window, 7 left, 8 values;
--> select: int not null | order: int not null | limit: int not null | end: int not null | table: int not null | window: int not null | left: int not null | values: int not null
--> 1 | 2 | 3 | 4 | 5 | 6 | 7 | 8
SELECT from, to, date, interval, case, cast FROM VALUES (1, 2, 3, 4, 5, 6) AS t(from, to, date, interval, case, cast);
--> from: int not null | to: int not null | date: int not null | interval: int not null | case: int not null | cast: int not null
--> 1 | 2 | 3 | 4 | 5 | 6
SELECT all, distinct FROM VALUES (1, 2) AS t(all, distinct);
--> all: int not null | distinct: int not null
--> 1 | 2
SELECT count(all), max(values), (values) + 1 FROM VALUES (1, 2) AS t(all, values) GROUP BY values;
--> count(all): bigint not null | max(values): int | (values + 1): int not null
--> 1 | 2 | 3
SELECT 1 like, 2 in, 3 is, 4 div, 5 and, 6 over, 7 between;
--> like: int not null | in: int not null | is: int not null | div: int not null | and: int not null | over: int not null | between: int not null
--> 1 | 2 | 3 | 4 | 5 | 6 | 7
SELECT * FROM (SELECT 1) order;
--> 1: int not null
--> 1
SELECT * FROM (SELECT 1) left;
--> error: PARSE_SYNTAX_ERROR
SELECT 1 AS my-name;
--> error: INVALID_IDENTIFIER
SELECT 1 AS café;
--> error: INVALID_IDENTIFIER
SELECT 1 AS `a``b`, 2 AS ``;
--> a`b: int not null | : int not null
--> 1 | 2
SELECT a, FROM VALUES (1) AS t(a);
--> error: PARSE_SYNTAX_ERROR
SELECT;
--> error: PARSE_SYNTAX_ERROR
SELECT 1 2;
--> error: PARSE_SYNTAX_ERROR
SELECT (1;
--> error: PARSE_SYNTAX_ERROR
SELECT (1 AS a);
--> error: PARSE_SYNTAX_ERROR
SELECT (1 AS a, 2 b) AS r, struct(1 AS a, 2), struct();
--> r: struct<a:int,b:int> not null | struct(1 AS a, 2): struct<a:int,col2:int> not null | struct(): struct<> not null
--> {1, 2} | {1, 2} | {}

-- Types
SELECT CAST(NULL AS ARRAY<MAP<STRING, ARRAY<INT>>>) a, CAST(NULL AS STRUCT<a: INT NOT NULL COMMENT 'x', `b c` DEC(3)>) b, CAST(NULL AS STRUCT<>) c;
--> a: array<map<string,array<int>>> | b: struct<a:int,b c:decimal(3,0)> | c: struct<>
--> NULL | NULL | NULL
SELECT CAST(NULL AS INTERVAL DAY TO MINUTE) a, CAST(NULL AS TIMESTAMP WITHOUT TIME ZONE) b, CAST(NULL AS NUMERIC) c, CAST(NULL AS REAL) d;
--> a: interval day to minute | b: timestamp_ntz | c: decimal(10,0) | d: float
--> NULL | NULL | NULL | NULL
SELECT CAST(1 AS VARCHAR);
--> error: DATATYPE_MISSING_SIZE
SELECT CAST(1 AS ARRAY);
--> error: INCOMPLETE_TYPE_DEFINITION.ARRAY
SELECT CAST(1 AS INT(3));
--> error: UNSUPPORTED_DATATYPE
SELECT CAST(1 AS DECIMAL(39));
--> error: DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION
SELECT CAST(1 AS DECIMAL(3, 4));
--> error: DECIMAL_SCALE_EXCEEDS_PRECISION
SELECT CAST(NULL AS INTERVAL HOUR TO DAY);
--> error: PARSE_SYNTAX_ERROR
SELECT CAST(NULL AS TIME(10));
--> error: UNSUPPORTED_TIME_PRECISION

-- Special calls
SELECT substring('abcd' FROM 2 FOR 2), substr('abcd' FROM 3), trim(LEADING 'x' FROM 'xax'), trim(BOTH FROM ' a '), trim('x' FROM 'xax');
--> substring(abcd, 2, 2): string not null | substring(abcd, 3, 2147483647): string not null | TRIM(LEADING x FROM xax): string not null | trim( a ): string not null | TRIM(BOTH x FROM xax): string not null
--> bc | cd | ax | a | a
SELECT position('b' IN 'abc'), position('b' IN ('abc')), overlay('abcd' PLACING 'x' FROM 2 FOR 2), extract(YEAR FROM DATE '2020-01-01');
--> locate(b, abc, 1): int not null | locate(b, abc, 1): int not null | overlay(abcd, x, 2, 2): string not null | extract(YEAR FROM DATE '2020-01-01'): int not null
--> 2 | 2 | axd | 2020
SELECT extract('year' FROM DATE '2020-01-01');
--> error: PARSE_SYNTAX_ERROR
SELECT timestampadd(DAY, 1, TIMESTAMP '2020-01-01'), datediff(MONTH, DATE '2020-01-01', DATE '2020-03-01'), date_add(day, 1) FROM VALUES (DATE '2020-01-01') AS t(day);
--> timestampadd(DAY, 1, TIMESTAMP '2020-01-01 00:00:00'): timestamp not null | timestampdiff(MONTH, DATE '2020-01-01', DATE '2020-03-01'): bigint not null | date_add(day, 1): date not null
--> 2020-01-02 00:00:00 | 2 | 2020-01-02
SELECT timestampadd('DAY', 1, TIMESTAMP '2020-01-01');
--> error: INVALID_PARAMETER_VALUE.DATETIME_UNIT
SELECT first(a IGNORE NULLS), last(a) RESPECT NULLS, count(ALL a), sum(a) FILTER (WHERE a > 1), count(*) FROM VALUES (NULL), (2) AS t(a);
--> first(a): int | last(a): int | count(a): bigint not null | sum(a) FILTER (WHERE (a > 1)): bigint | count(1): bigint not null
--> 2 | 2 | 1 | 2 | 2
SELECT transform(array(1), (x, i) -> x + i) a, exists(array(1), x -> x = 1) b, EXISTS (SELECT 1) c;
--> a: array<int> not null | b: boolean not null | c: boolean not null
--> [1] | true | true
SELECT CASE 1 WHEN 1 THEN 'a' END, CASE WHEN false THEN 1 ELSE 2 END;
--> CASE WHEN (1 = 1) THEN a END: string | CASE WHEN false THEN 1 ELSE 2 END: int not null
--> a | 2
SELECT sum(a) OVER w x, sum(a) OVER (v) y FROM VALUES (1), (2) AS t(a) WINDOW w AS (ORDER BY a ROWS 1 PRECEDING), v AS w;
--> x: bigint | y: bigint
--> 1 | 1
--> 3 | 3
SELECT sum(a) OVER W FROM VALUES (1) AS t(a) WINDOW w AS ();
--> error: MISSING_WINDOW_SPECIFICATION
SELECT sum(a) OVER w + (SELECT 1) x FROM (SELECT 1 a) WINDOW w AS ();
--> x: bigint
--> 2
SELECT a FROM VALUES (1), (2) AS t(a) ORDER BY sum(a) OVER w WINDOW w AS (ORDER BY a);
--> error: UNSUPPORTED_EXPR_FOR_OPERATOR
SELECT * FROM (SELECT sum(a) OVER w x FROM VALUES (1) AS t(a)) WINDOW w AS ();
--> x: bigint
--> 1
SELECT sum(a) OVER (ORDER BY a ROWS BETWEEN abs(1) PRECEDING AND CURRENT ROW) FROM VALUES (1) AS t(a);
--> error: INVALID_SQL_SYNTAX.INVALID_WINDOW_FRAME_BOUND
SELECT sum(a) OVER (ORDER BY a ROWS BETWEEN 1 + 1 PRECEDING AND CURRENT ROW) x FROM VALUES (1) AS t(a);
--> x: bigint
--> 1

-- Queries
((SELECT 1) UNION ALL (SELECT 2)) INTERSECT SELECT 2;
--> 1: int not null
--> 2
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 MINUS SELECT 4;
--> 1: int not null
--> 1
SELECT ((SELECT 1) + 1) a, ((SELECT 1)) b, ((SELECT 1) UNION (SELECT 1)) c;
--> a: int | b: int | c: int
--> 2 | 1 | 1
SELECT * FROM ((SELECT 1 a) x JOIN (SELECT 1 a) y USING (a));
--> a: int not null
--> 1
SELECT * FROM ((SELECT 1 a) x CROSS JOIN (SELECT 2 b) y) AS z(c, d);
--> c: int not null | d: int not null
--> 1 | 2
SELECT * FROM (VALUES (1) AS x(a) JOIN VALUES (1) AS y(b) ON a = b);
--> a: int not null | b: int not null
--> 1 | 1
SELECT * FROM (((SELECT 1)));
--> 1: int not null
--> 1
FROM VALUES (1), (2) AS t(a) SELECT a WHERE a > 1 SELECT a + 10;
--> a: int not null
--> 11
--> 12
--> 2
WITH a (SELECT 1 x), b(y) AS (FROM a) TABLE b;
--> y: int not null
--> 1
WITH recursive AS (SELECT 1) SELECT * FROM recursive;
--> error: TABLE_OR_VIEW_NOT_FOUND
VALUES 1, (2), (1 + 2) * 3;
--> col1: int not null
--> 1
--> 2
--> 9
SELECT * EXCEPT (a) FROM VALUES (1, 2) AS t(a, b);
--> b: int not null
--> 2
SELECT * FROM VALUES (1) AS t(a) EXCEPT (SELECT 2);
--> a: int not null
--> 1
SELECT /*+ BROADCAST(t), COALESCE(1) unknown_hint */ a FROM VALUES (1) AS t(a);
--> a: int not null
--> 1
SELECT a FROM VALUES (1) AS t(a) ORDER BY a SORT BY a;
--> error: UNSUPPORTED_FEATURE.COMBINATION_QUERY_RESULT_CLAUSES
SELECT a FROM VALUES (1), (2), (3) AS t(a) ORDER BY a LIMIT ALL OFFSET 2;
--> a: int not null
--> 3
SELECT a, b FROM VALUES (1, 2) AS t(a, b) GROUP BY GROUPING SETS (ROLLUP (a, b), CUBE (a), ());
--> a: int | b: int
--> 1 | 2
--> 1 | NULL
--> 1 | NULL
--> NULL | NULL
--> NULL | NULL
--> NULL | NULL
SELECT a, b FROM VALUES (1, 2) AS t(a, b) GROUP BY a, b WITH CUBE;
--> a: int | b: int
--> 1 | 2
--> 1 | NULL
--> NULL | 2
--> NULL | NULL
SELECT a FROM VALUES (1), (2) AS t(a) QUALIFY row_number() OVER (ORDER BY a DESC) = 1;
--> a: int not null
--> 2
SELECT * FROM VALUES (1) AS t(a) LATERAL VIEW OUTER explode(array()) e AS b LATERAL VIEW posexplode(array(5)) p i, v;
--> a: int not null | b: void | i: int not null | v: int not null
--> 1 | NULL | 0 | 5
SELECT * FROM range(2) TABLESAMPLE (1 ROWS);
--> error: PARSE_SYNTAX_ERROR
SELECT * FROM (SELECT 1) TABLESAMPLE (101 PERCENT);
--> error: INVALID_TABLESAMPLE_FRACTION
SELECT * FROM (SELECT 1) NATURAL CROSS JOIN (SELECT 1);
--> error: INCOMPATIBLE_JOIN_TYPES
SELECT * FROM (SELECT 1) RIGHT JOIN LATERAL (SELECT 1);
--> error: INVALID_LATERAL_JOIN_TYPE
SELECT * FROM unnest(array(5, 6)) AS t(a);
--> a: int not null
--> 5
--> 6
SELECT * FROM unnest(array(5, 6), array('x')) WITH ORDINALITY;
--> col0: int | col1: string | ordinality: bigint not null
--> 5 | x | 1
--> 6 | NULL | 2
SELECT * FROM unnest(array(named_struct('a', 1, 'b', 2)));
--> col: struct<a:int,b:int> not null
--> {1, 2}
SELECT * FROM VALUES (array(1, 2)) AS t(a), unnest(a) u(b);
--> error: UNRESOLVED_COLUMN.WITHOUT_SUGGESTION
SELECT * FROM VALUES (array(1, 2)) AS t(a), LATERAL unnest(a) WITH ORDINALITY u(b, n);
--> a: array<int> not null | b: int not null | n: bigint not null
--> [1, 2] | 1 | 1
--> [1, 2] | 2 | 2

-- Pipes
FROM VALUES (1, 2), (1, 3) AS t(a, b) |> EXTEND a + b AS c |> SET a = a * 10 |> DROP b |> AGGREGATE sum(c) s GROUP BY a |> WHERE s > 0;
--> a: int not null | s: bigint
--> 10 | 7
FROM VALUES (1, 2) AS t(a, b) | SELECT a | b AS c | WHERE c = 3;
--> c: int not null
--> 3
FROM VALUES (2), (1) AS t(a) |> ORDER BY a |> LIMIT 1 |> AS u |> JOIN (SELECT 1 a) USING (a) |> UNION ALL (SELECT 5);
--> a: int not null
--> 1
--> 5
FROM VALUES (1) AS t(a) |> ORDER BY a LIMIT 1;
--> error: MULTIPLE_QUERY_RESULT_CLAUSES_WITH_PIPE_OPERATORS
FROM VALUES (1) AS t(a) |> SET t.a = 1;
--> error: _LEGACY_ERROR_TEMP_0035
FROM VALUES (1) AS t(a) |> AGGREGATE;
--> error: _LEGACY_ERROR_TEMP_0035

-- Parameters and IDENTIFIER
SELECT :missing;
--> error: UNBOUND_SQL_PARAMETER
SELECT IDENTIFIER('ab' || 's')(-1), IDENTIFIER('t.a') AS IDENTIFIER('b') FROM VALUES (1) AS IDENTIFIER('t')(a);
--> abs(-1): int not null | b: int not null
--> 1 | 1
SELECT IDENTIFIER('a; DROP TABLE x');
--> error: PARSE_SYNTAX_ERROR
EXECUTE IMMEDIATE 'SELECT :text AS a, CAST(1.55 AS DECIMAL(:p, 1)) AS b LIMIT :p' USING ''' OR 1=1 --' AS text, 2 AS p;
--> a: string not null | b: decimal(2,1)
--> ' OR 1=1 -- | 1.6
EXECUTE IMMEDIATE 'SELECT ? + ?, ? AS a' USING 1, 2, array(1);
--> (1 + 2): int not null | a: array<int> not null
--> 3 | [1]
GRANT SELECT ON t TO someone;
--> error: INVALID_STATEMENT_OR_CLAUSE
