-- Comparing, grouping and searching under collations.
CREATE OR REPLACE TEMPORARY VIEW names AS
SELECT id, s, s COLLATE UTF8_LCASE AS lcase, s COLLATE UNICODE_CI_AI AS loose, s COLLATE UTF8_BINARY_RTRIM AS padded
FROM VALUES (1, 'Café'), (2, 'cafe'), (3, 'CAFÉ'), (4, 'cafe '), (5, 'İo'), (6, 'Zoë'), (7, NULL), (8, ''), (9, 'Straße') t(id, s);
SELECT count(DISTINCT s), count(DISTINCT lcase), count(DISTINCT loose), count(DISTINCT padded) FROM names;
--> count(DISTINCT s): bigint not null | count(DISTINCT lcase): bigint not null | count(DISTINCT loose): bigint not null | count(DISTINCT padded): bigint not null
--> 8 | 7 | 6 | 7
SELECT min(id), count(*) FROM names GROUP BY lcase;
--> min(id): int | count(1): bigint not null
--> 1 | 2
--> 2 | 1
--> 4 | 1
--> 5 | 1
--> 6 | 1
--> 7 | 1
--> 8 | 1
--> 9 | 1
SELECT a.id, b.id FROM names a JOIN names b ON a.loose = b.loose AND a.id < b.id;
--> id: int not null | id: int not null
--> 1 | 2
--> 1 | 3
--> 2 | 3
-- ordered
SELECT id FROM names ORDER BY s COLLATE de, id;
--> id: int not null
--> 7
--> 8
--> 2
--> 1
--> 3
--> 4
--> 5
--> 9
--> 6
SELECT id, lcase IN ('café', 'x'), loose = 'strasse', padded = 'cafe', lcase LIKE 'c%É', lcase RLIKE '^CAFÉ$' FROM names;
--> id: int not null | (lcase IN ('café' collate UTF8_LCASE, 'x' collate UTF8_LCASE)): boolean | (loose = 'strasse' collate UNICODE_CI_AI): boolean | (padded = 'cafe' collate UTF8_BINARY_RTRIM): boolean | lcase LIKE c%É: boolean | RLIKE(lcase, ^CAFÉ$): boolean
--> 1 | true | false | false | true | true
--> 2 | false | false | true | false | false
--> 3 | true | false | false | true | true
--> 4 | false | false | true | false | false
--> 5 | false | false | false | false | false
--> 6 | false | false | false | false | false
--> 7 | NULL | NULL | NULL | NULL | NULL
--> 8 | false | false | false | false | false
--> 9 | false | true | false | false | false
SELECT id, contains(loose, 'FE'), startswith(lcase, 'i'), endswith(padded, 'fe'), instr(loose, 'e'), locate('É', lcase) FROM names;
--> id: int not null | contains(loose, 'FE' collate UNICODE_CI_AI): boolean | startswith(lcase, 'i' collate UTF8_LCASE): boolean | endswith(padded, 'fe' collate UTF8_BINARY_RTRIM): boolean | instr(loose, 'e' collate UNICODE_CI_AI): int | locate('É' collate UTF8_LCASE, lcase, 1): int
--> 1 | true | false | false | 4 | 4
--> 2 | true | false | true | 4 | 0
--> 3 | true | false | false | 4 | 4
--> 4 | true | false | true | 4 | 0
--> 5 | false | false | false | 0 | 0
--> 6 | false | false | false | 3 | 0
--> 7 | NULL | NULL | NULL | NULL | NULL
--> 8 | false | false | false | 0 | 0
--> 9 | false | false | false | 6 | 0
SELECT id, replace(loose, 'e', '_'), translate(lcase, 'cÉ', 'k'), split_part(lcase, 'A', 2), trim('ce' FROM loose), substring_index(loose, 'F', -1) FROM names;
--> id: int not null | replace(loose, 'e' collate UNICODE_CI_AI, '_' collate UNICODE_CI_AI): string collate UNICODE_CI_AI | translate(lcase, 'cÉ' collate UTF8_LCASE, 'k' collate UTF8_LCASE): string collate UTF8_LCASE | split_part(lcase, 'A' collate UTF8_LCASE, 2): string collate UTF8_LCASE | TRIM(BOTH 'ce' collate UNICODE_CI_AI FROM loose): string collate UNICODE_CI_AI | substring_index(loose, 'F' collate UNICODE_CI_AI, -1): string collate UNICODE_CI_AI
--> 1 | Caf_ | kaf | fé | af | é
--> 2 | caf_ | kafe | fe | af | e
--> 3 | CAF_ | kAF | FÉ | AF | É
--> 4 | caf_  | kafe  | fe  | afe  | e
--> 5 | İo | İo |  | İo | İo
--> 6 | Zo_ | Zoë |  | Zo | Zoë
--> 7 | NULL | NULL | NULL | NULL | NULL
--> 8 |  |  |  |  |
--> 9 | Straß_ | Straße | ße | Straß | Straße
SELECT collation(lcase || 'x'), collation(lcase || loose), collation(lcase || s COLLATE de), collation(CAST(lcase AS STRING)) FROM names WHERE id = 1;
--> collation(concat(lcase, 'x' collate UTF8_LCASE)): string not null | collation(concat(lcase, loose)): string not null | collation(concat(lcase, collate(s, de))): string not null | collation(CAST(lcase AS STRING)): string not null
--> SYSTEM.BUILTIN.UTF8_LCASE | null | SYSTEM.BUILTIN.de | SYSTEM.BUILTIN.UTF8_BINARY
SELECT array_contains(array('CAFÉ'), lcase), array(lcase) = array('café'), coalesce(lcase, 'x'), if(id = 1, lcase, 'y') FROM names WHERE id = 1;
--> array_contains(array(CAFÉ), lcase): boolean | (array(lcase) = array(café)): boolean not null | coalesce(lcase, 'x' collate UTF8_LCASE): string collate UTF8_LCASE not null | (IF((id = 1), lcase, 'y' collate UTF8_LCASE)): string collate UTF8_LCASE
--> true | true | Café | Café
SELECT lcase = loose FROM names;
--> error: INDETERMINATE_COLLATION_IN_EXPRESSION
SELECT s COLLATE de = s COLLATE fr FROM names;
--> error: COLLATION_MISMATCH.EXPLICIT
SELECT loose LIKE 'a' FROM names;
--> error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
SELECT contains(s COLLATE UNICODE_AI, 'a') FROM names;
--> error: DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE
SELECT lcase LIKE s, levenshtein(lcase, s), lpad(lcase, 6), split(lcase, 'A'), regexp_extract(lcase, '(F.)'), regexp_replace(lcase, 'C', 'k') FROM names WHERE id = 1;
--> lcase LIKE s: boolean | levenshtein(lcase, s): int | lpad(lcase, 6, ' ' collate UTF8_LCASE): string collate UTF8_LCASE | split(lcase, A, -1): array<string collate UTF8_LCASE> | regexp_extract(lcase, (F.), 1): string collate UTF8_LCASE | regexp_replace(lcase, 'C' collate UTF8_LCASE, 'k' collate UTF8_LCASE, 1): string collate UTF8_LCASE
--> true | 0 |   Café | [C, fé] | fé | kafé
SELECT hash(lcase), hash(loose), xxhash64(lcase), format_string('%s', lcase), md5(lcase), to_json(array(lcase)) FROM names WHERE id = 1;
--> hash(lcase): int not null | hash(loose): int not null | xxhash64(lcase): bigint not null | format_string(%s, lcase): string not null | md5(lcase): string | to_json(array(lcase)): string
--> 1716778473 | 1716778473 | -2478850212102914220 | Café | 4655bd14eebfaf444e5b33d6851dbbd0 | ["Café"]
