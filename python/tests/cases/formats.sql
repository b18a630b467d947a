-- JSON paths.
SELECT j, get_json_object(j, '$.a'), get_json_object(j, '$.a[*].b'), get_json_object(j, '$.a[0]'), get_json_object(j, '$[*][*]'), json_array_length(j), json_object_keys(j)
FROM VALUES ('{"a": [{"b": 1.50}, {"b": "x"}]}'), ('{"a": [{"b": "x"}]}'), ("{'a': 'é\\u0041'}"), ('{"a": null}'), ('[[1, [2]], 3]'), ('{"a": 1, x'), (''), (NULL) t(j);
--> j: string | get_json_object(j, $.a): string | get_json_object(j, $.a[*].b): string | get_json_object(j, $.a[0]): string | get_json_object(j, $[*][*]): string | json_array_length(j): int | json_object_keys(j): array<string>
-->  | NULL | NULL | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> [[1, [2]], 3] | NULL | NULL | NULL | [1,2,3] | 2 | NULL
--> {"a": 1, x | NULL | NULL | NULL | NULL | NULL | NULL
--> {"a": [{"b": "x"}]} | [{"b":"x"}] | "x" | {"b":"x"} | NULL | NULL | [a]
--> {"a": [{"b": 1.50}, {"b": "x"}]} | [{"b":1.5},{"b":"x"}] | [1.5,"x"] | {"b":1.5} | NULL | NULL | [a]
--> {"a": null} | NULL | NULL | NULL | NULL | NULL | [a]
--> {'a': 'é\u0041'} | éA | NULL | NULL | NULL | NULL | [a]
SELECT json_tuple(j, 'a', k) FROM VALUES ('{"a": {"x": 1}, "b": "s", "b": 1e1}', 'b'), ('[1]', 'a'), ('{"a": 1}', NULL), (NULL, 'a') t(j, k);
--> c0: string | c1: string
--> 1 | NULL
--> NULL | NULL
--> NULL | NULL
--> {"x":1} | 10.0

-- Records.
SELECT j, from_json(j, 'a INT, b ARRAY<STRING>, _corrupt_record STRING'), from_json(j, 'ARRAY<STRUCT<a: INT>>'), from_json(j, 'MAP<STRING, INT>'), from_json(j, 'VARIANT')
FROM VALUES ('{"a": 1, "b": [1, {"c": 2}]}'), ('{"a": "x", "b": []}'), ('[{"a": 1}]'), ('{"a": 1} {"a": 2}'), ('null'), ('x'), (''), (NULL) t(j);
--> j: string | from_json(j): struct<a:int,b:array<string>,_corrupt_record:string> | from_json(j): array<struct<a:int>> | entries: map<string,int> | from_json(j): variant
-->  | NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL
--> [{"a": 1}] | {null, null, [{"a": 1}]} | [{1}] | NULL | [{"a":1}]
--> null | {null, null, null} | NULL | NULL | NULL
--> x | {null, null, x} | NULL | NULL | NULL
--> {"a": "x", "b": []} | {null, [], {"a": "x", "b": []}} | [{null}] | NULL | {"a":"x","b":[]}
--> {"a": 1, "b": [1, {"c": 2}]} | {1, [1, {"c":2}], null} | [{1}] | NULL | {"a":1,"b":[1,{"c":2}]}
--> {"a": 1} {"a": 2} | {1, null, null} | [{1}] | {a -> 1} | {"a":1}
SELECT from_json('{"a": "x"}', 'a INT', map('mode', 'FAILFAST'));
--> error: MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION
SELECT from_json('{}', 'a INT', map('mode', 'DROPMALFORMED'));
--> error: PARSE_MODE_UNSUPPORTED
SELECT to_json(named_struct('a', NULL, 'b', array(1.50, NULL), 'c', map(1, x'61'), 'd', timestamp'2020-01-01', 'e', 'q"\n', 'f', double('nan'), 'v', parse_json('[1]')));
--> to_json(named_struct(a, NULL, b, array(1.50, NULL), c, map(1, X'61'), d, TIMESTAMP '2020-01-01 00:00:00', e, q"\n, f, nan, v, parse_json([1]))): string
--> {"b":[1.50,null],"c":{"1":"YQ=="},"d":"2020-01-01T00:00:00.000Z","e":"q\"\n","f":"NaN","v":[1]}
SELECT to_json(named_struct('a', array(1, 2), 'b', named_struct('c', NULL)), map('pretty', 'true', 'ignoreNullFields', 'false'));
--> to_json(named_struct(a, array(1, 2), b, named_struct(c, NULL))): string
--> {\n  "a" : [ 1, 2 ],\n  "b" : {\n    "c" : null\n  }\n}
SELECT schema_of_json('1'), schema_of_json('[]'), schema_of_json('{}'), schema_of_json('{"a": {}, "b": null, "c d": [1, 1.5]}'), schema_of_json('[{}]');
--> schema_of_json(1): string not null | schema_of_json([]): string not null | schema_of_json({}): string not null | schema_of_json({"a": {}, "b": null, "c d": [1, 1.5]}): string not null | schema_of_json([{}]): string not null
--> BIGINT | ARRAY<STRING> | STRUCT<> | STRUCT<b: STRING, `c d`: ARRAY<DOUBLE>> | ARRAY<STRUCT<>>
SELECT c, from_csv(c, 'a INT, b STRING, _corrupt_record STRING') FROM VALUES ('1,"a,b"'), ('1'), ('x,y'), ('1,2,3'), ('1,a\nb'), (''), (NULL) t(c);
--> c: string | from_csv(c): struct<a:int,b:string,_corrupt_record:string>
-->  | {null, null, null}
--> 1 | {1, null, 1}
--> 1,"a,b" | {1, a,b, null}
--> 1,2,3 | {1, 2, 1,2,3}
--> 1,a\nb | {1, a\nb, null}
--> NULL | NULL
--> x,y | {null, y, x,y}
SELECT to_csv(named_struct('a', array(1, NULL), 'b', NULL, 'c', '', 'd', ' x,', 'e', map('a', 1), 'f', date'2020-01-01'));
--> to_csv(named_struct(a, array(1, NULL), b, NULL, c, , d,  x,, e, map(a, 1), f, DATE '2020-01-01')): string
--> "[1,]",,"","x,",{a -> 1},2020-01-01
SELECT schema_of_csv('1,,2020-01-01,1.5,true');
--> schema_of_csv(1,,2020-01-01,1.5,true): string not null
--> STRUCT<_c0: INT, _c1: STRING, _c2: DATE, _c3: DOUBLE, _c4: BOOLEAN>

-- VARIANT.
CREATE OR REPLACE TEMPORARY VIEW variants AS SELECT j, try_parse_json(j) AS v FROM VALUES
  ('{"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}}'), ('100000000000000000000'), ('"2020-01-01"'), ('-0.0'), ('true'), ('null'),
  ('[{"a": 1}, {"a": 1.5, "b": "x"}]'), ('{"a": 1, "a": 2}'), ('300'), (NULL) t(j);
SELECT j, to_json(v), schema_of_variant(v), is_variant_null(v), is_valid_variant(v), v:a[1], variant_strip_nulls(v) FROM variants;
--> j: string | to_json(v): string | schema_of_variant(v): string | is_variant_null(v): boolean not null | is_valid_variant(v): boolean | a: variant | variant_strip_nulls(v, true): variant
--> "2020-01-01" | "2020-01-01" | STRING | false | true | NULL | 2020-01-01
--> -0.0 | 0 | DECIMAL(1,0) | false | true | NULL | 0
--> 100000000000000000000 | 100000000000000000000 | DECIMAL(21,0) | false | true | NULL | 100000000000000000000
--> 300 | 300 | BIGINT | false | true | NULL | 300
--> NULL | NULL | NULL | false | NULL | NULL | NULL
--> [{"a": 1}, {"a": 1.5, "b": "x"}] | [{"a":1},{"a":1.5,"b":"x"}] | ARRAY<OBJECT<a: DECIMAL(21,1), b: STRING>> | false | true | NULL | [{"a":1},{"a":1.5,"b":"x"}]
--> null | null | VOID | true | true | NULL | NULL
--> true | true | BOOLEAN | false | true | NULL | true
--> {"a": 1, "a": 2} | NULL | NULL | false | NULL | NULL | NULL
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | {"a":[1,100.0,null,"é"],"b":1.1,"c d":{}} | OBJECT<a: ARRAY<VARIANT>, b: DECIMAL(2,1), `c d`: OBJECT<>> | false | true | 100.0 | {"a":[1,100.0,"é"],"b":1.1,"c d":{}}
SELECT j, try_cast(v AS TINYINT), try_cast(v AS STRING), try_cast(v AS DATE), try_cast(v AS BOOLEAN), try_cast(v AS DECIMAL(5, 1)),
  try_variant_get(v, '$.a', 'ARRAY<INT>'), try_variant_get(v, '$', 'MAP<STRING, STRING>'), try_variant_get(v, '$[1]', 'STRUCT<a: INT, c: INT>') FROM variants;
--> j: string | v: tinyint | v: string | v: date | v: boolean | v: decimal(5,1) | try_variant_get(v, $.a): array<int> | try_variant_get(v, $): map<string,string> | try_variant_get(v, $[1]): struct<a:int,c:int>
--> "2020-01-01" | NULL | 2020-01-01 | 2020-01-01 | NULL | NULL | NULL | NULL | NULL
--> -0.0 | 0 | 0 | NULL | false | 0.0 | NULL | NULL | NULL
--> 100000000000000000000 | NULL | 100000000000000000000 | NULL | true | NULL | NULL | NULL | NULL
--> 300 | NULL | 300 | NULL | true | 300.0 | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> [{"a": 1}, {"a": 1.5, "b": "x"}] | NULL | [{"a":1},{"a":1.5,"b":"x"}] | NULL | NULL | NULL | NULL | NULL | {1, null}
--> null | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> true | 1 | true | NULL | true | 1.0 | NULL | NULL | NULL
--> {"a": 1, "a": 2} | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | NULL | {"a":[1,100.0,null,"é"],"b":1.1,"c d":{}} | NULL | NULL | NULL | [1, 100, null, null] | {a -> [1,100.0,null,"é"], b -> 1.1, c d -> {}} | NULL
SELECT j, try_variant_set(v, '$.a[5].x', 1), try_variant_insert(v, '$[0]', j), try_variant_array_append(v, '$.a', 0), variant_delete(v, '$.b', '$[0].a') FROM variants;
--> j: string | try_variant_set(v, $.a[5].x, 1, true): variant | try_variant_insert(v, $[0], j): variant | try_variant_array_append(v, $.a, 0): variant | variant_delete(v, $.b, $[0].a): variant
--> "2020-01-01" | NULL | NULL | NULL | 2020-01-01
--> -0.0 | NULL | NULL | NULL | 0
--> 100000000000000000000 | NULL | NULL | NULL | 100000000000000000000
--> 300 | NULL | NULL | NULL | 300
--> NULL | NULL | NULL | NULL | NULL
--> [{"a": 1}, {"a": 1.5, "b": "x"}] | NULL | ["[{\"a\": 1}, {\"a\": 1.5, \"b\": \"x\"}]",{"a":1},{"a":1.5,"b":"x"}] | NULL | [{},{"a":1.5,"b":"x"}]
--> null | NULL | NULL | NULL | NULL
--> true | NULL | NULL | NULL | true
--> {"a": 1, "a": 2} | NULL | NULL | NULL | NULL
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | {"a":[1,100.0,null,"é",null,{"x":1}],"b":1.1,"c d":{}} | NULL | {"a":[1,100.0,null,"é",0],"b":1.1,"c d":{}} | {"a":[1,100.0,null,"é"],"c d":{}}
SELECT j, e.* FROM variants, LATERAL variant_explode(v) e;
--> j: string | pos: int not null | key: string | value: variant not null
--> [{"a": 1}, {"a": 1.5, "b": "x"}] | 0 | NULL | {"a":1}
--> [{"a": 1}, {"a": 1.5, "b": "x"}] | 1 | NULL | {"a":1.5,"b":"x"}
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | 0 | a | [1,100.0,null,"é"]
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | 1 | b | 1.1
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | 2 | c d | {}
SELECT j, e.* FROM variants, LATERAL variant_explode_outer(v) e;
--> j: string | pos: int | key: string | value: variant
--> "2020-01-01" | NULL | NULL | NULL
--> -0.0 | NULL | NULL | NULL
--> 100000000000000000000 | NULL | NULL | NULL
--> 300 | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL
--> [{"a": 1}, {"a": 1.5, "b": "x"}] | 0 | NULL | {"a":1}
--> [{"a": 1}, {"a": 1.5, "b": "x"}] | 1 | NULL | {"a":1.5,"b":"x"}
--> null | NULL | NULL | NULL
--> true | NULL | NULL | NULL
--> {"a": 1, "a": 2} | NULL | NULL | NULL
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | 0 | a | [1,100.0,null,"é"]
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | 1 | b | 1.1
--> {"b": 1.10, "a": [1, 1e2, null, "é"], "c d": {}} | 2 | c d | {}
SELECT schema_of_variant_agg(v) FROM variants WHERE j LIKE '{%' OR j = 'null';
--> schema_of_variant_agg(v): string not null
--> OBJECT<a: ARRAY<VARIANT>, b: DECIMAL(2,1), `c d`: OBJECT<>>
SELECT CAST(v AS INT) FROM variants;
--> error: INVALID_VARIANT_CAST
SELECT to_json(to_variant_object(named_struct('t', timestamp'2020-01-01 01:02:03.5', 'b', x'6162', 'm', map('k', array(1.5F)), 'd', date'2020-01-01')));
--> to_json(to_variant_object(named_struct(t, TIMESTAMP '2020-01-01 01:02:03.5', b, X'6162', m, map(k, array(1.5)), d, DATE '2020-01-01'))): string
--> {"b":"YWI=","d":"2020-01-01","m":{"k":[1.5]},"t":"2020-01-01 01:02:03.5+00:00"}

-- XML.
SELECT x, from_xml(x, '_id INT, a ARRAY<INT>, b STRING, c STRUCT<_u: STRING, _VALUE: DOUBLE>, m MAP<STRING, INT>'), from_xml(x, 'VARIANT') FROM VALUES
  ('<p id="1"><a>1</a><a>2</a><b> s &amp; t </b><c u="m">1.5</c><m x="1"><y>2</y></m></p>'), ('<p><b><i k="v">1</i></b><a/></p>'),
  ('<p><b/><c/></p>'), ('<p><b></b><a>x</a></p>'), ('<p/>'), (NULL) t(x);
--> x: string | from_xml(x): struct<_id:int,a:array<int>,b:string,c:struct<_u:string,_VALUE:double>,m:map<string,int>> | from_xml(x): variant
--> <p id="1"><a>1</a><a>2</a><b> s &amp; t </b><c u="m">1.5</c><m x="1"><y>2</y></m></p> | {1, [1, 2], s & t, {m, 1.5}, {_x -> 1, y -> 2}} | {"_id":1,"a":[1,2],"b":"s & t","c":{"_VALUE":1.5,"_u":"m"},"m":{"_x":1,"y":2}}
--> <p/> | {null, null, null, null, null} | NULL
--> <p><b/><c/></p> | {null, null, , {null, null}, null} | {"b":null,"c":null}
--> <p><b></b><a>x</a></p> | {null, null, , null, null} | {"a":"x","b":null}
--> <p><b><i k="v">1</i></b><a/></p> | {null, [null], <i k="v">1</i>, null, null} | {"a":null,"b":{"i":{"_VALUE":1,"_k":"v"}}}
--> NULL | NULL | NULL
SELECT from_xml('<p', 'a INT'), from_xml('<p><a>x</a><b>1</b></p>', 'a INT, b INT, _corrupt_record STRING'), from_xml('<p>1</p>', '_VALUE INT');
--> from_xml(<p): struct<a:int> | from_xml(<p><a>x</a><b>1</b></p>): struct<a:int,b:int,_corrupt_record:string> | from_xml(<p>1</p>): struct<_VALUE:int>
--> {null} | {null, null, <p><a>x</a><b>1</b></p>} | {1}
SELECT schema_of_xml('<p x="1">t<b y="a">1.5</b><a>true</a><c/><d>2020-01-01</d><e>2020-01-01 01:02:03</e><f><g>1</g><g>x</g></f><j y="1"/></p>');
--> schema_of_xml(<p x="1">t<b y="a">1.5</b><a>true</a><c/><d>2020-01-01</d><e>2020-01-01 01:02:03</e><f><g>1</g><g>x</g></f><j y="1"/></p>): string not null
--> STRUCT<_VALUE: STRING, _x: BIGINT, a: BOOLEAN, b: STRUCT<_VALUE: DOUBLE, _y: STRING>, c: STRING, d: DATE, e: TIMESTAMP, f: STRUCT<g: ARRAY<STRING>>, j: STRUCT<_y: BIGINT>>
SELECT replace(to_xml(named_struct('a', array(1, NULL), '_b', 'x"<', 'c', named_struct('_d', 1, '_VALUE', 'v&>'), 'f', map('k', 1), 'g', array(array(1)), 'h', '', 'i', named_struct('x', NULL))), '\n', '|');
--> replace(to_xml(named_struct(a, array(1, NULL), _b, x"<, c, named_struct(_d, 1, _VALUE, v&>), f, map(k, 1), g, array(array(1)), h, , i, named_struct(x, NULL))), \n, |): string
--> <ROW b="x&quot;&lt;">|    <a>1</a>|    <c d="1">v&amp;></c>|    <f>|        <k>1</k>|    </f>|    <g>|        <item>1</item>|    </g>|    <h></h>|    <i/>|</ROW>
SELECT xpath(x, '//b[@k = "1" or position() = last()]/text()'), xpath_string(x, 'concat(name(*), ":", count(//b))'), xpath_double(x, 'sum(//b) div 2'), xpath_boolean(x, '//b > 2')
FROM VALUES ('<a><b k="1">1</b><b>2</b><c><b>3</b></c></a>'), ('<n:a xmlns:n="u"/>'), (''), (NULL) t(x);
--> xpath(x, //b[@k = "1" or position() = last()]/text()): array<string> | xpath_string(x, concat(name(*), ":", count(//b))): string | xpath_double(x, sum(//b) div 2): double | xpath_boolean(x, //b > 2): boolean
--> NULL | NULL | NULL | NULL
--> NULL | NULL | NULL | NULL
--> [1, 2, 3] | a:3 | 3.0 | true
--> [] | n:a:0 | 0.0 | false

-- Files.
CREATE TABLE formats_xml (id INT, _k STRING, s STRUCT<a: ARRAY<INT>>) USING xml OPTIONS (rowTag 'r');
INSERT INTO formats_xml VALUES (1, 'a"b', named_struct('a', array(1, 2))), (2, NULL, NULL);
SELECT * FROM formats_xml;
--> id: int | _k: string | s: struct<a:array<int>>
--> 1 | a"b | {[1, 2]}
--> 2 | NULL | NULL
DROP TABLE formats_xml;
CREATE TABLE formats_variant USING parquet AS SELECT v, array(v) AS a, map('k', named_struct('v', v)) AS m FROM variants;
SELECT to_json(v), to_json(a), to_json(m) FROM formats_variant;
--> to_json(v): string | to_json(a): string | to_json(m): string
--> "2020-01-01" | ["2020-01-01"] | {"k":{"v":"2020-01-01"}}
--> 0 | [0] | {"k":{"v":0}}
--> 100000000000000000000 | [100000000000000000000] | {"k":{"v":100000000000000000000}}
--> 300 | [300] | {"k":{"v":300}}
--> NULL | [null] | {"k":{}}
--> NULL | [null] | {"k":{}}
--> [{"a":1},{"a":1.5,"b":"x"}] | [[{"a":1},{"a":1.5,"b":"x"}]] | {"k":{"v":[{"a":1},{"a":1.5,"b":"x"}]}}
--> null | [null] | {"k":{"v":null}}
--> true | [true] | {"k":{"v":true}}
--> {"a":[1,100.0,null,"é"],"b":1.1,"c d":{}} | [{"a":[1,100.0,null,"é"],"b":1.1,"c d":{}}] | {"k":{"v":{"a":[1,100.0,null,"é"],"b":1.1,"c d":{}}}}
DROP TABLE formats_variant;
