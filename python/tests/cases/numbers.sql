-- Casts.
SELECT try_cast(s AS INT), try_cast(s AS DOUBLE), try_cast(s AS DECIMAL(5, 2)), try_cast(s AS BOOLEAN)
FROM VALUES (' 1 '), ('+1'), ('1.005'), ('1e2'), ('.5'), ('1d'), ('-inf'), ('-nan'), ('0x1p3'), ('T'), (''), (NULL) t(s);
--> s: int | s: double | s: decimal(5,2) | s: boolean
--> 1 | 1.0 | 1.00 | NULL
--> 1 | 1.0 | 1.00 | true
--> NULL | -Infinity | NULL | NULL
--> NULL | 0.5 | 0.50 | NULL
--> NULL | 1.0 | NULL | NULL
--> NULL | 1.005 | 1.01 | NULL
--> NULL | 100.0 | 100.00 | NULL
--> NULL | 8.0 | NULL | NULL
--> NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | true
SELECT try_cast(x AS TINYINT), try_cast(x AS BIGINT), try_cast(x AS DECIMAL(38, 2)), string(x), string(float(x))
FROM VALUES (127.9D), (-129D), (1.005D), (123456789D), (107511333880051872D), (1e19), (double('NaN')) t(x);
--> x: tinyint | x: bigint | x: decimal(38,2) | x: string | x: string
--> 1 | 1 | 1.01 | 1.005 | 1.005
--> 127 | 127 | 127.90 | 127.9 | 127.9
--> NULL | -129 | -129.00 | -129.0 | -129.0
--> NULL | 107511333880051872 | 107511333880051872.00 | 1.07511333880051872E17 | 1.07511338E17
--> NULL | 123456789 | 123456789.00 | 1.23456789E8 | 1.23456792E8
--> NULL | NULL | 10000000000000000000.00 | 1.0E19 | 1.0E19
--> NULL | NULL | NULL | NaN | NaN
SELECT CAST('1e50' AS DECIMAL(5, 0));
--> error: NUMERIC_OUT_OF_SUPPORTED_RANGE
SELECT CAST(x AS DECIMAL(3, 1)) FROM VALUES (99.95) t(x);
--> error: NUMERIC_VALUE_OUT_OF_RANGE.WITH_SUGGESTION
SELECT CAST(x AS INT) FROM VALUES (2147483648L) t(x);
--> error: CAST_OVERFLOW
SELECT CAST(1 AS DATE);
--> error: DATATYPE_MISMATCH.CAST_WITH_FUNC_SUGGESTION
SELECT CAST(a AS ARRAY<INT>) FROM VALUES (array('1', NULL)), (NULL), (array('2')) t(a);
--> a: array<int>
--> NULL
--> [1, null]
--> [2]
SELECT string(array(map(1, named_struct('a', NULL, 'b', X'61')), NULL)), 1e-8BD;
--> array(map(1, named_struct(a, NULL, b, X'61')), NULL): string not null | 1E-8: decimal(8,8) not null
--> [{1 -> {null, a}}, null] | 0.00000001
-- Coercion.
SELECT 1 + 1.5, 1Y * 1.5, '1' + 1, 1L + 1F, NULL / 1.5, 1 > 0.5, coalesce(1, 1.5), coalesce(array('1'), array(1));
--> (1 + 1.5): decimal(3,1) | (1 * 1.5): decimal(6,1) not null | (1 + 1): bigint | (1 + 1.0): double not null | (NULL / 1.5): double | (1 > 0): boolean not null | coalesce(1, 1.5): decimal(11,1) not null | coalesce(array(1), array(1)): array<bigint> not null
--> 2.5 | 1.5 | 2 | 2.0 | NULL | true | 1.0 | [1]
SELECT '1' + '1';
--> error: DATATYPE_MISMATCH.BINARY_OP_WRONG_TYPE
SELECT 1 = true;
--> error: DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES
SELECT greatest(1, '2');
--> error: DATATYPE_MISMATCH.DATA_DIFF_TYPES
SELECT map(1, 2) = map(1, 2);
--> error: DATATYPE_MISMATCH.INVALID_ORDERING_TYPE
-- Arithmetic.
SELECT a % b, pmod(a, b), a div b, a / b FROM VALUES (-7, 3), (7, -3), (-2147483648, -1), (NULL, 0) t(a, b);
--> (a % b): int | pmod(a, b): int | (a div b): bigint | (a / b): double
--> -1 | 2 | -2 | -2.3333333333333335
--> 0 | 0 | 2147483648 | 2.147483648E9
--> 1 | 1 | -2 | -2.3333333333333335
--> NULL | NULL | NULL | NULL
SELECT a + b FROM VALUES (1, 1), (2147483647, 1) t(a, b);
--> error: ARITHMETIC_OVERFLOW
SELECT a * a FROM VALUES (12Y) t(a);
--> error: BINARY_ARITHMETIC_OVERFLOW
SELECT a % b FROM VALUES (1.0, 0.0) t(a, b);
--> error: REMAINDER_BY_ZERO
SELECT a / b / c FROM VALUES (1, 0, int(NULL)) t(a, b, c);
--> ((a / b) / c): double
--> NULL
SELECT try_add(a, b), try_multiply(a, b), try_divide(a, b - 2) FROM VALUES (1, 1), (2147483647, 2) t(a, b);
--> try_add(a, b): int | try_multiply(a, b): int | try_divide(a, (b - 2)): double
--> 2 | 1 | -1.0
--> NULL | NULL | NULL
SELECT round(x, 2), bround(x, 2), round(x, -1), ceil(x), floor(x, 1) FROM VALUES (1.005D), (-0.125D), (15D) t(x);
--> round(x, 2): double | bround(x, 2): double | round(x, -1): double | CEIL(x): bigint | floor(x, 1): decimal(17,1)
--> -0.13 | -0.12 | 0.0 | 0 | -0.2
--> 1.01 | 1.0 | 0.0 | 2 | 1.0
--> 15.0 | 15.0 | 20.0 | 15 | 15.0
SELECT nullif(nullif(nullif(nullif(nullif(nullif(x, 1), 2), 3), 4), 5), 6) AS n FROM VALUES (1), (6), (7) t(x);
--> n: int
--> 7
--> NULL
--> NULL
-- Seeded values.
SELECT rand(5), randn(5), randstr(3, 7), uuid(3), uniform(0, 100, 4), hash(id, string(id)), xxhash64(id) FROM range(0, 3, 1, 1);
--> rand(5): double not null | randn(5): double not null | randstr(3, 7): string not null | uuid(): string not null | uniform(0, 100, 4): int not null | hash(id, id): int not null | xxhash64(id): bigint not null
--> 0.02390696427502892 | 1.5298496477243015 | 6Og | 46531ce3-3cad-4022-abcd-83550a3bfb79 | 95 | 1533248276 | -5252525462095825812
--> 0.09509767744084452 | 0.2517460544935095 | z59 | 5ed41d1a-9ea6-4102-93f8-a556596cd456 | 6 | -2066698802 | -7001672635703045582
--> 0.7705061443410145 | -0.07538978960066034 | i3T | 01358d73-e04a-4f89-bccd-66b9bedcb901 | 14 | -572815615 | -3341702809300393011
-- Aggregates.
CREATE TEMPORARY VIEW measures AS SELECT id % 3 AS k, nullif(id * id % 17, 4) AS x, id * 7 % 5 AS y FROM range(20);
SELECT k, round(stddev(x), 9) a, round(skewness(x), 9) b, round(kurtosis(x), 9) c, round(corr(x, y), 9) d,
  round(regr_slope(y, x), 9) e, regr_count(y, x), bit_xor(x), count_if(x > 5), every(x > 0)
FROM measures GROUP BY k;
--> k: bigint | a: double | b: double | c: double | d: double | e: double | regr_count(y, x): bigint not null | bit_xor(x): bigint | count_if((x > 5)): bigint not null | every((x > 0)): boolean
--> 0 | 5.244044241 | 0.273460172 | -1.467689256 | 0.63479527 | 0.178181818 | 6 | 15 | 3 | false
--> 1 | 7.501111029 | -0.695813189 | -1.5 | 0.0 | 0.0 | 6 | 0 | 4 | true
--> 2 | 5.319774431 | -0.070847369 | -1.438356079 | -0.594438298 | -0.176678445 | 5 | 14 | 3 | false
SELECT k, collect_set(x), sort_array(collect_list(y)), median(x), percentile(x, array(0, 0.25), y), mode(y, true),
  approx_percentile(x, 0.5), approx_count_distinct(x), max_by(x, x, 2), listagg(y, '-') WITHIN GROUP (ORDER BY x DESC, y)
FROM measures GROUP BY k;
--> k: bigint | collect_set(x): array<bigint> not null | sort_array(collect_list(y), true): array<bigint> not null | median(x): double | percentile(x, array(0, 0.25), y): array<double> | mode() WITHIN GROUP (ORDER BY y DESC): bigint | approx_percentile(x, 0.5, 10000): bigint | approx_count_distinct(x): bigint not null | max_by(x, x, 2): array<bigint> | listagg(y, -) WITHIN GROUP (ORDER BY x DESC NULLS LAST, y ASC NULLS FIRST): string
--> 0 | [0, 1, 2, 8, 9, 13] | [0, 0, 1, 1, 2, 3, 4] | 5.0 | [1.0, 5.0] | 0 | 2 | 6 | [13, 9] | 3-1-4-2-1-0-0
--> 1 | [16, 1, 15] | [0, 1, 2, 2, 3, 3, 4] | 15.0 | [1.0, 1.0] | 2 | 15 | 3 | [16, 16] | 1-3-0-4-2-2-3
--> 2 | [0, 2, 8, 9, 13] | [0, 1, 2, 3, 4, 4] | 8.0 | [0.0, 0.0] | 4 | 8 | 5 | [13, 9] | 1-3-0-2-4-4
SELECT stddev(x), collect_list(x), median(x), mode(x), listagg(x), min_by(x, y), histogram_numeric(x, 2),
  approx_count_distinct(x), bit_and(x), count_if(x > 1)
FROM measures WHERE k > 5;
--> stddev(x): double | collect_list(x): array<bigint> not null | median(x): double | mode(x): bigint | listagg(x, NULL): string | min_by(x, y): bigint | histogram_numeric(x, 2): array<struct<x:bigint,y:double>> | approx_count_distinct(x): bigint not null | bit_and(x): bigint | count_if((x > 1)): bigint not null
--> NULL | [] | NULL | NULL | NULL | NULL | NULL | 0 | NULL | 0
SELECT listagg(DISTINCT double(x)) WITHIN GROUP (ORDER BY double(x)) FROM measures;
--> error: INVALID_WITHIN_GROUP_EXPRESSION.MISMATCH_WITH_DISTINCT_INPUT_UNSAFE_CAST
SELECT t, counter_diff(c) OVER (ORDER BY t) FROM VALUES (1, 1), (2, NULL), (3, 5), (4, 6), (5, 2) v(t, c);
--> t: int not null | counter_diff(c) OVER (ORDER BY t ASC NULLS FIRST ROWS BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW): int
--> 1 | NULL
--> 2 | NULL
--> 3 | 4
--> 4 | 1
--> 5 | NULL
-- Outside ANSI mode.
SET spark.sql.ansi.enabled = false;
--> key: string not null | value: string not null
--> spark.sql.ansi.enabled | false
SELECT int(s), double(s), s + 1, s = 1 FROM VALUES ('1.9'), ('.'), ('2147483648'), ('a') t(s);
--> s: int | s: double | (s + 1): double | (s = 1): boolean
--> 0 | NULL | NULL | false
--> 1 | 1.9 | 2.9 | true
--> NULL | 2.147483648E9 | 2.147483649E9 | NULL
--> NULL | NULL | NULL | NULL
SELECT a + a, -a, tinyint(a), a / 0, a * 1e37BD, hex(binary(a)) FROM VALUES (-2147483648), (300) t(a);
--> (a + a): int not null | (- a): int not null | a: tinyint not null | (a / 0): double | (a * 10000000000000000000000000000000000000): decimal(38,0) | hex(a): string not null
--> 0 | -2147483648 | 0 | NULL | NULL | 80000000
--> 600 | -300 | 44 | NULL | NULL | 0000012C
SELECT int(1e10), smallint(1e10), string(1e-8BD), true = 1, coalesce(1, 'a'), 1L + 1F;
--> 1.0E10: int | 1.0E10: smallint | 1E-8: string not null | true: boolean not null | coalesce(1, a): string not null | (1 + 1.0): float not null
--> 2147483647 | -1 | 1E-8 | true | 1 | 2.0
SELECT string(2e23), string(pow(2, -31)), string(1.4e-45F), avg(TIMESTAMP '2020-01-01'), format_string('%4s', 'a😀');
--> 1.9999999999999998E23: string not null | pow(2, -31): string not null | 1.4E-45: string not null | avg(TIMESTAMP '2020-01-01 00:00:00'): double | format_string(%4s, a😀): string not null
--> 1.9999999999999998E23 | 4.6566128730773926E-10 | 1.4E-45 | 1.5778368E9 |  a😀
SELECT try_to_number(s, 'S99') FROM VALUES (' -7'), ('- 7 ') t(s);
--> try_to_number(s, S99): decimal(2,0)
--> -7
--> NULL
