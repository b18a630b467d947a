CREATE DATABASE catalog_cases COMMENT 'for tests';
CREATE DATABASE catalog_cases;
--> error: SCHEMA_ALREADY_EXISTS
CREATE DATABASE IF NOT EXISTS catalog_cases;
CREATE DATABASE `a/b`;
--> error: INVALID_SCHEMA_OR_RELATION_NAME
USE catalog_cases;
SHOW CURRENT SCHEMA;
--> catalog: string not null | namespace: string not null
--> spark_catalog | catalog_cases
SHOW DATABASES LIKE 'catalog_c*|nothing';
--> namespace: string not null
--> catalog_cases
USE missing;
--> error: SCHEMA_NOT_FOUND

-- Creating tables
CREATE TABLE t (a INT NOT NULL COMMENT 'first', p STRING, b DOUBLE DEFAULT 1 + 0.5) USING parquet PARTITIONED BY (P) TBLPROPERTIES (k = 'v', n 1);
CREATE TABLE T (a INT);
--> error: TABLE_OR_VIEW_ALREADY_EXISTS
CREATE TABLE `/t` (a INT);
--> error: INVALID_SCHEMA_OR_RELATION_NAME
CREATE TABLE bad (a INT, A INT);
--> error: COLUMN_ALREADY_EXISTS
CREATE TABLE bad (a INT) PARTITIONED BY (a);
--> error: ALL_PARTITION_COLUMNS_NOT_ALLOWED
CREATE TABLE bad (a INT DEFAULT 'x');
--> error: INVALID_DEFAULT_VALUE.DATA_TYPE
CREATE TABLE bad (a DOUBLE DEFAULT rand());
--> error: INVALID_DEFAULT_VALUE.NON_DETERMINISTIC
CREATE TABLE bad (a INT DEFAULT (SELECT 1));
--> error: INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION
CREATE TABLE bad (a INT DEFAULT no_such_function());
--> error: UNRESOLVED_ROUTINE
CREATE TABLE bad (a TINYINT DEFAULT 300);
--> error: INVALID_DEFAULT_VALUE.DATA_TYPE
CREATE TABLE bad (a INT DEFAULT 1 / 0);
--> error: INVALID_DEFAULT_VALUE.DATA_TYPE
CREATE TABLE bad (a VARCHAR(1) DEFAULT 'ab');
--> error: EXCEED_LIMIT_LENGTH
CREATE TABLE bad (a INT NOT NULL NOT NULL);
--> error: CREATE_TABLE_COLUMN_DESCRIPTOR_DUPLICATE
CREATE TABLE bad (a INTERVAL);
--> error: UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE
CREATE TABLE bad (a ARRAY<INT>) USING csv;
--> error: UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE
CREATE TABLE bad (a STRUCT<x: INT, X: INT>);
--> error: COLUMN_ALREADY_EXISTS
CREATE TABLE bad (a INT) COMMENT 'a' COMMENT 'b';
--> error: DUPLICATE_CLAUSES
CREATE TABLE bad (a INT) TBLPROPERTIES (k = 1, k = 2);
--> error: DUPLICATE_KEY
CREATE TABLE bad (a INT) TBLPROPERTIES (provider = 'x');
--> error: UNSUPPORTED_FEATURE.SET_TABLE_PROPERTY
CREATE TABLE bad (a INT) CLUSTERED BY (a) INTO 0 BUCKETS;
--> error: INVALID_BUCKET_COUNT
CREATE TABLE bad (a INT, b INT) PARTITIONED BY (a) CLUSTERED BY (a) INTO 2 BUCKETS;
--> error: _LEGACY_ERROR_TEMP_1166
CREATE TABLE bad (a INT, b INT) PARTITIONED BY (a) CLUSTER BY (b);
--> error: SPECIFY_CLUSTER_BY_WITH_PARTITIONED_BY_IS_NOT_ALLOWED
CREATE TABLE bad (a INT) AS SELECT 1;
--> error: _LEGACY_ERROR_TEMP_0035
CREATE TABLE bad AS SELECT 1 a, 2 a;
--> error: COLUMN_ALREADY_EXISTS
CREATE TABLE bad AS SELECT raise_error('stop') AS a, id FROM range(1) WHERE id / 0 = 1;
--> error: DIVIDE_BY_ZERO
CREATE EXTERNAL TABLE bad (a INT) USING parquet;
--> error: CREATE_EXTERNAL_TABLE_WITHOUT_LOCATION
CREATE OR REPLACE TABLE t (a INT);
--> error: UNSUPPORTED_FEATURE.TABLE_OPERATION
SHOW TABLES;
--> namespace: string not null | tableName: string not null | isTemporary: boolean not null
--> catalog_cases | t | false
DESCRIBE t;
--> col_name: string not null | data_type: string not null | comment: string
-->  |  |
--> # Column Default Values |  |
--> # Partition Information |  |
--> # col_name | data_type | comment
--> a | int | first
--> b | double | 1 + 0.5
--> b | double | NULL
--> p | string | NULL
--> p | string | NULL
DESCRIBE t a;
--> info_name: string not null | info_value: string not null
--> col_name | a
--> comment | first
--> data_type | int
DESCRIBE t missing;
--> error: COLUMN_NOT_FOUND
SHOW TBLPROPERTIES t;
--> key: string not null | value: string not null
--> k | v
--> n | 1
SHOW CREATE TABLE t;
--> createtab_stmt: string not null
--> CREATE TABLE spark_catalog.catalog_cases.t (\n  a INT COMMENT 'first',\n  b DOUBLE DEFAULT 1 + 0.5,\n  p STRING COLLATE UTF8_BINARY)\nUSING parquet\nPARTITIONED BY (p)\nTBLPROPERTIES (\n  'k' = 'v',\n  'n' = '1')\n

-- Inserting
INSERT INTO t VALUES (1, 2, 'x'), (2, DEFAULT, NULL);
INSERT INTO t PARTITION (p = 'y/z') (a) SELECT 3;
INSERT INTO t BY NAME SELECT 'x' AS P, 4 AS a;
INSERT INTO t PARTITION (p) SELECT 5, DEFAULT, 'w';
SELECT * FROM t;
--> a: int | b: double | p: string
--> 1 | 2.0 | x
--> 2 | 1.5 | NULL
--> 3 | 1.5 | y/z
--> 4 | 1.5 | x
--> 5 | 1.5 | w
SHOW PARTITIONS t;
--> partition: string not null
--> p=__HIVE_DEFAULT_PARTITION__
--> p=w
--> p=x
--> p=y%2Fz
SHOW PARTITIONS t PARTITION (p = 'x');
--> partition: string not null
--> p=x
INSERT INTO t VALUES (1);
--> error: INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS
INSERT INTO t VALUES ('1', 1, 'x');
--> error: INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST
INSERT INTO t VALUES (3000000000, 1, 'x');
--> error: CAST_OVERFLOW_IN_TABLE_INSERT
INSERT INTO t VALUES (DEFAULT + 1, 1, 'x');
--> error: DEFAULT_PLACEMENT_INVALID
INSERT INTO t (a, a) VALUES (1, 1);
--> error: COLUMN_ALREADY_EXISTS
INSERT INTO t (c) VALUES (1);
--> error: UNRESOLVED_COLUMN.WITH_SUGGESTION
INSERT INTO t BY NAME SELECT 1 AS c;
--> error: INCOMPATIBLE_DATA_FOR_TABLE.EXTRA_COLUMNS
INSERT INTO t BY NAME SELECT 1 AS a, 2 AS a;
--> error: INCOMPATIBLE_DATA_FOR_TABLE.AMBIGUOUS_COLUMN_NAME
INSERT INTO t PARTITION (a = 1) VALUES (1, 'x');
--> error: PARTITIONS_NOT_FOUND
INSERT INTO t PARTITION (p = 'a', p = 'b') VALUES (1, 1);
--> error: DUPLICATE_KEY
INSERT OVERWRITE t PARTITION (p = 'x') VALUES (6, 6);
SELECT * FROM t;
--> a: int | b: double | p: string
--> 2 | 1.5 | NULL
--> 3 | 1.5 | y/z
--> 5 | 1.5 | w
--> 6 | 6.0 | x
SET spark.sql.sources.partitionOverwriteMode = dynamic;
--> key: string not null | value: string not null
--> spark.sql.sources.partitionOverwriteMode | dynamic
INSERT OVERWRITE t VALUES (7, 7, 'w');
RESET spark.sql.sources.partitionOverwriteMode;
SELECT * FROM t;
--> a: int | b: double | p: string
--> 2 | 1.5 | NULL
--> 3 | 1.5 | y/z
--> 6 | 6.0 | x
--> 7 | 7.0 | w

-- Partitions
ALTER TABLE t ADD PARTITION (p = 'empty');
ALTER TABLE t ADD PARTITION (p = 'empty');
--> error: PARTITIONS_ALREADY_EXIST
ALTER TABLE t ADD IF NOT EXISTS PARTITION (p = 'empty') PARTITION (p = 'other');
ALTER TABLE t PARTITION (p = 'w') RENAME TO PARTITION (p = 'v');
ALTER TABLE t DROP PARTITION (p = 'y/z'), PARTITION (p = 'other');
ALTER TABLE t DROP PARTITION (p = 'other');
--> error: PARTITIONS_NOT_FOUND
ALTER TABLE t DROP IF EXISTS PARTITION (p = NULL);
TRUNCATE TABLE t PARTITION (p = 'x');
SHOW PARTITIONS t;
--> partition: string not null
--> p=empty
--> p=v
--> p=x
SELECT * FROM t;
--> a: int | b: double | p: string
--> 7 | 7.0 | v
INSERT OVERWRITE t VALUES (8, 8, 'u');
SHOW PARTITIONS t;
--> partition: string not null
--> p=u

-- Altering
ALTER TABLE t ADD COLUMNS (c INT DEFAULT 9, d STRING);
ALTER TABLE t ALTER COLUMN c SET DEFAULT 10;
INSERT INTO t (a, p) VALUES (9, 'u');
ALTER TABLE t ALTER COLUMN c DROP DEFAULT;
INSERT INTO t (a, p) VALUES (10, 'u');
SELECT * FROM t;
--> a: int | b: double | c: int | d: string | p: string
--> 10 | 1.5 | NULL | NULL | u
--> 8 | 8.0 | 9 | NULL | u
--> 9 | 1.5 | 10 | NULL | u
ALTER TABLE t ADD COLUMN a INT;
--> error: COLUMN_ALREADY_EXISTS
ALTER TABLE t ALTER COLUMN a TYPE BIGINT;
--> error: NOT_SUPPORTED_CHANGE_COLUMN
ALTER TABLE t ALTER COLUMN p COMMENT 'x';
--> error: CANNOT_ALTER_PARTITION_COLUMN
ALTER TABLE t DROP COLUMN d;
--> error: UNSUPPORTED_FEATURE.TABLE_OPERATION
ALTER TABLE t CHANGE COLUMN d d STRING COMMENT 'hive style';
ALTER TABLE t UNSET TBLPROPERTIES (k, absent);
COMMENT ON TABLE t IS 'it''s a table';
ALTER TABLE t RENAME TO renamed;
SHOW CREATE TABLE renamed;
--> createtab_stmt: string not null
--> CREATE TABLE spark_catalog.catalog_cases.renamed (\n  a INT COMMENT 'first',\n  b DOUBLE DEFAULT 1 + 0.5,\n  c INT,\n  d STRING COLLATE UTF8_BINARY COMMENT 'hive style',\n  p STRING COLLATE UTF8_BINARY)\nUSING parquet\nPARTITIONED BY (p)\nCOMMENT 'it\'s a table'\nTBLPROPERTIES (\n  'n' = '1')\n
SELECT count(*) FROM renamed;
--> count(1): bigint not null
--> 3
ANALYZE TABLE renamed COMPUTE STATISTICS FOR COLUMNS a, d;
DESCRIBE EXTENDED renamed a;
--> info_name: string not null | info_value: string not null
--> avg_col_len | 4
--> col_name | a
--> comment | first
--> data_type | int
--> distinct_count | 3
--> histogram | NULL
--> max | 10
--> max_col_len | 4
--> min | 8
--> num_nulls | 0
DESCRIBE EXTENDED renamed d;
--> info_name: string not null | info_value: string not null
--> avg_col_len | 20
--> col_name | d
--> comment | hive style
--> data_type | string
--> distinct_count | 0
--> histogram | NULL
--> max | NULL
--> max_col_len | 20
--> min | NULL
--> num_nulls | 3
DELETE FROM renamed;
--> error: UNSUPPORTED_FEATURE.TABLE_OPERATION
TRUNCATE TABLE renamed;
SELECT count(*) FROM renamed;
--> count(1): bigint not null
--> 0
CREATE TABLE alike LIKE renamed;
DESCRIBE alike;
--> col_name: string not null | data_type: string not null | comment: string
-->  |  |
--> # Column Default Values |  |
--> # Partition Information |  |
--> # col_name | data_type | comment
--> a | int | first
--> b | double | 1 + 0.5
--> b | double | NULL
--> c | int | NULL
--> d | string | hive style
--> p | string | NULL
--> p | string | NULL

-- Nested values and CHAR
CREATE TABLE nested (s STRUCT<x: INT, y: STRING>, c CHAR(3));
INSERT INTO nested VALUES (named_struct('y', 1, 'x', 'by place'), 'a');
INSERT INTO nested BY NAME SELECT named_struct('y', 'by name', 'x', 2) AS s;
INSERT INTO nested (s) SELECT named_struct('y', 'listed', 'x', 3);
--> error: INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST
INSERT INTO nested (c) VALUES ('long');
--> error: EXCEED_LIMIT_LENGTH
SELECT s, c, length(c) FROM nested;
--> s: struct<x:int,y:string> | c: string | length(c): int
--> {1, by place} | a   | 3
--> {2, by name} | NULL | NULL
CREATE TABLE copy PARTITIONED BY (c) AS SELECT c, s.x FROM nested;
CREATE TABLE IF NOT EXISTS copy AS SELECT 1 AS other;
DESCRIBE copy;
--> col_name: string not null | data_type: string not null | comment: string
--> # Partition Information |  |
--> # col_name | data_type | comment
--> c | char(3) | NULL
--> c | char(3) | NULL
--> x | int | NULL
CREATE TABLE a (n INT);
CREATE TABLE b (n INT);
FROM range(3) INSERT INTO a SELECT id WHERE id > 0 INSERT OVERWRITE TABLE b SELECT max(id);
SELECT * FROM a, b;
--> n: int | n: int
--> 1 | 2
--> 2 | 2

-- Views
CREATE VIEW v (m COMMENT 'renamed') AS SELECT n FROM a;
CREATE VIEW v AS SELECT 1 AS x;
--> error: TABLE_OR_VIEW_ALREADY_EXISTS
CREATE VIEW IF NOT EXISTS v AS SELECT 1 AS x;
CREATE OR REPLACE VIEW a AS SELECT 1 AS x;
--> error: EXPECT_VIEW_NOT_TABLE.NO_ALTERNATIVE
CREATE VIEW bad (x, y) AS SELECT 1;
--> error: CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS
CREATE VIEW bad AS SELECT n, n FROM a;
--> error: COLUMN_ALREADY_EXISTS
CREATE VIEW unnamed AS SELECT n + 1 FROM a;
--> error: CREATE_PERMANENT_VIEW_WITHOUT_ALIAS
CREATE VIEW unnamed_call AS SELECT abs(n) FROM a;
--> error: CREATE_PERMANENT_VIEW_WITHOUT_ALIAS
CREATE VIEW unnamed_inner AS SELECT * FROM (SELECT n + 1 FROM a);
--> error: CREATE_PERMANENT_VIEW_WITHOUT_ALIAS
CREATE VIEW unnamed_cast AS SELECT CAST(n AS STRING), 1 FROM a;
CREATE VIEW w AS SELECT * FROM v;
ALTER VIEW v AS SELECT * FROM w;
--> error: RECURSIVE_VIEW
INSERT INTO v VALUES (1);
--> error: EXPECT_TABLE_NOT_VIEW.NO_ALTERNATIVE
ALTER TABLE v SET TBLPROPERTIES (k = 'v');
--> error: EXPECT_TABLE_NOT_VIEW.USE_ALTER_VIEW
ALTER VIEW a RENAME TO c;
--> error: EXPECT_VIEW_NOT_TABLE.USE_ALTER_TABLE
DROP VIEW a;
--> error: WRONG_COMMAND_FOR_OBJECT_TYPE
CREATE TEMPORARY VIEW a AS SELECT n * 10 AS n FROM a;
SELECT * FROM a;
--> n: int
--> 10
--> 20
SELECT * FROM v;
--> m: int
--> 1
--> 2
CREATE OR REPLACE TEMPORARY VIEW a AS SELECT * FROM a;
--> error: RECURSIVE_VIEW
CREATE TEMPORARY VIEW a AS SELECT 1;
--> error: TEMP_TABLE_OR_VIEW_ALREADY_EXISTS
CREATE VIEW bad AS SELECT * FROM a;
--> error: INVALID_TEMP_OBJ_REFERENCE
ALTER VIEW a RENAME TO tenfold;
SELECT * FROM session.tenfold;
--> n: int
--> 10
--> 20
CREATE TEMPORARY VIEW twice AS SELECT 1 AS x, 2 AS x;
--> error: COLUMN_ALREADY_EXISTS
SHOW VIEWS LIKE 'v|w|tenfold';
--> namespace: string not null | viewName: string not null | isTemporary: boolean not null
-->  | tenfold | true
--> catalog_cases | v | false
--> catalog_cases | w | false
USE default;
SELECT * FROM catalog_cases.w;
--> m: int
--> 1
--> 2
SELECT * FROM tenfold;
--> n: int
--> 10
--> 20
USE catalog_cases;
DROP VIEW tenfold;

-- The cache follows writes
CACHE TABLE a;
INSERT INTO a VALUES (5);
SELECT * FROM a;
--> n: int
--> 1
--> 2
--> 5
INSERT OVERWRITE a VALUES (6);
SELECT * FROM a;
--> n: int
--> 6
UNCACHE TABLE a;
UNCACHE TABLE missing;
--> error: TABLE_OR_VIEW_NOT_FOUND
CACHE LAZY TABLE cached OPTIONS ('storageLevel' 'DISK_ONLY') AS SELECT 1 AS x;
SELECT * FROM cached;
--> x: int not null
--> 1
DROP VIEW cached;

DROP TABLE missing;
--> error: TABLE_OR_VIEW_NOT_FOUND
DROP DATABASE catalog_cases;
--> error: SCHEMA_NOT_EMPTY
USE default;
DROP DATABASE catalog_cases CASCADE;
DROP DATABASE default;
--> error: UNSUPPORTED_FEATURE.DROP_DATABASE
