CREATE TEMPORARY VIEW lists AS VALUES
  (array(3, 1, NULL, 3), array(1, NULL), 1, map(1, 'a', 2, NULL)), (array(), array(2), 2, map()), (NULL, array(), NULL, NULL),
  (array(5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 15, 14, 13, 12, 11, 5, 14), NULL, -1, map(3, 'c')), (array(2), array(2, 2), 3, map(2, 'z'))
  t(a, b, i, m);
SELECT array_distinct(a), sort_array(a, false), array_sort(a), array_max(a), reverse(a), array_compact(a), size(a) FROM lists;
--> array_distinct(a): array<int> | sort_array(a, false): array<int> | array_sort(a, lambdafunction((IF(((namedlambdavariable() IS NULL) AND (namedlambdavariable() IS NULL)), 0, (IF((namedlambdavariable() IS NULL), 1, (IF((namedlambdavariable() IS NULL), -1, (IF((namedlambdavariable() < namedlambdavariable()), -1, (IF((namedlambdavariable() > namedlambdavariable()), 1, 0)))))))))), namedlambdavariable(), namedlambdavariable())): array<int> | array_max(a): int | reverse(a): array<int> | array_compact(a): array<int> | size(a): int
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> [2] | [2] | [2] | 2 | [2] | [2] | 1
--> [3, 1, null] | [3, 3, 1, null] | [1, 3, 3, null] | 3 | [3, null, 1, 3] | [3, 1, 3] | 4
--> [5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 15, 14, 13, 12, 11] | [15, 14, 14, 13, 12, 11, 9, 8, 7, 6, 5, 5, 4, 3, 2, 1, 0] | [0, 1, 2, 3, 4, 5, 5, 6, 7, 8, 9, 11, 12, 13, 14, 14, 15] | 15 | [14, 5, 11, 12, 13, 14, 15, 6, 7, 8, 9, 0, 1, 2, 3, 4, 5] | [5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 15, 14, 13, 12, 11, 5, 14] | 17
--> [] | [] | [] | NULL | [] | [] | 0
SELECT array_union(a, b), array_intersect(a, b), array_except(a, b), arrays_overlap(a, b), arrays_zip(a, b) FROM lists;
--> array_union(a, b): array<int> | array_intersect(a, b): array<int> | array_except(a, b): array<int> | arrays_overlap(a, b): boolean | arrays_zip(a, b): array<struct<a:int,b:int>>
--> NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL
--> [2] | [2] | [] | true | [{2, 2}, {null, 2}]
--> [2] | [] | [] | false | [{null, 2}]
--> [3, 1, null] | [1, null] | [3] | true | [{3, 1}, {1, null}, {null, null}, {3, null}]
SELECT array_contains(a, i), array_position(a, i), array_remove(a, i), array_insert(b, -4, i), slice(a, i, 2) FROM lists;
--> array_contains(a, i): boolean | array_position(a, i): bigint | array_remove(a, i): array<int> | array_insert(b, -4, i): array<int> | slice(a, i, 2): array<int>
--> NULL | NULL | NULL | [null, null, null, null] | NULL
--> false | 0 | [2] | [3, null, 2, 2] | []
--> false | 0 | [5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 15, 14, 13, 12, 11, 5, 14] | NULL | [14]
--> false | 0 | [] | [2, null, null, 2] | []
--> true | 2 | [3, null, 3] | [1, null, 1, null] | [3, 1]
SELECT get(a, i), try_element_at(a, i), m[i], element_at(m, 2L), map_keys(m), map_concat(m, map(9, 'q')) FROM lists;
--> get(a, i): int | try_element_at(a, i): int | m[i]: string | element_at(m, 2): string | map_keys(m): array<int> | map_concat(m, map(9, q)): map<int,string>
--> 1 | 3 | a | NULL | [1, 2] | {1 -> a, 2 -> null, 9 -> q}
--> NULL | 14 | NULL | NULL | [3] | {3 -> c, 9 -> q}
--> NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | [] | {9 -> q}
--> NULL | NULL | NULL | z | [2] | {2 -> z, 9 -> q}
SELECT transform(a, (x, at) -> x + at + i), filter(a, x -> x > i), exists(a, x -> x > i), forall(b, x -> x > 0) FROM lists;
--> transform(a, lambdafunction(((namedlambdavariable() + namedlambdavariable()) + i), namedlambdavariable(), namedlambdavariable())): array<int> | filter(a, lambdafunction((namedlambdavariable() > i), namedlambdavariable())): array<int> | exists(a, lambdafunction((namedlambdavariable() > i), namedlambdavariable())): boolean | forall(b, lambdafunction((namedlambdavariable() > 0), namedlambdavariable())): boolean
--> NULL | NULL | NULL | true
--> [4, 3, null, 7] | [3, 3] | true | NULL
--> [4, 4, 4, 4, 4, 4, 14, 14, 14, 14, 24, 24, 24, 24, 24, 19, 29] | [5, 4, 3, 2, 1, 0, 9, 8, 7, 6, 15, 14, 13, 12, 11, 5, 14] | true | NULL
--> [5] | [] | false | true
--> [] | [] | false | true
SELECT aggregate(a, i, (sum, x) -> sum * 2 + coalesce(x, i)), zip_with(a, b, (x, y) -> coalesce(y, x)) FROM lists;
--> aggregate(a, i, lambdafunction(((namedlambdavariable() * 2) + coalesce(namedlambdavariable(), i)), namedlambdavariable(), namedlambdavariable()), lambdafunction(namedlambdavariable(), namedlambdavariable())): int | zip_with(a, b, lambdafunction(coalesce(namedlambdavariable(), namedlambdavariable()), namedlambdavariable(), namedlambdavariable())): array<int>
--> 2 | [2]
--> 414964 | NULL
--> 49 | [1, 1, null, 3]
--> 8 | [2, 2]
--> NULL | NULL
SELECT array_sort(a, (x, y) -> coalesce(y, 0) % 3 - coalesce(x, 0) % 3), transform(b, x -> filter(a, y -> y > x)) FROM lists;
--> array_sort(a, lambdafunction(((coalesce(namedlambdavariable(), 0) % 3) - (coalesce(namedlambdavariable(), 0) % 3)), namedlambdavariable(), namedlambdavariable())): array<int> | transform(b, lambdafunction(filter(a, lambdafunction((namedlambdavariable() > namedlambdavariable()), namedlambdavariable())), namedlambdavariable())): array<array<int>>
--> NULL | []
--> [1, 3, null, 3] | [[3, 3], []]
--> [2] | [[], []]
--> [5, 2, 8, 14, 11, 5, 14, 4, 1, 7, 13, 3, 0, 9, 6, 15, 12] | NULL
--> [] | [[]]
SELECT map_zip_with(m, map(1, 2, 7, 8), (k, x, y) -> concat(k, x, y)), transform_keys(m, (k, v) -> k * 2) FROM lists;
--> map_zip_with(m, map(1, 2, 7, 8), lambdafunction(concat(namedlambdavariable(), namedlambdavariable(), namedlambdavariable()), namedlambdavariable(), namedlambdavariable(), namedlambdavariable())): map<int,string> | transform_keys(m, lambdafunction((namedlambdavariable() * 2), namedlambdavariable(), namedlambdavariable())): map<int,string>
--> NULL | NULL
--> {1 -> 1a2, 2 -> null, 7 -> null} | {2 -> a, 4 -> null}
--> {1 -> null, 7 -> null} | {}
--> {2 -> null, 1 -> null, 7 -> null} | {4 -> z}
--> {3 -> null, 1 -> null, 7 -> null} | {6 -> c}
SELECT i, posexplode_outer(b) FROM lists;
--> i: int | pos: int | col: int
--> -1 | NULL | NULL
--> 1 | 0 | 1
--> 1 | 1 | NULL
--> 2 | 0 | 2
--> 3 | 0 | 2
--> 3 | 1 | 2
--> NULL | NULL | NULL
SELECT stack(2, i, b, 7) FROM lists;
--> col0: int | col1: array<int>
--> -1 | NULL
--> 1 | [1, null]
--> 2 | [2]
--> 3 | [2, 2]
--> 7 | NULL
--> 7 | NULL
--> 7 | NULL
--> 7 | NULL
--> 7 | NULL
--> NULL | []
SELECT inline(array(named_struct('x', i), NULL)) FROM lists;
--> x: int
--> -1
--> 1
--> 2
--> 3
--> NULL
--> NULL
--> NULL
--> NULL
--> NULL
--> NULL
SELECT array_distinct(f), sort_array(f), array_position(f, double('NaN')) FROM VALUES (array(double('NaN'), -0D, 0D, 1D, double('NaN'))) t(f);
--> array_distinct(f): array<double> not null | sort_array(f, true): array<double> not null | array_position(f, NaN): bigint
--> [NaN, 0.0, 1.0] | [-0.0, 0.0, 1.0, NaN, NaN] | 1
SELECT array_distinct(array('a' COLLATE UTF8_LCASE, 'A', 'b')), array_contains(array('a' COLLATE UTF8_LCASE), 'A');
--> array_distinct(array(collate(a, UTF8_LCASE), 'A' collate UTF8_LCASE, 'b' collate UTF8_LCASE)): array<string collate UTF8_LCASE> not null | array_contains(array(collate(a, UTF8_LCASE)), 'A' collate UTF8_LCASE): boolean not null
--> [a, b] | true
SELECT sequence(i, 3), sequence(DATE '2020-01-31', DATE '2020-04-01', make_ym_interval(0, abs(i))) FROM lists;
--> sequence(i, 3): array<int> | sequence(DATE '2020-01-31', DATE '2020-04-01', make_ym_interval(0, abs(i))): array<date>
--> NULL | NULL
--> [-1, 0, 1, 2, 3] | [2020-01-31, 2020-02-29, 2020-03-31]
--> [1, 2, 3] | [2020-01-31, 2020-02-29, 2020-03-31]
--> [2, 3] | [2020-01-31, 2020-03-31]
--> [3] | [2020-01-31]
SELECT a[0] FROM lists;
--> error: INVALID_ARRAY_INDEX
SELECT element_at(b, 0) FROM lists;
--> error: INVALID_INDEX_OF_ZERO
SELECT map(i, 1) FROM lists;
--> error: NULL_MAP_KEY
SELECT transform_keys(m, (k, v) -> 0) FROM lists;
--> error: DUPLICATED_MAP_KEY
SELECT sequence(1, 9999999999999);
--> error: COLLECTION_SIZE_LIMIT_EXCEEDED.PARAMETER
SELECT st_srid(st_geomfromwkb(X'0101'));
--> error: WKB_PARSE_ERROR
SET spark.sql.mapKeyDedupPolicy = LAST_WIN;
--> key: string not null | value: string not null
--> spark.sql.mapKeyDedupPolicy | LAST_WIN
SET spark.sql.ansi.enabled = false;
--> key: string not null | value: string not null
--> spark.sql.ansi.enabled | false
SELECT transform_keys(m, (k, v) -> 0), map(1, i, 2, 2, 1, 7), a[0], element_at(a, 9), size(a) FROM lists;
--> transform_keys(m, lambdafunction(0, namedlambdavariable(), namedlambdavariable())): map<int,string> | map(1, i, 2, 2, 1, 7): map<int,int> not null | a[0]: int | element_at(a, 9): int | size(a): int not null
--> NULL | {1 -> 7, 2 -> 2} | NULL | NULL | -1
--> {0 -> c} | {1 -> 7, 2 -> 2} | 5 | 7 | 17
--> {0 -> null} | {1 -> 7, 2 -> 2} | 3 | NULL | 4
--> {0 -> z} | {1 -> 7, 2 -> 2} | 2 | NULL | 1
--> {} | {1 -> 7, 2 -> 2} | NULL | NULL | 0
