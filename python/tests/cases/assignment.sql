CREATE TABLE assigned (i INT, d DECIMAL(3, 1), c CHAR(3), v ARRAY<VARCHAR(2)>, s STRUCT<t: TINYINT, c: CHAR(2)>) USING parquet;
INSERT INTO assigned VALUES (1.9, 1.25D, 7, array('ab   ', NULL), struct(1L, 'a')), (NULL, NULL, NULL, NULL, NULL);
SELECT i, d, concat(c, '|'), v, s.t, length(s.c) FROM assigned;
--> i: int | d: decimal(3,1) | concat(c, |): string | v: array<string> | t: tinyint | length(s.c): int
--> 1 | 1.3 | 7  | | [ab, null] | 1 | 2
--> NULL | NULL | NULL | NULL | NULL | NULL
INSERT INTO assigned (i) VALUES (2147483648L);
--> error: CAST_OVERFLOW_IN_TABLE_INSERT
INSERT INTO assigned (i) SELECT id + 2147483648L FROM range(1);
--> error: CAST_OVERFLOW_IN_TABLE_INSERT
INSERT INTO assigned (d) VALUES (100);
--> error: CAST_OVERFLOW_IN_TABLE_INSERT
INSERT INTO assigned (i) VALUES (double('NaN'));
--> error: CAST_OVERFLOW_IN_TABLE_INSERT
INSERT INTO assigned (i) SELECT string(id) FROM range(1);
--> error: INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST
INSERT INTO assigned (i) VALUES (true);
--> error: INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST
INSERT INTO assigned (c) VALUES ('abcd');
--> error: EXCEED_LIMIT_LENGTH
INSERT INTO assigned (v) VALUES (array('abc'));
--> error: EXCEED_LIMIT_LENGTH
INSERT INTO assigned (v) SELECT 'a';
--> error: INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST
INSERT INTO assigned (s) SELECT named_struct('t', 300, 'c', 'a');
--> error: CAST_OVERFLOW_IN_TABLE_INSERT
SET spark.sql.storeAssignmentPolicy = STRICT;
--> key: string not null | value: string not null
--> spark.sql.storeAssignmentPolicy | STRICT
INSERT INTO assigned (i) SELECT 1L;
--> error: INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST
INSERT INTO assigned (i) SELECT 2Y;
SET spark.sql.storeAssignmentPolicy = LEGACY;
--> key: string not null | value: string not null
--> spark.sql.storeAssignmentPolicy | LEGACY
INSERT INTO assigned (i, d) SELECT 'a', 100;
INSERT INTO assigned (i) SELECT 4294967299L;
SELECT i, d FROM assigned;
--> i: int | d: decimal(3,1)
--> 1 | 1.3
--> 2 | NULL
--> 3 | NULL
--> NULL | NULL
--> NULL | NULL
DROP TABLE assigned;
