-- Sketches by group, merged, and read from bytes that Spark wrote.
CREATE OR REPLACE TEMPORARY VIEW events AS SELECT id % 3 AS g, CASE WHEN id % 3 < 2 THEN id % 50 END AS v FROM range(300);
SELECT g, hll_sketch_estimate(hll_sketch_agg(v)), theta_sketch_estimate(theta_sketch_agg(string(v))), kll_sketch_get_n_bigint(kll_sketch_agg_bigint(v)),
  tuple_sketch_summary_integer(tuple_sketch_agg_integer(v, 1)), hex(count_min_sketch(v, 1D, 0.7D, 3)), hex(count_min_sketch(string(v), 1D, 0.7D, 3))
FROM events GROUP BY g;
--> g: bigint | hll_sketch_estimate(hll_sketch_agg(v, 12)): bigint not null | theta_sketch_estimate(theta_sketch_agg(v, 12)): bigint not null | kll_sketch_get_n_bigint(kll_sketch_agg_bigint(v)): bigint not null | tuple_sketch_summary_integer(tuple_sketch_agg_integer(v, 1, 12, sum), sum): bigint not null | hex(count_min_sketch(v, 1.0, 0.7, 3)): string not null | hex(count_min_sketch(v, 1.0, 0.7, 3)): string not null
--> 0 | 50 | 50 | 100 | 100 | 0000000100000000000000640000000200000002000000005D9349A60000000047FD02CC0000000000000036000000000000002E00000000000000320000000000000032 | 0000000100000000000000640000000200000002000000005D9349A60000000047FD02CC000000000000002E0000000000000036000000000000002C0000000000000038
--> 1 | 50 | 50 | 100 | 100 | 0000000100000000000000640000000200000002000000005D9349A60000000047FD02CC0000000000000036000000000000002E00000000000000320000000000000032 | 0000000100000000000000640000000200000002000000005D9349A60000000047FD02CC000000000000002E0000000000000036000000000000002C0000000000000038
--> 2 | 0 | 0 | 0 | 0 | 0000000100000000000000000000000200000002000000005D9349A60000000047FD02CC0000000000000000000000000000000000000000000000000000000000000000 | 0000000100000000000000000000000200000002000000005D9349A60000000047FD02CC0000000000000000000000000000000000000000000000000000000000000000
SELECT hll_sketch_estimate(hll_union_agg(h)), theta_sketch_estimate(theta_union_agg(t)), theta_sketch_estimate(theta_intersection_agg(t) FILTER (WHERE g < 2)),
  kll_sketch_get_quantile_bigint(kll_merge_agg_bigint(k), array(0, 0.5, 1))
FROM (SELECT g, hll_sketch_agg(v) h, theta_sketch_agg(v + g) t, kll_sketch_agg_bigint(v) k FROM events GROUP BY g);
--> hll_sketch_estimate(hll_union_agg(h, false)): bigint not null | theta_sketch_estimate(theta_union_agg(t, 12)): bigint not null | theta_sketch_estimate(theta_intersection_agg(t) FILTER (WHERE (g < 2))): bigint not null | kll_sketch_get_quantile_bigint(kll_merge_agg_bigint(k), array(0, 0.5, 1)): array<bigint> not null
--> 50 | 51 | 49 | [0, 24, 49]
SELECT hex(theta_sketch_agg(v)), hex(theta_sketch_agg(double(v))), hex(theta_sketch_agg(array(int(v), 7))), hex(theta_sketch_agg(string(v))) FROM events WHERE v < 2;
--> hex(theta_sketch_agg(v, 12)): string not null | hex(theta_sketch_agg(v, 12)): string not null | hex(theta_sketch_agg(array(v, 7), 12)): string not null | hex(theta_sketch_agg(v, 12)): string not null
--> 0104033D011ACC93022D0C35EE5BEFC8AEA8BE82C8B8DCB400 | 0104033F011ACC930240890191DCC2D7CB717D5C07DDB59A80 | 0104033F011ACC930224910EE6F5F17D4592634BEBC29A14D4 | 0104033F011ACC930213864298760FA6ABB1FBA577351DBC38
SELECT hll_sketch_estimate(hll_union(hll_sketch_agg(string(v)), x'0201070C03000208AAA60F068F2CD90E000000000000000000000000000000000000000000000000')) FROM events WHERE v < 2;
--> hll_sketch_estimate(hll_union(hll_sketch_agg(v, 12), X'0201070C03000208AAA60F068F2CD90E000000000000000000000000000000000000000000000000', false)): bigint not null
--> 3
SELECT approx_top_k(least(v, 1), 2), approx_top_k(string(v DIV 40), 1), approx_top_k(date'2020-01-01'), approx_top_k(1.5) FROM events WHERE g = 0;
--> approx_top_k(least(v, 1), 2, 10000): array<struct<item:bigint,count:bigint>> not null | approx_top_k((v div 40), 1, 10000): array<struct<item:string,count:bigint>> not null | approx_top_k(DATE '2020-01-01', 5, 10000): array<struct<item:date,count:bigint>> not null | approx_top_k(1.5, 5, 10000): array<struct<item:decimal(2,1),count:bigint>> not null
--> [{1, 98}, {0, 2}] | [{0, 80}] | [{2020-01-01, 100}] | [{1.5, 100}]
SELECT hll_union(hll_sketch_agg(1, 10), hll_sketch_agg(1));
--> error: HLL_UNION_DIFFERENT_LG_K
SELECT tuple_sketch_estimate_double(theta_sketch_agg(1));
--> error: TUPLE_INVALID_INPUT_SKETCH_BUFFER_FAMILY
SELECT kll_sketch_get_n_float(x'00');
--> error: KLL_INVALID_INPUT_SKETCH_BUFFER
