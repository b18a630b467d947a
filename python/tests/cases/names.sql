-- How names resolve: qualifiers, hidden columns, aliases and outer columns.
CREATE TEMP VIEW pet AS SELECT * FROM VALUES (1, 'cat', 10, 4), (2, 'dog', 10, 20), (3, 'dog', 20, NULL), (4, NULL, 30, 1) t(id, kind, home, kilos);
CREATE TEMP VIEW home AS SELECT * FROM VALUES (10, 'Oslo'), (20, 'Lima'), (40, 'Pune') t(home, city);
CREATE TEMP VIEW box AS SELECT named_struct('w', 2, 'lid', named_struct('open', true, 'h', 3)) AS size, array(named_struct('x', 1), named_struct('x', 2)) AS points, map('k', 5) AS tags;

-- Column names
SELECT ID, Pet.Kind, ID + 1, CAST(id AS STRING), CAST(id + 1 AS STRING), int(kilos) FROM pet WHERE id = 1;
--> ID: int not null | Kind: string | (ID + 1): int not null | id: string not null | CAST((id + 1) AS STRING): string not null | kilos: int
--> 1 | cat | 2 | 1 | 2 | 4
SELECT size.w, size.lid.h, size['w'], points[1].x, points.x, tags.k, tags['k'], CAST(size.w AS BIGINT) FROM box;
--> w: int not null | h: int not null | size.w: int not null | points[1].x: int | x: array<int> not null | k: int | tags[k]: int | CAST(size.w AS BIGINT): bigint not null
--> 2 | 3 | 2 | 2 | [1, 2] | 5 | 5 | 2
SELECT struct(id, kind AS k, id + 1), (id, kind), struct(*) FROM pet WHERE id = 1;
--> struct(id, kind AS k, (id + 1)): struct<id:int,k:string,col3:int> not null | named_struct(id, id, kind, kind): struct<id:int,kind:string> not null | struct(id, kind, home, kilos): struct<id:int,kind:string,home:int,kilos:int> not null
--> {1, cat, 2} | {1, cat} | {1, cat, 10, 4}
SELECT current_date() = current_date, current_catalog(), current_database();
--> (current_date() = current_date()): boolean not null | current_catalog(): string not null | current_schema(): string not null
--> true | spark_catalog | default
SELECT size.missing FROM box;
--> error: FIELD_NOT_FOUND
SELECT id.x FROM pet;
--> error: INVALID_EXTRACT_BASE_FIELD_TYPE
SELECT size[1] FROM box;
--> error: INVALID_EXTRACT_FIELD_TYPE
SELECT home FROM pet, home;
--> error: AMBIGUOUS_REFERENCE
SELECT pet.id FROM pet p;
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION
SELECT nothing;
--> error: UNRESOLVED_COLUMN.WITHOUT_SUGGESTION

-- Stars
SELECT size.*, size.lid.* FROM box;
--> w: int not null | lid: struct<open:boolean,h:int> not null | open: boolean not null | h: int not null
--> 2 | {true, 3} | true | 3
SELECT * EXCEPT (points, tags, size.lid.open) FROM box;
--> size: struct<w:int,lid:struct<h:int>> not null
--> {2, {3}}
SELECT * EXCEPT (size, size.w) FROM box;
--> error: EXCEPT_OVERLAPPING_COLUMNS
SELECT h.*, p.id FROM pet p JOIN home h USING (home);
--> home: int not null | city: string not null | id: int not null
--> 10 | Oslo | 1
--> 10 | Oslo | 2
--> 20 | Lima | 3
SELECT nobody.* FROM pet;
--> error: CANNOT_RESOLVE_STAR_EXPAND
SELECT count(pet.*) FROM pet;
--> error: INVALID_USAGE_OF_STAR_WITH_TABLE_IDENTIFIER_IN_COUNT
SELECT 1 + * FROM pet;
--> error: INVALID_USAGE_OF_STAR_OR_REGEX

-- Hidden columns
-- ordered
SELECT kind FROM pet ORDER BY kilos DESC NULLS LAST, pet.id;
--> kind: string
--> dog
--> cat
--> NULL
--> dog
-- ordered
SELECT -id AS id FROM pet ORDER BY id;
--> id: int not null
--> -4
--> -3
--> -2
--> -1
-- ordered
SELECT -id AS id FROM pet ORDER BY pet.id;
--> id: int not null
--> -1
--> -2
--> -3
--> -4
SELECT DISTINCT kind FROM pet ORDER BY kilos;
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION
SELECT * FROM (SELECT kind FROM pet) ORDER BY kilos;
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION
SELECT home, p.home, h.home FROM pet p FULL JOIN home h USING (home);
--> home: int | home: int | home: int
--> 10 | 10 | 10
--> 10 | 10 | 10
--> 20 | 20 | 20
--> 30 | 30 | NULL
--> 40 | NULL | 40
SELECT * FROM pet NATURAL RIGHT JOIN home WHERE pet.home IS NULL;
--> home: int not null | id: int | kind: string | kilos: int | city: string not null
--> 40 | NULL | NULL | NULL | Pune
SELECT a.id, h.home, b.home FROM pet a LEFT JOIN home h USING (home) JOIN pet b ON b.home = h.home WHERE a.id = 3;
--> id: int not null | home: int | home: int not null
--> 3 | 20 | 20
SELECT id FROM pet p LEFT JOIN home h USING (home) WHERE EXISTS (SELECT 1 FROM home x WHERE x.home = h.home);
--> id: int not null
--> 1
--> 2
--> 3
SELECT * FROM pet JOIN home USING (city);
--> error: UNRESOLVED_USING_COLUMN_FOR_JOIN

-- Lateral aliases
SELECT id * 2 AS twice, twice + 1 AS odd, odd * twice FROM pet;
--> twice: int not null | odd: int not null | (lateralAliasReference(odd) * lateralAliasReference(twice)): int not null
--> 2 | 3 | 6
--> 4 | 5 | 20
--> 6 | 7 | 42
--> 8 | 9 | 72
SELECT 100 AS id, id + 1 FROM pet WHERE id = 1;
--> id: int not null | (id + 1): int not null
--> 100 | 2
SELECT sum(kilos) AS total, total / count(*) AS mean, home FROM pet GROUP BY home HAVING mean > 1;
--> total: bigint | mean: double | home: int not null
--> 24 | 12.0 | 10
SELECT rank() OVER (ORDER BY id) AS place, place * 10 FROM pet;
--> place: int not null | (lateralAliasReference(place) * 10): int not null
--> 1 | 10
--> 2 | 20
--> 3 | 30
--> 4 | 40
SELECT 1 AS a, 2 AS a, a;
--> error: AMBIGUOUS_LATERAL_COLUMN_ALIAS
SELECT id AS n, sum(n) FROM pet GROUP BY id;
--> error: UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_AGGREGATE_FUNC
SELECT id AS n, sum(n) OVER () FROM pet;
--> error: UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_WINDOW

-- Lambdas
SELECT transform(array(1, 2), id -> id + kilos), transform(array(1), x -> transform(array(10), y -> x + y + id)) FROM pet WHERE id = 1;
--> transform(array(1, 2), lambdafunction((namedlambdavariable() + kilos), namedlambdavariable())): array<int> not null | transform(array(1), lambdafunction(transform(array(10), lambdafunction(((namedlambdavariable() + namedlambdavariable()) + id), namedlambdavariable())), namedlambdavariable())): array<array<int>> not null
--> [5, 6] | [[12]]
SELECT transform(points, p -> p.x), transform(points, 7) FROM box;
--> transform(points, lambdafunction(namedlambdavariable().x, namedlambdavariable())): array<int> not null | transform(points, lambdafunction(7, namedlambdavariable())): array<int> not null
--> [1, 2] | [7, 7]
SELECT transform(array(1), (a, a) -> a);
--> error: INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES
SELECT abs(x -> x);
--> error: INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION

-- Subqueries
SELECT id, (SELECT city FROM home h WHERE h.home = p.home) FROM pet p;
--> id: int not null | scalarsubquery(home): string
--> 1 | Oslo
--> 2 | Oslo
--> 3 | Lima
--> 4 | NULL
SELECT id FROM pet WHERE (home, kind) IN (SELECT home, 'dog' FROM home);
--> id: int not null
--> 2
--> 3
SELECT id FROM pet WHERE id IN (SELECT CAST(home / 10 AS DECIMAL(5, 1)) FROM home);
--> id: int not null
--> 1
--> 2
--> 4
SELECT home FROM pet GROUP BY home HAVING EXISTS (SELECT 1 FROM home h WHERE h.home = max(kilos));
--> home: int not null
--> 10
SELECT * FROM pet, LATERAL (SELECT id + 1, pet.kind) WHERE id = 1;
--> id: int not null | kind: string | home: int not null | kilos: int | (outer(pet.id) + 1): int not null | kind: string
--> 1 | cat | 10 | 4 | 2 | cat
SELECT id, n FROM pet LEFT JOIN LATERAL (SELECT count(*) AS n FROM home h WHERE h.home < pet.home) ON n > 0;
--> id: int not null | n: bigint
--> 1 | NULL
--> 2 | NULL
--> 3 | 1
--> 4 | 2
SELECT (SELECT 1, 2);
--> error: INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN
SELECT id FROM pet WHERE id IN (SELECT 1, 2);
--> error: DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH
SELECT (SELECT max(id) FROM home) FROM pet;
--> error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.CORRELATED_REFERENCE
SELECT (SELECT max(id + h.home) FROM home h) FROM pet;
--> error: UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY.AGGREGATE_FUNCTION_MIXED_OUTER_LOCAL_REFERENCES
SELECT (SELECT (SELECT id)) FROM pet;
--> error: UNRESOLVED_COLUMN.WITHOUT_SUGGESTION
SELECT id FROM pet ORDER BY (SELECT max(city) FROM home h WHERE h.home = pet.home);
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION

-- CTEs
WITH a AS (SELECT id FROM pet), b AS (SELECT x.id, y.id AS next FROM a x JOIN a y ON y.id = x.id + 1) SELECT * FROM b;
--> id: int not null | next: int not null
--> 1 | 2
--> 2 | 3
--> 3 | 4
WITH a AS (SELECT 1 AS n) SELECT n, (WITH a AS (SELECT 2 AS n) SELECT n FROM a) FROM a;
--> n: int not null | scalarsubquery(): int
--> 1 | 2
WITH pet AS (SELECT id, id FROM pet WHERE id = 1) SELECT id, * FROM pet;
--> id: int not null | id: int not null | id: int not null
--> 1 | 1 | 1
SELECT id, (WITH mine AS (SELECT city FROM home h WHERE h.home = pet.home) SELECT max(city) FROM mine) FROM pet;
--> id: int not null | scalarsubquery(home): string
--> 1 | Oslo
--> 2 | Oslo
--> 3 | Lima
--> 4 | NULL
WITH RECURSIVE fib(a, b) AS (SELECT 0, 1 UNION ALL SELECT b, a + b FROM fib WHERE b < 10) SELECT * FROM fib;
--> a: int | b: int
--> 0 | 1
--> 1 | 1
--> 1 | 2
--> 2 | 3
--> 3 | 5
--> 5 | 8
--> 8 | 13
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT * FROM n LIMIT 3;
--> i: int
--> 1
--> 2
--> 3
WITH RECURSIVE n(i) AS (SELECT 1 UNION SELECT i FROM n) SELECT * FROM n;
--> error: UNION_NOT_SUPPORTED_IN_RECURSIVE_CTE
WITH RECURSIVE n(i) AS (SELECT i FROM n UNION ALL SELECT 1) SELECT * FROM n;
--> error: INVALID_RECURSIVE_CTE
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT max(i) FROM n) SELECT * FROM n;
--> error: INVALID_RECURSIVE_REFERENCE.PLACE

-- Functions written in SQL
CREATE TEMP FUNCTION grams(kilos DOUBLE, extra INT DEFAULT 5) RETURNS INT RETURN kilos * 1000 + grams.extra;
SELECT grams(kilos), grams(extra => 0, kilos => id) FROM pet;
--> grams(kilos): int | grams(id, 0): int
--> 1005 | 4000
--> 20005 | 2000
--> 4005 | 1000
--> NULL | 3000
SELECT grams(sum(kilos)) FROM pet;
--> grams(sum(kilos)): int
--> 25005
SELECT grams();
--> error: WRONG_NUM_ARGS.WITHOUT_SUGGESTION
CREATE TEMP FUNCTION nothing(x DOUBLE) RETURN x - x;
SELECT max(abs(n)) FROM (SELECT nothing(rand()) AS n FROM pet);
--> max(abs(n)): double
--> 0.0
CREATE TEMP FUNCTION pets_at(place INT) RETURNS TABLE (pet BIGINT) RETURN SELECT id FROM pet WHERE home = place;
SELECT city, pets_at.pet FROM home, LATERAL pets_at(home);
--> city: string not null | pet: bigint not null
--> Lima | 3
--> Oslo | 1
--> Oslo | 2
SELECT * FROM pets_at((SELECT min(home) FROM home));
--> pet: bigint not null
--> 1
--> 2
SELECT pets_at(1);
--> error: NOT_A_SCALAR_FUNCTION
