-- String functions over columns of awkward values.
CREATE OR REPLACE TEMPORARY VIEW words AS SELECT * FROM VALUES
  (1, 'Spark SQL', 'a', 2), (2, '', '', 0), (3, NULL, 'x', 1), (4, 'ünï😀cödé, longer than a view', 'é', -3),
  (5, '  padded  ', ' ', 20), (6, 'aaaa', 'aa', -2147483648), (7, 'ß,İ,ǆ', ',', 3), (8, 'x', NULL, NULL) t(id, s, p, n);
SELECT id, substring(s, n), substring(s, 2, n), substring(s, n, 2147483647), left(s, n), right(s, n) FROM words;
--> id: int not null | substring(s, n, 2147483647): string | substring(s, 2, n): string | substring(s, n, 2147483647): string | left(s, n): string | right(s, n): string
--> 1 | park SQL | pa | park SQL | Sp | QL
--> 2 |  |  |  |  |
--> 3 | NULL | NULL | NULL | NULL | NULL
--> 4 | iew |  | iew |  |
--> 5 |  |  padded   |  |   padded   |   padded
--> 6 | aaa |  | aaa |  |
--> 7 | İ,ǆ | ,İ, | İ,ǆ | ß,İ | İ,ǆ
--> 8 | NULL | NULL | NULL | NULL | NULL
SELECT id, trim(s), ltrim(p, s), rtrim(p, s), btrim(s, p), length(s), octet_length(s), ascii(s), reverse(s) FROM words;
--> id: int not null | trim(s): string | TRIM(LEADING p FROM s): string | TRIM(TRAILING p FROM s): string | btrim(s, p): string | length(s): int | octet_length(s): int | ascii(s): int | reverse(s): string
--> 1 | Spark SQL | Spark SQL | Spark SQL | Spark SQL | 9 | 9 | 83 | LQS krapS
--> 2 |  |  |  |  | 0 | 0 | 0 |
--> 3 | NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 4 | ünï😀cödé, longer than a view | ünï😀cödé, longer than a view | ünï😀cödé, longer than a view | ünï😀cödé, longer than a view | 28 | 35 | 252 | weiv a naht regnol ,édöc😀ïnü
--> 5 | padded | padded   |   padded | padded | 10 | 10 | 32 |   deddap
--> 6 | aaaa |  |  |  | 4 | 4 | 97 | aaaa
--> 7 | ß,İ,ǆ | ß,İ,ǆ | ß,İ,ǆ | ß,İ,ǆ | 5 | 8 | 223 | ǆ,İ,ß
--> 8 | x | NULL | NULL | NULL | 1 | 1 | 120 | x
SELECT id, upper(s), lower(s), initcap(s), soundex(s), quote(s), mask(s) FROM words WHERE id <> 7;
--> id: int not null | upper(s): string | lower(s): string | initcap(s): string | soundex(s): string | quote(s): string | mask(s, X, x, n, NULL): string
--> 1 | SPARK SQL | spark sql | Spark Sql | S162 | 'Spark SQL' | Xxxxx XXX
--> 2 |  |  |  |  | '' |
--> 3 | NULL | NULL | NULL | NULL | NULL | NULL
--> 4 | ÜNÏ😀CÖDÉ, LONGER THAN A VIEW | ünï😀cödé, longer than a view | Ünï😀cödé, Longer Than A View | ünï😀cödé, longer than a view | 'ünï😀cödé, longer than a view' | xxx😀xxxx, xxxxxx xxxx x xxxx
--> 5 |   PADDED   |   padded   |   Padded   |   padded   | '  padded  ' |   xxxxxx
--> 6 | AAAA | aaaa | Aaaa | A000 | 'aaaa' | xxxx
--> 8 | X | x | X | X000 | 'x' | x
SELECT id, lpad(s, n, p), rpad(s, n, p), repeat(p, n), concat(s, p, n), concat_ws(p, s, n, array(s, NULL)) FROM words WHERE id <> 6;
--> id: int not null | lpad(s, n, p): string | rpad(s, n, p): string | repeat(p, n): string | concat(s, p, n): string | concat_ws(p, s, n, array(s, NULL)): string
--> 1 | Sp | Sp | aa | Spark SQLa2 | Spark SQLa2aSpark SQL
--> 2 |  |  |  | 0 | 0
--> 3 | NULL | NULL | x | NULL | 1
--> 4 |  |  |  | ünï😀cödé, longer than a viewé-3 | ünï😀cödé, longer than a viewé-3éünï😀cödé, longer than a view
--> 5 |             padded   |   padded             |                      |   padded   20 |   padded   20   padded
--> 7 | ß,İ | ß,İ | ,,, | ß,İ,ǆ,3 | ß,İ,ǆ,3,ß,İ,ǆ
--> 8 | NULL | NULL | NULL | NULL | NULL
SELECT id, instr(s, p), locate(p, s, n), instr(s, p, n), find_in_set('İ', s), replace(s, p, '<>'), translate(s, p, 'Z') FROM words;
--> id: int not null | instr(s, p): int | locate(p, s, n): int | instr(s, p, n, 1): int | find_in_set(İ, s): int | replace(s, p, <>): string | translate(s, p, Z): string
--> 1 | 3 | 3 | 3 | 0 | Sp<>rk SQL | SpZrk SQL
--> 2 | 1 | 0 | 1 | 0 |  |
--> 3 | NULL | NULL | NULL | NULL | NULL | NULL
--> 4 | 8 | 0 | 8 | 0 | ünï😀cöd<>, longer than a view | ünï😀cödZ, longer than a view
--> 5 | 1 | 0 | 0 | 0 | <><>padded<><> | ZZpaddedZZ
--> 6 | 1 | 0 | 0 | 0 | <><> | ZZZZ
--> 7 | 2 | 4 | 4 | 2 | ß<>İ<>ǆ | ßZİZǆ
--> 8 | NULL | 0 | NULL | 0 | NULL | NULL
SELECT id, substring_index(s, p, n), split_part(s, p, nullif(n, 0)), overlay(s, p, n % 100), overlay(s, p, 2, n) FROM words;
--> id: int not null | substring_index(s, p, n): string | split_part(s, p, nullif(n, 0)): string | overlay(s, p, (n % 100), -1): string | overlay(s, p, 2, n): string
--> 1 | Spark SQL | rk SQL | Saark SQL | Sark SQL
--> 2 |  | NULL |  |
--> 3 | NULL | NULL | NULL | NULL
--> 4 | ünï😀cödé, longer than a view |  | éew | üéï😀cödé, longer than a view
--> 5 |   padded   |  |   padded    |
--> 6 | aaaa |  | aaaaaa | aaaa
--> 7 | ß,İ,ǆ | ǆ | ß,,,ǆ | ß,ǆ
--> 8 | NULL | NULL | NULL | NULL
SELECT id, startswith(s, p), endswith(s, p), contains(s, p), s LIKE p || '%', s LIKE '%a_', s ILIKE '%sql', s LIKE 'ünï_c%' FROM words;
--> id: int not null | startswith(s, p): boolean | endswith(s, p): boolean | contains(s, p): boolean | s LIKE concat(p, %): boolean | s LIKE %a_: boolean | ilike(s, %sql): boolean | s LIKE ünï_c%: boolean
--> 1 | false | false | true | false | false | true | false
--> 2 | true | true | true | true | false | false | false
--> 3 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 4 | false | false | true | false | false | false | true
--> 5 | true | true | true | true | false | false | false
--> 6 | true | true | true | true | true | false | false
--> 7 | false | false | true | false | false | false | false
--> 8 | NULL | NULL | NULL | NULL | false | false | false
SELECT id, levenshtein(s, p), levenshtein(s, p, n), jaro_winkler_similarity(s, p) FROM words;
--> id: int not null | levenshtein(s, p): int | levenshtein(s, p, n): int | jaro_winkler_similarity(s, p): double
--> 1 | 8 | -1 | 0.7037037037037037
--> 2 | 0 | 0 | 1.0
--> 3 | NULL | NULL | NULL
--> 4 | 27 | -1 | 0.6781609195402298
--> 5 | 9 | 9 | 0.7300000000000001
--> 6 | 2 | -1 | 0.8666666666666667
--> 7 | 4 | -1 | 0.7333333333333334
--> 8 | NULL | NULL | NULL
SELECT id, split(s, p), split(s, '', n), split(s, '\\s*,\\s*'), regexp_extract_all(s, '(\\w)(\\w)?', 2), regexp_count(s, p) FROM words;
--> id: int not null | split(s, p, -1): array<string> | split(s, , n): array<string> | split(s, \s*,\s*, -1): array<string> | regexp_extract_all(s, (\w)(\w)?, 2): array<string> | regexp_count(s, p): int
--> 1 | [Sp, rk SQL] | [S, park SQL] | [Spark SQL] | [p, r, , Q, ] | 1
--> 2 | [] | [] | [] | [] | 1
--> 3 | NULL | NULL | NULL | NULL | NULL
--> 4 | [ünï😀cöd, , longer than a view] | [ü, n, ï, 😀, c, ö, d, é, ,,  , l, o, n, g, e, r,  , t, h, a, n,  , a,  , v, i, e, w] | [ünï😀cödé, longer than a view] | [, , , o, g, r, h, n, , i, w] | 1
--> 5 | [, , padded, , ] | [ ,  , p, a, d, d, e, d,  ,  ] | [  padded  ] | [a, d, d] | 4
--> 6 | [, , ] | [a, a, a, a] | [aaaa] | [a, a] | 2
--> 7 | [ß, İ, ǆ] | [ß, ,, İ,ǆ] | [ß, İ, ǆ] | [] | 2
--> 8 | NULL | NULL | [x] | [] | NULL
SELECT id, base64(s), string(unbase64(base64(s))), to_base32(s), md5(s), crc32(s), url_encode(s), hex(encode(s, 'utf-16le')) FROM words;
--> id: int not null | base64(s): string | unbase64(base64(s)): string | to_base32(s): string | md5(s): string | crc32(s): bigint | url_encode(s): string | hex(encode(s, utf-16le)): string
--> 1 | U3BhcmsgU1FM | Spark SQL | KNYGC4TLEBJVCTA= | 14ab8df5135825bc9f5ff7c30609f02f | 2521631539 | Spark+SQL | 53007000610072006B002000530051004C00
--> 2 |  |  |  | d41d8cd98f00b204e9800998ecf8427e | 0 |  |
--> 3 | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> 4 | w7xuw6/wn5iAY8O2ZMOpLCBsb25nZXIgdGhhbiBhIHZpZXc= | ünï😀cödé, longer than a view | YO6G5Q5P6CPZRADDYO3GJQ5JFQQGY33OM5SXEIDUNBQW4IDBEB3GSZLX | ae8550f49dadd4850b074bab2b903d8f | 3591689521 | %C3%BCn%C3%AF%F0%9F%98%80c%C3%B6d%C3%A9%2C+longer+than+a+view | FC006E00EF003DD800DE6300F6006400E9002C0020006C006F006E0067006500720020007400680061006E002000610020007600690065007700
--> 5 | ICBwYWRkZWQgIA== |   padded   | EAQHAYLEMRSWIIBA | 2c10e6b3ece52c46634f659109e15fea | 3182216098 | ++padded++ | 2000200070006100640064006500640020002000
--> 6 | YWFhYQ== | aaaa | MFQWCYI= | 74b87337454200d4d33f80c4663dc5e5 | 2912478533 | aaaa | 6100610061006100
--> 7 | w58sxLAsx4Y= | ß,İ,ǆ | YOPSZRFQFTDYM=== | 3f37ec9407e26eff7c71981e3bfc7767 | 1211466940 | %C3%9F%2C%C4%B0%2C%C7%86 | DF002C0030012C00C601
--> 8 | eA== | x | PA====== | 9dd4e461268c8034f5c8564e155c67a6 | 2363233923 | x | 7800
SELECT elt(n, s, p) FROM words;
--> error: INVALID_ARRAY_INDEX
SELECT split_part(s, p, n) FROM words;
--> error: INVALID_INDEX_OF_ZERO

-- Java's regular expressions.
SELECT p, regexp_extract_all('Ab1_é\r\nc-D ]x^\n', p, 0) FROM VALUES
  ('\\w+'), ('(?U)\\w+'), ('.+'), ('(?m)^.'), ('(?m).$'), ('.$'), ('(?s).\\z'), ('(?i)[a-c]'), ('(?iu)É'), ('[]x]'), ('[x^]'),
  ('[\\w&&[^\\d]]+'), ('\\p{Upper}'), ('\\p{IsLatin}+'), ('\\P{L}'), ('\\Qx^\\E'), ('(?x) A b # c'), ('\\w++1'), ('(?<=\\d).'),
  ('[\\w-]+'), ('\\R'), ('\\x41\\u0062\\061'), ('(?i:a)B|(?i)d'), ('\\b\\w'), ('\\h'), ('[^\\s]{2,3}?'), ('(?>A|Ab)1'), ('}') t(p);
--> p: string not null | regexp_extract_all(Ab1_é\r\nc-D ]x^\n, p, 0): array<string> not null
--> (?<=\d). | [_]
--> (?>A|Ab)1 | []
--> (?U)\w+ | [Ab1_é, c, D, x]
--> (?i)[a-c] | [A, b, c]
--> (?i:a)B|(?i)d | [D]
--> (?iu)É | [é]
--> (?m).$ | [é, ^]
--> (?m)^. | [A, c]
--> (?s).\z | [\n]
--> (?x) A b # c | [Ab]
--> .$ | [^]
--> .+ | [Ab1_é, c-D ]x^]
--> [\w&&[^\d]]+ | [Ab, _, c, D, x]
--> [\w-]+ | [Ab1_, c-D, x]
--> []x] | [], x]
--> [^\s]{2,3}? | [Ab, 1_, c-, ]x]
--> [x^] | [x, ^]
--> \P{L} | [1, _, \r, \n, -,  , ], ^, \n]
--> \Qx^\E | [x^]
--> \R | [\r\n, \n]
--> \b\w | [A, c, D, x]
--> \h | [ ]
--> \p{IsLatin}+ | [Ab, é, c, D, x]
--> \p{Upper} | [A, D]
--> \w+ | [Ab1_, c, D, x]
--> \w++1 | []
--> \x41\u0062\061 | [Ab1]
--> } | []
SELECT regexp_replace('John Smith', '(?<first>\\w+) (\\w+)', concat('$2, $', '{first}\\$'));
--> regexp_replace(John Smith, (?<first>\w+) (\w+), concat($2, $, {first}\$), 1): string not null
--> Smith, John$
SELECT regexp_replace('a', 'a', '$2');
--> error: INVALID_REGEXP_REPLACE
SELECT 'a' RLIKE '*a';
--> error: INVALID_PARAMETER_VALUE.PATTERN
SELECT 'a' RLIKE 'a{';
--> error: INVALID_PARAMETER_VALUE.PATTERN
SELECT 'a' RLIKE '\\y';
--> error: INVALID_PARAMETER_VALUE.PATTERN
SELECT 'a' LIKE 'a\\';
--> error: INVALID_FORMAT.ESC_AT_THE_END

-- Number formats.
SELECT n, format_number(n, 2), format_number(double(n), 1), format_number(n, '#.##'), format_number(n, '##0.##E0'), format_number(n, '00.0%'),
  to_char(n, 'S9,999.000'), to_char(n, '$0,000.999PR'), format_string('%10.2f|%-12e|%g|%,.0f', double(n), double(n), double(n), double(n))
FROM VALUES (0.000), (0.005), (-0.045), (2.5), (999.995), (-1234.565), (12345678.9) t(n);
--> n: decimal(11,3) not null | format_number(n, 2): string | format_number(n, 1): string | format_number(n, #.##): string | format_number(n, ##0.##E0): string | format_number(n, 00.0%): string | to_char(n, S9,999.000): string not null | to_char(n, $0,000.999PR): string not null | format_string(%10.2f|%-12e|%g|%,.0f, n, n, n, n): string not null
--> -0.045 | -0.04 | -0.0 | -0.04 | -45E-3 | -04.5% |      -.045 | <$0,000.045> |      -0.05|-4.500000e-02|-0.0450000|-0
--> -1234.565 | -1,234.56 | -1,234.6 | -1234.56 | -1.2346E3 | -123456.5% | -1,234.565 | <$1,234.565> |   -1234.57|-1.234565e+03|-1234.57|-1,235
--> 0.000 | 0.00 | 0.0 | 0 | 0E0 | 00.0% |      +.000 | $0,000.000   |       0.00|0.000000e+00|0.00000|0
--> 0.005 | 0.00 | 0.0 | 0 | 5E-3 | 00.5% |      +.005 | $0,000.005   |       0.01|5.000000e-03|0.00500000|0
--> 12345678.900 | 12,345,678.90 | 12,345,678.9 | 12345678.9 | 12.346E6 | 1234567890.0% | +# ###.### | $# ###.###   | 12345678.90|1.234568e+07|1.23457e+07|12,345,679
--> 2.500 | 2.50 | 2.5 | 2.5 | 2.5E0 | 250.0% |     +2.500 | $0,002.500   |       2.50|2.500000e+00|2.50000|3
--> 999.995 | 1,000.00 | 1,000.0 | 1000 | 1E3 | 99999.5% |   +999.995 | $0,999.995   |    1000.00|9.999950e+02|999.995|1,000
SELECT s, try_to_number(s, 'S$9,999.99'), try_to_number(s, '0,00'), try_to_number(s, '999PR'), try_to_number(s, '9.99MI')
FROM VALUES ('-$1,234.5'), ('$.5'), ('1,23'), ('<12>'), ('.5-'), (' 1 2'), ('1234'), (''), (NULL) t(s);
--> s: string | try_to_number(s, S$9,999.99): decimal(6,2) | try_to_number(s, 0,00): decimal(3,0) | try_to_number(s, 999PR): decimal(3,0) | try_to_number(s, 9.99MI): decimal(3,2)
-->  1 2 | NULL | NULL | 12 | NULL
-->  | NULL | NULL | NULL | NULL
--> $.5 | 0.50 | NULL | NULL | NULL
--> -$1,234.5 | -1234.50 | NULL | NULL | NULL
--> .5- | NULL | NULL | NULL | -0.50
--> 1,23 | NULL | 123 | NULL | NULL
--> 1234 | NULL | NULL | NULL | NULL
--> <12> | NULL | NULL | -12 | NULL
--> NULL | NULL | NULL | NULL | NULL

-- URLs.
SELECT u, try_parse_url(u, 'PROTOCOL'), try_parse_url(u, 'HOST'), try_parse_url(u, 'USERINFO'), try_parse_url(u, 'AUTHORITY'),
  try_parse_url(u, 'FILE'), try_parse_url(u, 'QUERY', 'b'), try_parse_url(u, 'REF')
FROM VALUES ('http://u:p@a.com:80/x?ab=1&b=2#f'), ('a.com/x'), ('file:///x'), ('mailto:a@b'), ('http://a_b/'), ('http://[::1]/'),
  ('http://1.2.3.4.5'), ('http://a/é'), ('http://a/x|y'), ('http://a/%z'), ('http://'), (''), ('//a?b='), ('http://a#b#c'), ('http://a:b/') t(u);
--> u: string not null | try_parse_url(u, PROTOCOL): string | try_parse_url(u, HOST): string | try_parse_url(u, USERINFO): string | try_parse_url(u, AUTHORITY): string | try_parse_url(u, FILE): string | try_parse_url(u, QUERY, b): string | try_parse_url(u, REF): string
-->  | NULL | NULL | NULL | NULL |  | NULL | NULL
--> //a?b= | NULL | a | NULL | a | ?b= |  | NULL
--> a.com/x | NULL | NULL | NULL | NULL | a.com/x | NULL | NULL
--> file:///x | file | NULL | NULL | NULL | /x | NULL | NULL
--> http:// | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> http://1.2.3.4.5 | http | NULL | NULL | 1.2.3.4.5 |  | NULL | NULL
--> http://[::1]/ | http | [::1] | NULL | [::1] | / | NULL | NULL
--> http://a#b#c | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> http://a/%z | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> http://a/x|y | NULL | NULL | NULL | NULL | NULL | NULL | NULL
--> http://a/é | http | a | NULL | a | /é | NULL | NULL
--> http://a:b/ | http | NULL | NULL | a:b | / | NULL | NULL
--> http://a_b/ | http | NULL | NULL | a_b | / | NULL | NULL
--> http://u:p@a.com:80/x?ab=1&b=2#f | http | a.com | u:p | u:p@a.com:80 | /x?ab=1&b=2 | 2 | f
--> mailto:a@b | mailto | NULL | NULL | NULL | NULL | NULL | NULL
