SET spark.sql.session.timeZone = America/Los_Angeles;
--> key: string not null | value: string not null
--> spark.sql.session.timeZone | America/Los_Angeles
CREATE TEMPORARY VIEW moments AS SELECT CAST(s AS TIMESTAMP) t, CAST(s AS DATE) d, CAST(s AS TIMESTAMP_NTZ) z, n FROM VALUES
  ('2020-03-07 02:30:00', 1), ('2020-11-01 01:30:00-08:00', -1), ('2020-01-31 23:59:59.999999', 1),
  ('1969-12-31 23:59:59.5', 13), ('1582-10-10 12:00:00', 0), ('-0044-03-15 12:00:00', 24), (NULL, 2) v(s, n);
SELECT t, year(t), weekofyear(t), dayofweek(d), dayofyear(z), hour(t), extract(SECOND FROM z), last_day(d) FROM moments;
--> t: timestamp | year(t): int | weekofyear(t): int | dayofweek(d): int | dayofyear(z): int | hour(t): int | extract(SECOND FROM z): decimal(8,6) | last_day(d): date
--> -0044-03-15 12:00:00 | -44 | 11 | 5 | 75 | 12 | 0.000000 | -0044-03-31
--> 1582-10-10 12:00:00 | 1582 | 40 | 1 | 283 | 12 | 0.000000 | 1582-10-31
--> 1969-12-31 23:59:59.5 | 1969 | 1 | 4 | 365 | 23 | 59.500000 | 1969-12-31
--> 2020-01-31 23:59:59.999999 | 2020 | 5 | 6 | 31 | 23 | 59.999999 | 2020-01-31
--> 2020-03-07 02:30:00 | 2020 | 10 | 7 | 67 | 2 | 0.000000 | 2020-03-31
--> 2020-11-01 01:30:00 | 2020 | 44 | 1 | 306 | 1 | 0.000000 | 2020-11-30
--> NULL | NULL | NULL | NULL | NULL | NULL | NULL | NULL
-- Days keep the time on the clock, and hours are elapsed time.
SELECT t + INTERVAL 1 DAY, t + INTERVAL 23 HOURS, t + make_ym_interval(0, n), z - make_dt_interval(n, n), d + n FROM moments;
--> t + INTERVAL '1' DAY: timestamp | t + INTERVAL '23' HOUR: timestamp | t + make_ym_interval(0, n): timestamp | z - make_dt_interval(n, n, 0, 0.000000): timestamp_ntz | date_add(d, n): date
--> -0044-03-16 12:00:00 | -0044-03-16 11:00:00 | -0042-03-15 12:00:00 | -0044-02-19 12:00:00 | -0044-04-08
--> 1582-10-11 12:00:00 | 1582-10-11 11:00:00 | 1582-10-10 12:00:00 | 1582-10-10 12:00:00 | 1582-10-10
--> 1970-01-01 23:59:59.5 | 1970-01-01 22:59:59.5 | 1971-01-31 23:59:59.5 | 1969-12-18 10:59:59.5 | 1970-01-13
--> 2020-02-01 23:59:59.999999 | 2020-02-01 22:59:59.999999 | 2020-02-29 23:59:59.999999 | 2020-01-30 22:59:59.999999 | 2020-02-01
--> 2020-03-08 03:30:00 | 2020-03-08 01:30:00 | 2020-04-07 02:30:00 | 2020-03-06 01:30:00 | 2020-03-08
--> 2020-11-02 01:30:00 | 2020-11-02 00:30:00 | 2020-10-01 01:30:00 | 2020-11-02 02:30:00 | 2020-10-31
--> NULL | NULL | NULL | NULL | NULL
SELECT t - TIMESTAMP '2020-01-01', d - DATE '2020-01-01', months_between(t, DATE '2020-02-29') FROM moments;
--> (t - TIMESTAMP '2020-01-01 00:00:00'): interval day to second | (d - DATE '2020-01-01'): interval day | months_between(t, DATE '2020-02-29', true): double
--> INTERVAL '-159693 12:00:00' DAY TO SECOND | INTERVAL '-159694' DAY | -5248.59677419
--> INTERVAL '-18262 00:00:00.5' DAY TO SECOND | INTERVAL '-18263' DAY | -602.0
--> INTERVAL '-753786 12:00:00' DAY TO SECOND | INTERVAL '-753787' DAY | -24767.43548387
--> INTERVAL '30 23:59:59.999999' DAY TO SECOND | INTERVAL '30' DAY | -1.0
--> INTERVAL '305 01:30:00' DAY TO SECOND | INTERVAL '305' DAY | 8.10013441
--> INTERVAL '66 02:30:00' DAY TO SECOND | INTERVAL '66' DAY | 0.2936828
--> NULL | NULL | NULL
SELECT date_trunc('hour', t), date_trunc('week', t), trunc(d, 'quarter'), time_bucket(INTERVAL 5 MONTHS, t) FROM moments;
--> date_trunc(hour, t): timestamp | date_trunc(week, t): timestamp | trunc(d, quarter): date | time_bucket(INTERVAL '5' MONTH, t, TIMESTAMP '1970-01-01 00:00:00'): timestamp
--> -0044-03-15 12:00:00 | -0044-03-12 00:00:00 | -0044-01-01 | -0045-11-01 00:00:00
--> 1582-10-10 12:00:00 | 1582-10-04 00:00:00 | 1582-10-01 | 1582-07-01 00:00:00
--> 1969-12-31 23:00:00 | 1969-12-29 00:00:00 | 1969-10-01 | 1969-08-01 00:00:00
--> 2020-01-31 23:00:00 | 2020-01-27 00:00:00 | 2020-01-01 | 2020-01-01 00:00:00
--> 2020-03-07 02:00:00 | 2020-03-02 00:00:00 | 2020-01-01 | 2020-01-01 00:00:00
--> 2020-11-01 01:00:00 | 2020-10-26 00:00:00 | 2020-10-01 | 2020-11-01 00:00:00
--> NULL | NULL | NULL | NULL
SELECT timestampadd(MONTH, n, t), timestampdiff(MONTH, t, TIMESTAMP '2020-02-29'), next_day(d, 'su') FROM moments;
--> timestampadd(MONTH, n, t): timestamp | timestampdiff(MONTH, t, TIMESTAMP '2020-02-29 00:00:00'): bigint | next_day(d, su): date
--> -0042-03-15 12:00:00 | 24767 | -0044-03-18
--> 1582-10-10 12:00:00 | 5248 | 1582-10-17
--> 1971-01-31 23:59:59.5 | 601 | 1970-01-04
--> 2020-02-29 23:59:59.999999 | 0 | 2020-02-02
--> 2020-04-07 02:30:00 | 0 | 2020-03-08
--> 2020-10-01 01:30:00 | -8 | 2020-11-08
--> NULL | NULL | NULL
SELECT CAST(t AS BIGINT), CAST(t AS DECIMAL(20, 1)), CAST(z AS TIMESTAMP), from_utc_timestamp(t, 'Asia/Kathmandu') FROM moments;
--> t: bigint | t: decimal(20,1) | z: timestamp | from_utc_timestamp(t, Asia/Kathmandu): timestamp
--> -12219653222 | -12219653222.0 | 1582-10-10 12:00:00 | 1582-10-10 17:41:16
--> -63549288422 | -63549288422.0 | -0044-03-15 12:00:00 | -0044-03-15 17:41:16
--> 1580543999 | 1580544000.0 | 2020-01-31 23:59:59.999999 | 2020-02-01 05:44:59.999999
--> 1583577000 | 1583577000.0 | 2020-03-07 02:30:00 | 2020-03-07 08:15:00
--> 1604223000 | 1604223000.0 | 2020-11-01 01:30:00 | 2020-11-01 07:15:00
--> 28799 | 28799.5 | 1969-12-31 23:59:59.5 | 1970-01-01 05:29:59.5
--> NULL | NULL | NULL | NULL
SELECT date_format(t, 'G y-MM-dd EEE D Q h:mm:ss.SSS a z XXXXX O'), date_format(d, 'yyyy MMMM') FROM moments;
--> date_format(t, G y-MM-dd EEE D Q h:mm:ss.SSS a z XXXXX O): string | date_format(d, yyyy MMMM): string
--> AD 1582-10-10 Sun 283 4 12:00:00.000 PM PST -07:52:58 GMT-7:52:58 | 1582 October
--> AD 1969-12-31 Wed 365 4 11:59:59.500 PM PST -08:00 GMT-8 | 1969 December
--> AD 2020-01-31 Fri 31 1 11:59:59.999 PM PST -08:00 GMT-8 | 2020 January
--> AD 2020-03-07 Sat 67 1 2:30:00.000 AM PST -08:00 GMT-8 | 2020 March
--> AD 2020-11-01 Sun 306 4 1:30:00.000 AM PST -08:00 GMT-8 | 2020 November
--> BC 45-03-15 Thu 75 1 12:00:00.000 PM PST -07:52:58 GMT-7:52:58 | -0044 March
--> NULL | NULL
SELECT s, try_to_timestamp(s, p) FROM VALUES ('2020-1-5', 'yyyy-MM-dd'), ('5/JAN/99', 'd/MMM/yy'), ('2020 060', 'yyyy DDD'),
  ('13 AM', 'HH a'), ('12:30 am', 'hh:mm a'), ('2020-01', 'yyyy[-MM[-dd]]'), ('44 BC', 'y G'), ('+12020', 'yyyy'),
  ('2020-07 EST', 'yyyy-MM z'), ('2020 Asia/Tokyo', 'yyyy VV'), ('2020 +0130', 'yyyy X'), ('20200101', 'yMMdd') v(s, p);
--> s: string not null | try_to_timestamp(s, p): timestamp
--> +12020 | +12020-01-01 00:00:00
--> 12:30 am | 1970-01-01 00:30:00
--> 13 AM | NULL
--> 2020 +0130 | 2019-12-31 14:30:00
--> 2020 060 | 2020-02-29 00:00:00
--> 2020 Asia/Tokyo | 2019-12-31 07:00:00
--> 2020-01 | 2020-01-01 00:00:00
--> 2020-07 EST | 2020-06-30 21:00:00
--> 2020-1-5 | NULL
--> 20200101 | 2020-01-01 00:00:00
--> 44 BC | -0043-01-01 00:00:00
--> 5/JAN/99 | 2099-01-05 00:00:00
SELECT s, try_cast(s AS DATE), try_cast(s AS TIMESTAMP), try_cast(s AS TIMESTAMP_NTZ) FROM VALUES ('2020'), ('2020-01-01T'),
  ('2020-01-01 1:2Z'), ('2020-01-01 1:2:3 +1:2'), ('2020-01-01 1:2:3 Mars'), ('5881580-07-11'), ('2020-02-30') v(s);
--> s: string not null | s: date | s: timestamp | s: timestamp_ntz
--> 2020 | 2020-01-01 | 2020-01-01 00:00:00 | 2020-01-01 00:00:00
--> 2020-01-01 1:2:3 +1:2 | 2020-01-01 | 2019-12-31 16:00:03 | 2020-01-01 01:02:03
--> 2020-01-01 1:2:3 Mars | 2020-01-01 | NULL | NULL
--> 2020-01-01 1:2Z | 2020-01-01 | NULL | NULL
--> 2020-01-01T | 2020-01-01 | NULL | NULL
--> 2020-02-30 | NULL | NULL | NULL
--> 5881580-07-11 | +5881580-07-11 | NULL | NULL
SELECT make_ym_interval(0, n) / 2, make_dt_interval(n) * 0.7D, make_interval(0, n, 0, n) / 3 FROM moments;
--> (make_ym_interval(0, n) / 2): interval year to month not null | (make_dt_interval(n, 0, 0, 0.000000) * 0.7): interval day to second not null | divide_interval(make_interval(0, n, 0, n, 0, 0, 0.000000), 3): interval
--> INTERVAL '-0-1' YEAR TO MONTH | INTERVAL '-0 16:48:00' DAY TO SECOND | -8 hours
--> INTERVAL '0-0' YEAR TO MONTH | INTERVAL '0 00:00:00' DAY TO SECOND | 0 seconds
--> INTERVAL '0-1' YEAR TO MONTH | INTERVAL '0 16:48:00' DAY TO SECOND | 8 hours
--> INTERVAL '0-1' YEAR TO MONTH | INTERVAL '0 16:48:00' DAY TO SECOND | 8 hours
--> INTERVAL '0-1' YEAR TO MONTH | INTERVAL '1 09:36:00' DAY TO SECOND | 16 hours
--> INTERVAL '0-7' YEAR TO MONTH | INTERVAL '9 02:24:00' DAY TO SECOND | 4 months 4 days 8 hours
--> INTERVAL '1-0' YEAR TO MONTH | INTERVAL '16 19:12:00' DAY TO SECOND | 8 months 8 days
SELECT CAST(make_dt_interval(0, n, 0, 1.5) AS DECIMAL(10, 0)), CAST(n * 1.5 AS INTERVAL SECOND) FROM moments;
--> CAST(make_dt_interval(0, n, 0, 1.5) AS DECIMAL(10,0)): decimal(10,0) | CAST((n * 1.5) AS INTERVAL SECOND): interval second not null
--> -3599 | INTERVAL '-01.5' SECOND
--> 2 | INTERVAL '00' SECOND
--> 3602 | INTERVAL '01.5' SECOND
--> 3602 | INTERVAL '01.5' SECOND
--> 46802 | INTERVAL '19.5' SECOND
--> 7202 | INTERVAL '03' SECOND
--> 86402 | INTERVAL '36' SECOND
SELECT to_timestamp('2020-1-1', 'yyyy-MM-dd');
--> error: CANNOT_PARSE_TIMESTAMP
SELECT date_format(t, 'YYYY') FROM moments;
--> error: INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION
SELECT make_timestamp(2021, 7, 11, 6, 30, 60.007);
--> error: INVALID_FRACTION_OF_SECOND
SELECT INTERVAL 1 DAY / (n - 1) FROM moments;
--> error: INTERVAL_DIVIDED_BY_ZERO
SELECT CAST('1' AS INTERVAL DAY TO HOUR);
--> error: INVALID_INTERVAL_FORMAT.UNMATCHED_FORMAT_STRING_WITH_NOTICE
SELECT make_time(1, 2, 3.5);
--> error: UNSUPPORTED_TIME_TYPE
SET spark.sql.timeType.enabled = true;
--> key: string not null | value: string not null
--> spark.sql.timeType.enabled | true
SELECT CAST(make_time(1, 2, 3.5) + INTERVAL 1 HOUR AS STRING), TIME '10:00' - TIME '9:00 PM', time_to_seconds(to_time('1:2:3.5'));
--> CAST(make_time(1, 2, 3.5) + INTERVAL '01' HOUR AS STRING): string | TIME '10:00:00' - TIME '21:00:00': interval hour to second | time_to_seconds(to_time(1:2:3.5)): decimal(14,6)
--> 02:02:03.5 | INTERVAL '-11:00:00' HOUR TO SECOND | 3723.500000
SELECT time_diff('minute', time_from_millis(5), time_trunc('hour', TIME '03:04')), date_format(try_to_time('7', 'H'), 'hh a');
--> time_diff(minute, time_from_millis(5), time_trunc(hour, TIME '03:04:00')): bigint | date_format(try_to_time(to_time(7, H)), hh a): string
--> 179 | 07 AM
SELECT time_to_millis(time_from_seconds(1.5)), time_to_micros(time_from_micros(5)), hour(current_time()) = hour(now());
--> time_to_millis(time_from_seconds(1.5)): bigint | time_to_micros(time_from_micros(5)): bigint | (hour(current_time(6)) = hour(now())): boolean
--> 1500 | 5 | true
SET spark.sql.legacy.timeParserPolicy = EXCEPTION;
--> key: string not null | value: string not null
--> spark.sql.legacy.timeParserPolicy | EXCEPTION
SELECT try_to_timestamp('2020-1-1', 'yyyy-MM-dd');
--> error: INCONSISTENT_BEHAVIOR_CROSS_VERSION.PARSE_DATETIME_BY_NEW_PARSER
SET spark.sql.legacy.timeParserPolicy = LEGACY;
--> key: string not null | value: string not null
--> spark.sql.legacy.timeParserPolicy | LEGACY
SELECT s, try_to_timestamp(s, p) FROM VALUES ('2020-1-5 junk', 'yyyy-MM-dd'), ('3.5', 's.SSS'), ('2020-10', 'YYYY-ww'),
  ('1500-02-29', 'yyyy-MM-dd'), ('2020-03-08 02:30', 'yyyy-MM-dd HH:mm'), ('Mon, 5 Jan 2020', 'EEE, d MMM yyyy') v(s, p);
--> s: string not null | try_to_timestamp(s, p): timestamp
--> 1500-02-29 | 1500-03-01 00:00:00
--> 2020-03-08 02:30 | NULL
--> 2020-1-5 junk | 2020-01-05 00:00:00
--> 2020-10 | 2020-03-01 00:00:00
--> 3.5 | 1970-01-01 00:00:03.005
--> Mon, 5 Jan 2020 | NULL
SELECT date_format(t, 'YYYY-ww u F S Z') FROM moments WHERE year(t) > 1900;
--> date_format(t, YYYY-ww u F S Z): string
--> 1970-01 3 5 500 -0800
--> 2020-05 5 5 999 -0800
--> 2020-10 6 1 0 -0800
--> 2020-45 7 1 0 -0800
SELECT CAST(NULL AS TIMESTAMP(9));
--> error: FEATURE_NOT_ENABLED
SET spark.sql.timestampNanosTypes.enabled = true;
--> key: string not null | value: string not null
--> spark.sql.timestampNanosTypes.enabled | true
SELECT typeof(coalesce(a, b)), CAST(CAST(a AS TIMESTAMP(8)) AS STRING), CAST(b AS TIMESTAMP), year(b), unix_nanos(b), a > b, hash(a)
FROM VALUES (TIMESTAMP_NTZ '2020-01-01 13:24:35.123456789', TIMESTAMP '1969-01-01 13:24:35.1234567') v(a, b);
--> typeof(coalesce(a, b)): string not null | CAST(CAST(a AS TIMESTAMP_LTZ(8)) AS STRING): string not null | b: timestamp not null | year(b): int not null | unix_nanos(b): decimal(21,0) not null | (a > b): boolean not null | hash(a): int not null
--> timestamp_ltz(9) | 2020-01-01 13:24:35.12345678 | 1969-01-01 13:24:35.123456 | 1969 | -31458924876543300 | true | -863970832
