-- The clauses of a query: grouping, windows, set operations, pivots and generators.
CREATE TEMP VIEW sale AS SELECT * FROM VALUES ('n', 2020, 5), ('n', 2021, 7), ('s', 2020, 1), ('s', 2020, 2), (NULL, 2021, NULL) t(area, year, units);

-- GROUP BY
SELECT upper(area) AS a, year % 2, sum(units) FROM sale GROUP BY a, 2;
--> a: string | (year % 2): int | sum(units): bigint
--> N | 0 | 5
--> N | 1 | 7
--> NULL | 1 | NULL
--> S | 0 | 3
SELECT area, year + 1, count(*) + 1 FROM sale GROUP BY ALL;
--> area: string | (year + 1): int not null | (count(1) + 1): bigint not null
--> NULL | 2022 | 2
--> n | 2021 | 2
--> n | 2022 | 2
--> s | 2021 | 3
SELECT units + year, substr(area, 1) FROM sale GROUP BY year + units, substring(area, 1);
--> (units + year): int | substr(area, 1, 2147483647): string
--> 2021 | s
--> 2022 | s
--> 2025 | n
--> 2028 | n
--> NULL | NULL
SELECT transform(array(year), x -> x + 1) FROM sale GROUP BY transform(array(year), y -> y + 1);
--> transform(array(year), lambdafunction((namedlambdavariable() + 1), namedlambdavariable())): array<int> not null
--> [2021]
--> [2022]
SELECT map('y', year), count(*) FROM sale GROUP BY 1;
--> map(y, year): map<string,int> not null | count(1): bigint not null
--> {y -> 2020} | 3
--> {y -> 2021} | 2
SELECT (SELECT max(units) FROM sale s WHERE s.year = t.year) FROM sale t GROUP BY (SELECT max(units) FROM sale s WHERE s.year = t.year);
--> scalarsubquery(year): int
--> 5
--> 7
SELECT area, units FROM sale GROUP BY area;
--> error: MISSING_AGGREGATION
SELECT area, count(*) FROM sale;
--> error: MISSING_GROUP_BY
SELECT count(*) FROM sale GROUP BY 1;
--> error: GROUP_BY_POS_AGGREGATE
SELECT area FROM sale GROUP BY 2;
--> error: GROUP_BY_POS_OUT_OF_RANGE
SELECT year + count(*) FROM sale GROUP BY ALL;
--> error: UNRESOLVED_ALL_IN_GROUP_BY
SELECT sum(max(units)) FROM sale;
--> error: NESTED_AGGREGATE_FUNCTION
SELECT area FROM sale WHERE sum(units) > 1;
--> error: INVALID_WHERE_CONDITION

-- HAVING and ORDER BY
SELECT sum(units) AS year FROM sale GROUP BY year HAVING year > 2020;
--> year: bigint
--> 7
SELECT area, sum(units) AS units FROM sale GROUP BY area HAVING units > 3 AND max(units) = 7;
--> area: string | units: bigint
--> n | 12
SELECT year + 1 AS year FROM sale GROUP BY year + 1 HAVING year = 2021;
--> year: int not null
--> 2021
SELECT area FROM sale GROUP BY area HAVING units > 1;
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION
SELECT 1 FROM sale HAVING count(*) > 9;
--> 1: int not null
-- ordered
SELECT area FROM sale GROUP BY area, year ORDER BY year DESC, sum(units);
--> area: string
--> NULL
--> n
--> s
--> n
-- ordered
SELECT area, count(*) AS n FROM sale GROUP BY area HAVING n > 1 ORDER BY max(units);
--> area: string | n: bigint not null
--> s | 2
--> n | 2
-- ordered
SELECT year, area FROM sale ORDER BY ALL DESC;
--> year: int not null | area: string
--> 2021 | n
--> 2021 | NULL
--> 2020 | s
--> 2020 | s
--> 2020 | n
SELECT area FROM sale ORDER BY 2;
--> error: ORDER_BY_POS_OUT_OF_RANGE
SELECT area FROM sale ORDER BY map(1, 1);
--> error: DATATYPE_MISMATCH.INVALID_ORDERING_TYPE
SELECT area FROM sale LIMIT 1 - 2;
--> error: INVALID_LIMIT_LIKE_EXPRESSION.IS_NEGATIVE
SELECT area FROM sale LIMIT year;
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION

-- Grouping sets
SELECT area, year, sum(units), grouping(area), grouping_id() FROM sale GROUP BY ROLLUP (area, year);
--> area: string | year: int | sum(units): bigint | grouping(area): tinyint not null | grouping_id(): bigint not null
--> NULL | 2021 | NULL | 0 | 0
--> NULL | NULL | 15 | 1 | 3
--> NULL | NULL | NULL | 0 | 1
--> n | 2020 | 5 | 0 | 0
--> n | 2021 | 7 | 0 | 0
--> n | NULL | 12 | 0 | 1
--> s | 2020 | 3 | 0 | 0
--> s | NULL | 3 | 0 | 1
SELECT area, year, count(year) FROM sale GROUP BY year, CUBE (area) HAVING grouping(area) = 1;
--> area: string | year: int not null | count(year): bigint not null
--> NULL | 2020 | 3
--> NULL | 2021 | 2
SELECT area, count(*) FROM sale GROUP BY GROUPING SETS (area, (area), ());
--> area: string | count(1): bigint not null
--> NULL | 1
--> NULL | 1
--> NULL | 5
--> n | 2
--> n | 2
--> s | 2
--> s | 2
SELECT year + 1, max(year + 1) FROM sale GROUP BY year + 1 WITH CUBE;
--> (year + 1): int | max((year + 1)): int
--> 2021 | 2021
--> 2022 | 2022
--> NULL | 2022
-- ordered
SELECT area, sum(units) FROM sale GROUP BY ROLLUP (area) ORDER BY grouping(area) DESC, area;
--> area: string | sum(units): bigint
--> NULL | 15
--> NULL | NULL
--> n | 12
--> s | 3
SELECT area, rank() OVER (PARTITION BY grouping(area) ORDER BY sum(units)) FROM sale GROUP BY ROLLUP (area);
--> area: string | RANK() OVER (PARTITION BY grouping(area) ORDER BY sum(units) ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW): int not null
--> NULL | 1
--> NULL | 1
--> n | 3
--> s | 2
SELECT grouping(area) FROM sale GROUP BY area;
--> error: UNSUPPORTED_GROUPING_EXPRESSION
SELECT grouping(year) FROM sale GROUP BY CUBE (area);
--> error: GROUPING_COLUMN_MISMATCH

-- Windows
SELECT units, sum(units * 2) OVER (PARTITION BY area ORDER BY units) - lag(units, 1, 0) OVER w, count(*) OVER () FROM sale WINDOW w AS (ORDER BY units);
--> units: int | (sum((units * 2)) OVER (PARTITION BY area ORDER BY units ASC NULLS FIRST RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW) - lag(units, 1, 0) OVER (ORDER BY units ASC NULLS FIRST ROWS BETWEEN -1 FOLLOWING AND -1 FOLLOWING)): bigint | count(1) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING): bigint not null
--> 1 | NULL | 5
--> 2 | 5 | 5
--> 5 | 8 | 5
--> 7 | 19 | 5
--> NULL | NULL | 5
SELECT area, sum(units) / sum(sum(units)) OVER () FROM sale GROUP BY area HAVING area IS NOT NULL;
--> area: string | (sum(units) / sum(sum(units)) OVER (ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING)): double
--> n | 0.8
--> s | 0.2
SELECT units, count(*) OVER (ORDER BY CAST(units AS BIGINT) RANGE BETWEEN 2 PRECEDING AND 1 FOLLOWING) FROM sale;
--> units: int | count(1) OVER (ORDER BY CAST(units AS BIGINT) ASC NULLS FIRST RANGE BETWEEN (- 2) FOLLOWING AND 1 FOLLOWING): bigint not null
--> 1 | 2
--> 2 | 2
--> 5 | 1
--> 7 | 2
--> NULL | 1
SELECT area, year FROM sale QUALIFY row_number() OVER (PARTITION BY area ORDER BY units DESC) = 1;
--> area: string | year: int not null
--> NULL | 2021
--> n | 2021
--> s | 2020
SELECT area, rank() OVER (ORDER BY sum(units) DESC) AS place FROM sale GROUP BY area QUALIFY place = 1;
--> area: string | place: int not null
--> n | 1
SELECT area FROM sale QUALIFY units = 1;
--> error: QUALIFY_REQUIRES_WINDOW_FUNCTION
SELECT rank() FROM sale;
--> error: WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE
SELECT rank() OVER () FROM sale;
--> error: WINDOW_FUNCTION_FRAME_NOT_ORDERED
SELECT abs(units) OVER () FROM sale;
--> error: UNSUPPORTED_EXPR_FOR_WINDOW
SELECT sum(units) OVER (ORDER BY area RANGE 1 PRECEDING) FROM sale;
--> error: DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_UNACCEPTED_TYPE
SELECT sum(units) OVER (ORDER BY year ROWS BETWEEN 2 FOLLOWING AND 1 FOLLOWING) FROM sale;
--> error: DATATYPE_MISMATCH.SPECIFIED_WINDOW_FRAME_WRONG_COMPARISON
SELECT area FROM sale WHERE rank() OVER (ORDER BY year) = 1;
--> error: WINDOW_FUNCTION_NOT_ALLOWED_IN_CLAUSE

-- Time windows
CREATE TEMP VIEW click AS SELECT who, CAST('2024-01-01 00:' || at AS TIMESTAMP) AS at FROM VALUES ('a', '01:00'), ('a', '04:00'), ('a', '09:00'), ('a', '20:00'), ('b', '02:00'), ('b', NULL) t(who, at);
SELECT window.start, count(*) FROM click GROUP BY window(at, '10 minutes') HAVING window.end IS NOT NULL;
--> start: timestamp | count(1): bigint not null
--> 2024-01-01 00:00:00 | 4
--> 2024-01-01 00:20:00 | 1
SELECT window(at, '10 minutes', '4 minutes', '1 minute'), count(*) FROM click GROUP BY window(at, '10 minutes', '4 minutes', '1 minute');
--> window: struct<start:timestamp,end:timestamp> | count(1): bigint not null
--> {2023-12-31 23:53:00, 2024-01-01 00:03:00} | 2
--> {2023-12-31 23:57:00, 2024-01-01 00:07:00} | 3
--> {2024-01-01 00:01:00, 2024-01-01 00:11:00} | 4
--> {2024-01-01 00:05:00, 2024-01-01 00:15:00} | 1
--> {2024-01-01 00:09:00, 2024-01-01 00:19:00} | 1
--> {2024-01-01 00:13:00, 2024-01-01 00:23:00} | 1
--> {2024-01-01 00:17:00, 2024-01-01 00:27:00} | 1
SELECT who, session_window.start, session_window.end, count(*) FROM click GROUP BY who, session_window(at, '5 minutes');
--> who: string not null | start: timestamp | end: timestamp | count(1): bigint not null
--> a | 2024-01-01 00:01:00 | 2024-01-01 00:14:00 | 3
--> a | 2024-01-01 00:20:00 | 2024-01-01 00:25:00 | 1
--> b | 2024-01-01 00:02:00 | 2024-01-01 00:07:00 | 1

-- Set operations
SELECT year, year FROM sale WHERE units = 5 UNION ALL SELECT 1, 2.5;
--> year: int not null | year: decimal(11,1) not null
--> 1 | 2.5
--> 2020 | 2020.0
SELECT year FROM sale INTERSECT ALL SELECT 2020L FROM range(2);
--> year: bigint not null
--> 2020
--> 2020
SELECT units, units FROM sale EXCEPT SELECT 5, 5 EXCEPT SELECT 7, 8;
--> units: int | units: int
--> 1 | 1
--> 2 | 2
--> 7 | 7
--> NULL | NULL
SELECT named_struct('a', 1) UNION ALL SELECT named_struct('b', 2);
--> named_struct(a, 1): struct<a:int> not null
--> {1}
--> {2}
SELECT 1 UNION SELECT 1, 2;
--> error: NUM_COLUMNS_MISMATCH
SELECT 1 UNION SELECT array(1);
--> error: INCOMPATIBLE_COLUMN_TYPE
SELECT DISTINCT map(1, 1);
--> error: UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE

-- Inline tables and table functions
VALUES (1, NULL), (2.5, 'x');
--> col1: decimal(11,1) not null | col2: string
--> 1.0 | NULL
--> 2.5 | x
SELECT a <= current_date() FROM VALUES (current_date()), (DATE '2000-01-01') t(a);
--> (a <= current_date()): boolean not null
--> true
--> true
VALUES (1), ('x');
--> error: INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE
VALUES (rand());
--> error: INVALID_INLINE_TABLE.CANNOT_EVALUATE_EXPRESSION_IN_INLINE_TABLE
SELECT * FROM range(10, 0, -4) t(n);
--> n: bigint not null
--> 10
--> 2
--> 6
SELECT * FROM posexplode_outer(array()) t(i, x);
--> i: int | x: void
--> NULL | NULL
SELECT * FROM explode(array(1)) t(a, b);
--> error: NUM_TABLE_VALUE_ALIASES_MISMATCH
SELECT * FROM upper('a');
--> error: NOT_A_TABLE_FUNCTION
SELECT * FROM collations() WHERE name IN ('UTF8_LCASE', 'de_AUT_CI');
--> CATALOG: string not null | SCHEMA: string not null | NAME: string not null | LANGUAGE: string | COUNTRY: string | ACCENT_SENSITIVITY: string not null | CASE_SENSITIVITY: string not null | PAD_ATTRIBUTE: string not null | ICU_VERSION: string
--> SYSTEM | BUILTIN | UTF8_LCASE | NULL | NULL | ACCENT_SENSITIVE | CASE_INSENSITIVE | NO_PAD | NULL
--> SYSTEM | BUILTIN | de_AUT_CI | German | Austria | ACCENT_SENSITIVE | CASE_INSENSITIVE | NO_PAD | 78.3.0.0
SELECT * FROM sql_keywords() WHERE keyword = 'SELECT';
--> keyword: string not null | reserved: boolean not null
--> SELECT | false

-- Generators
SELECT year, explode(array(units, 0)) AS n, n + 1, explode(map(1, 2)) FROM sale WHERE units = 5;
--> year: int not null | n: int | (n + 1): int | key: int not null | value: int not null
--> 2020 | 0 | 1 | 1 | 2
--> 2020 | 5 | 6 | 1 | 2
SELECT area, explode(array(min(units), max(units))) FROM sale GROUP BY area;
--> area: string | col: int
--> NULL | NULL
--> NULL | NULL
--> n | 5
--> n | 7
--> s | 1
--> s | 2
SELECT area, v.n FROM sale LATERAL VIEW OUTER explode(sequence(1, units - 4, 1)) v AS n WHERE units > 4 OR units IS NULL;
--> area: string | n: int
--> NULL | NULL
--> n | 1
--> n | 1
--> n | 2
--> n | 3
SELECT 1 + explode(array(1));
--> error: UNSUPPORTED_GENERATOR.NESTED_IN_EXPRESSIONS
SELECT area FROM sale WHERE explode(array(true));
--> error: UNSUPPORTED_GENERATOR.OUTSIDE_SELECT
SELECT explode(array(1)) AS (a, b);
--> error: UDTF_ALIAS_NUMBER_MISMATCH

-- PIVOT and UNPIVOT
SELECT * FROM sale PIVOT (sum(units), count(*) AS n FOR year IN (2020, 2021 AS later, 1999));
--> area: string | 2020_sum(units): bigint | 2020_n: bigint | later_sum(units): bigint | later_n: bigint | 1999_sum(units): bigint | 1999_n: bigint
--> NULL | NULL | NULL | NULL | 1 | NULL | NULL
--> n | 5 | 1 | 7 | 1 | NULL | NULL
--> s | 3 | 2 | NULL | NULL | NULL | NULL
SELECT * FROM sale PIVOT (max(area) FOR (year, units) IN ((2020, 5), (2020, 9)));
--> {2020, 5}: string | {2020, 9}: string
--> n | NULL
SELECT * FROM sale PIVOT (units FOR year IN (2020));
--> error: _LEGACY_ERROR_TEMP_1006
SELECT * FROM sale UNPIVOT (n FOR what IN (year, units AS u));
--> area: string | what: string not null | n: int
--> NULL | year | 2021
--> n | u | 5
--> n | u | 7
--> n | year | 2020
--> n | year | 2021
--> s | u | 1
--> s | u | 2
--> s | year | 2020
--> s | year | 2020
SELECT * FROM sale UNPIVOT INCLUDE NULLS (n FOR what IN (units));
--> area: string | year: int not null | what: string not null | n: int
--> NULL | 2021 | units | NULL
--> n | 2020 | units | 5
--> n | 2021 | units | 7
--> s | 2020 | units | 1
--> s | 2020 | units | 2
SELECT * FROM sale UNPIVOT (n FOR what IN (area, units));
--> error: UNPIVOT_VALUE_DATA_TYPE_MISMATCH

-- Pipes and hints
FROM sale |> EXTEND units * 2 AS twice |> SET year = year - 2000 |> DROP units |> AGGREGATE sum(twice) GROUP BY year;
--> year: int not null | sum(twice): bigint
--> 20 | 16
--> 21 | 14
FROM sale |> SELECT area |> WHERE units > 1;
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION
SELECT /*+ BROADCAST(b), REPARTITION(2, area), UNKNOWN(1) */ a.area, b.units FROM sale a JOIN sale b ON a.units = b.units + 2;
--> area: string | units: int
--> n | 5
