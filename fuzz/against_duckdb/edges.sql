-- One query a line, on the tables of tables.py. Each has one right result, in one order, for any seed.

-- Arithmetic and literals
SELECT 1e0%0, 7.5e0//2, 1.5::float/2, 1.5::float*1.5, 1::hugeint/2, 1::hugeint+1.5, -0.0e0, -0.0, -8>>1, 1>>70, 7::hugeint//2, -9223372036854775808;
SELECT -9223372036854775808 % -1, -2 ^ 2, 2 ^ -1, 0.1::float = 0.1, 16777217::float, '1e39'::float, 1e10::float, 1e16::float, 1e-5::float;
SELECT 123456789012345678e0, 1e21, 1e15, 0.1+0.2, 1_000, 1e+2, 1.e2, 1 notnull, 1 == 1;

-- Rounding
SELECT floor(9007199254740993), trunc(1.256,2), trunc(1259,-1), trunc(1.259e0,2), trunc(0.29e0,2), trunc(1.15e0,2), round(15.25,-1), round(1.5e0,400);
SELECT round(1.5e0,-400), round(1e-310,312), round(1.2345e-30,32), round(1.2345e30,-28), round(15,-30), round(1.55::float,1), round(1.25,null), round(-0.2e0);
SELECT round(0.5e0), round(0.49999999999999994e0), round(123456.789e0,12), trunc(1.5e0,-400), ceil(-0.5), ceil(-0.5e0), round(9007199254740993e0,-1);
SELECT round(1e17+16,-2), log(8,64), log(10,1000), degrees(0.1), radians(13), sqrt(null), 1+null, null*null, null - date '2024-01-01', -null;

-- Text
SELECT lpad('abc',2,''), chr(0), reverse(e'a\r\n'), reverse(e'é\r\n'), length(trim(chr(160)||'a'||chr(8195)||chr(8232))), concat(null), substr('abc',0,-1);
SELECT substr('abc',-5), substr('abc',-5,-1), substr('äbc',0,-1), substr('abc',-1,5), right('abc',-9223372036854775808), $$a'b$$, e'a\x41\101\q', 'a' < 'B';
SELECT 'a%' like 'a%%' escape '%', 'A' ilike 'Ba' escape 'B', 'İ' ilike 'i', 'ſ' ilike 's', null like 'a', 'a' like 'a' escape null, 'abc'::varchar(2);

-- Regular expressions
SELECT regexp_replace('abc','b','\0\\'), regexp_replace('aéc','x*','-','g'), regexp_replace('abc','b*','-','g'), regexp_replace('abc','(b)','\10');
SELECT regexp_extract('abc','B','i'), regexp_matches(e'a\nb','a.b','s'), regexp_matches(e'a\nb','^b','m'), regexp_matches(e'a\nb','(?m)^b');
SELECT regexp_matches(e'a\n','a$'), regexp_matches(e'a\nb','a[^x]b'), regexp_matches('a&','[a&&b]'), regexp_matches('<','\<'), regexp_matches('-','[+--]');
SELECT regexp_matches(',','[+--]'), regexp_matches('-','[\w-.]'), regexp_matches('-','[\w-]'), regexp_matches(']','[]a]'), regexp_matches('é','[[:alpha:]]');
SELECT regexp_matches('a{','a{'), regexp_matches('a{,2}','^a{,2}$'), regexp_matches('aa','^a{1, 2}$'), regexp_matches('éa','é\Ba');
SELECT regexp_matches('ſ','\w','i'), regexp_matches('٣','\d'), regexp_matches('a','\p{Latin}'), regexp_matches('a','(?P<x>a)'), regexp_matches(chr(11),'\s');
SELECT regexp_full_match('ab','a|ab'), regexp_matches('a',null), regexp_extract('aab','(a*)+',1), regexp_extract('b','(a|b)*?',0);
SELECT regexp_replace('ab','(a*)*','[\1]');

-- Casts of numbers
SELECT try_cast('1e2' as int), try_cast('1.5e1' as int), try_cast('15e-1' as int), try_cast('0.45e1' as int), try_cast('45e-2' as int);
SELECT try_cast('5e-1' as int), try_cast('1e' as int), try_cast('0b11' as int), try_cast('0x' as int), try_cast('0x1F ' as int), try_cast('+0x1F' as int);
SELECT try_cast('1_0.0_1' as double), try_cast('1__0' as int), try_cast('1e1_0' as double), try_cast('1e1_0' as bigint), try_cast('1.' as int);
SELECT try_cast('-.5' as int), try_cast('-.' as int), try_cast('- 5' as int), try_cast('1 2' as int), try_cast('+5' as double), try_cast('1e400' as double);
SELECT try_cast('0e99999' as int), try_cast('1e-99999' as int), try_cast('+inf' as double), try_cast('infinity' as int), try_cast('1d' as double);
SELECT try_cast('1,5' as double), try_cast('-0' as utinyint), try_cast(-0.4 as utinyint), try_cast(-0.4e0 as utinyint), try_cast(255.5e0 as utinyint);
SELECT try_cast(127.6e0 as tinyint), try_cast(-128.4e0 as tinyint), try_cast('9.995' as decimal(3,2)), try_cast('1.2549' as decimal(5,2));
SELECT try_cast('1_0.5' as decimal(5,2)), try_cast('0x10' as decimal(5,2)), try_cast('1e-3' as decimal(5,2)), try_cast('5e-3' as decimal(5,2));
SELECT 2.675e0::decimal(5,2), 0.285e0::decimal(5,2), 1e22::decimal(38,10), 0.1e0::decimal(38,30), 0.1::float::decimal(18,10), 0.1234567890123456789::double;
SELECT 9007199254740993.5::double, 1e19::hugeint, 2.5::float::int, try_cast('2.5' as hugeint), true::double, 0.1::boolean, try_cast('TRUE ' as boolean);

-- Casts of dates and times
SELECT try_cast('24-1-5' as date), try_cast('2024 01 05' as date), try_cast('2024-01-05 x' as date), try_cast('2024-01-05 24:00:00' as date);
SELECT try_cast('2024-01-05 10' as date), try_cast('2024-01-05 10:00 AM' as date), try_cast('2024-01-05 10:00:00 PM' as date), try_cast('1-1-1' as date);
SELECT try_cast('01/02/03' as date), (try_cast('0000-01-01' as date))::TEXT, (try_cast('-0001-01-01' as date))::TEXT, (try_cast('12024-01-01' as date))::TEXT;
SELECT try_cast('2024-01-051' as date), try_cast('2024-001-05' as date), try_cast('2024-01-05Z' as timestamp), try_cast('2024-01-05t10:00:00' as timestamp);
SELECT try_cast('2024-01-05T 10:00:00' as timestamp), try_cast('2024-01-05 10:' as timestamp), try_cast('2024-01-05 10:5:' as timestamp);
SELECT try_cast('2024-01-05 10:05 ' as timestamp), try_cast('2024-01-05 10:05.5' as timestamp), try_cast('2024-01-05 10:05 UTC' as timestamp);
SELECT try_cast('2024-01-05 010:05:00' as timestamp), try_cast('2024-01-05 10:00:00z' as timestamp), try_cast('2024-01-05 10:00:00,5' as timestamp);
SELECT try_cast('2024-01-05 10:00:00 +02:00' as timestamp), (try_cast('2024-01-05 10:00:00 CET' as timestamptz))::TEXT;
SELECT (try_cast('2024-07-05 10:00:00 EST' as timestamptz))::TEXT, (try_cast('2024-01-05 10:00:00+2' as timestamptz))::TEXT;
SELECT (try_cast('2024-01-05 10:00:00+02:30:15' as timestamptz))::TEXT, (try_cast('2024-01-05 10:00:00-00:30' as timestamptz))::TEXT;
SELECT (try_cast('2024-01-05 10:00:00+02:75' as timestamptz))::TEXT, try_cast('2024-01-05 10:00:00.9999999' as timestamp), '10:05'::time;
SELECT '2024-01-05 10:00:00'::time, hour(time '10:05'), time '23:00' + interval 2 hour, date '2024-01-01' + time '10:00', epoch(time '01:00');
SELECT (timestamp '0001-01-01' - interval 1 day)::TEXT;

-- Intervals and time zones
SELECT interval (1.5) second, interval (1.5) millisecond, interval (1.5) microsecond, interval (-1.5) day, interval '1.5' day, interval '1.5 months';
SELECT interval '1.3 months', interval '1.55 years', interval '1.5 quarter', interval '1.1 quarter', interval '-1.5 days', interval '5', interval '1.5';
SELECT interval '1 day ago', interval '1 day 02:03:04', interval '1 day -02:03', interval '1h30m', try_cast('+1 day' as interval);
SELECT try_cast('1 century' as interval), try_cast('P1D' as interval), try_cast('1 day 5' as interval), try_cast('' as interval), interval '0.0000005 s';
SELECT interval '1.23456789 hours', interval 2 quarter, interval 1 decade, interval 3 days, interval 1 month / 7, interval 1 day / 7, interval 1 second / 3;
SELECT interval 2 second / 3, interval '1 month 1 day 1 s' * 0.333, interval '1 month -1 day' < interval '29 days 1 s', epoch(interval '-14 month');
SELECT date_part('decade', interval 25 year), date_trunc('decade', date '2024-01-31'), date_diff('decade', date '2019-01-01', date '2020-01-01');
SELECT date_diff('microsecond', date '2019-01-01', date '2020-01-01'), date_part('ms', timestamp '2024-01-01 10:00:05.5');
SELECT extract(milliseconds from timestamp '2024-01-01 10:00:05.5'), extract(week from date '2021-01-01'), extract(isoyear from date '2021-01-01');
SELECT (to_timestamp(1.0000005))::TEXT, (to_timestamp(0.0000025))::TEXT, (to_timestamp(-0.0000015))::TEXT;
SELECT (timestamp '2024-03-31 02:30:00' at time zone 'Europe/Paris')::TEXT, (timestamp '2024-10-27 02:30:00' at time zone 'europe/paris')::TEXT;
SELECT (timestamp '2090-07-01' at time zone 'Europe/Paris')::TEXT, (timestamp '1850-07-01' at time zone 'Europe/Amsterdam')::TEXT;
SELECT (timestamp '2024-07-01' at time zone 'EST')::TEXT, (timestamp '2024-07-01' at time zone 'CET')::TEXT;
SELECT (timestamptz '2024-03-31' - timestamptz '2024-01-01 10:00:00')::TEXT, (date_diff('week', timestamptz '2024-01-06', timestamptz '2024-01-08'))::TEXT;
SELECT (date_diff('week', timestamptz '2024-01-06 10:00:00', timestamptz '2024-01-13 01:00:00'))::TEXT;
SELECT (date_sub('month', timestamptz '2024-01-31', timestamptz '2024-02-29'))::TEXT, (date_sub('year', timestamptz '2024-02-29', timestamptz '2025-02-28'))::TEXT;
SELECT (timestamptz '2024-01-31' + interval '1 month 1 day')::TEXT, (timestamptz '2024-03-31' - interval '1 month 1 day 1 hour')::TEXT;
SELECT (timestamptz '2024-01-30 23:00:00' + interval '1 month 2 hours')::TEXT, (strftime(timestamptz '2024-01-01', '%z'))::TEXT;

-- Formats
SELECT (strftime(date '0005-01-02','%Y %y %-y %c %x %X %z %G'))::TEXT, (strptime('2024-01-05 +02','%Y-%m-%d %z'))::TEXT, strptime('5.12','%S.%f');
SELECT strptime('24','%Y'), strptime('12','%I'), try_strptime('0 AM','%H %p'), strptime('1 pm','%H %p'), strptime('Mon 2024-01-05','%a %Y-%m-%d');
SELECT strptime('2024 10','%Y %W'), strptime('2024 0','%Y %W'), strptime('2023 0','%Y %W'), strptime('2023 10 3','%Y %W %w');
SELECT strptime('2023 10 Tue','%Y %U %a'), strptime('2023 10 Tue','%G %V %a'), strptime('2023 10 3','%Y %W %u'), try_strptime('2023 53','%G %V');
SELECT try_strptime('2023 366','%Y %j'), try_strptime('2024-02-30','%Y-%m-%d'), try_strptime('20240131','%Y %m%d'), try_strptime('2024  01','%Y %m');
SELECT try_strptime('2024 01','%Y  %m'), try_strptime('2024',' %Y'), try_strptime('2024','%Y '), try_strptime('68 69','%y 69');
SELECT try_strptime('1.1234567','%S.%f'), try_strptime('24:00','%H:%M'), try_strptime('2024111','%Y%m%d');

-- Rows, mixed types and precedence
SELECT {'a':1,'b':null} < {'a':1,'b':2}, (1,null) between (0,0) and (2,2), (1,2) in (select 1,2), (1,2) in (select (1,2)), (1,null) not in (select 1,2);
SELECT (1,null) = any (select (1,null)), greatest(1,'2'), coalesce(true,2), true = 1, 1.5 + '2.25', coalesce(1.5,'2.25'), 1 in (1.5,'1'), 5 is true;
SELECT 1 = 1 is null, 1 | 2 & 4, 1 + 2 << 3, not 1 is null, true = not false, 1 between 0 and 2 and false, 'a' || 1 = 'a1', 1 is distinct from 2 = true;
SELECT 1 is distinct from 1 is null, null is unknown, 2 * 3 % 4, 7 // 2 * 2, -5::varchar::int, 5 - -2, date '2024-01-01' = '2024-01-01 10:00:00';
SELECT date '2024-01-01' < '2024-01-01 10:00:00', date '2024-01-01' in ('2024-01-01', '2024-01-02'), 9007199254740993 = 9007199254740992e0;
SELECT case when true then 1 else 'x' end, case when false then 1//0 else 2 end, coalesce(1, 1//0), false and 1//0 = 1, nullif(1,null), nullif(null,1);
SELECT greatest(null,null), ifnull(null,'a'), (select 1 where false), 1 in (select 1 where false), null in (select 1 where false);
SELECT null < all (select 1 where false), (select sum(x) from range(3) v(x)) // 2, 1 = any(select null);

-- More of each
SELECT regexp_replace('cost', 'cost', '$5'), split_part('xyz', '', 2), trunc(7.75), try_cast('off' as boolean), (null::int, 1) < (2, 2), upper('straße');
SELECT regexp_extract('öl', '\w+'), extract(hour from interval 36 hour), interval (1.5) day, '2024-01-05 10:00:00+02'::timestamp;
SELECT try_cast('2024/01/31' as date), try_cast('20240131' as date), try_cast('1_000' as int), lag(1, 1, 2.5) over ();
SELECT (select median(x) from (values (1e0), (2e0), ('nan'::double)) v(x)), interval '1.01 months', interval '1.02 quarter';
SELECT (timestamptz '2024-03-01' - interval '1 month 1 hour')::TEXT;

-- Names, order, joins and subqueries
SELECT s, ends_with('ö', s), last_value(ends_with('ö', s) IGNORE NULLS) OVER (ORDER BY rpad(n, 5, 'xö') NULLS FIRST, n, id DESC ROWS BETWEEN UNBOUNDED PRECEDING AND 1 FOLLOWING) FROM t ORDER BY id;
SELECT i, upper(chr(i::INT)), lower(chr(i::INT)), length(trim(chr(i::INT))) FROM range(33,55000) v(i) WHERE upper(chr(i::INT)) <> lower(chr(i::INT)) OR trim(chr(i::INT)) = '';
SELECT i, upper(chr(i::INT)), lower(chr(i::INT)) FROM range(58000,130000) v(i) WHERE upper(chr(i::INT)) <> lower(chr(i::INT));
SELECT i*2 AS twice, twice+1 AS more FROM u WHERE twice > 9 ORDER BY id;
SELECT -i AS i FROM u ORDER BY i + 1, id;
SELECT -g AS g, count(*) FROM t GROUP BY g HAVING g > 1 ORDER BY 1;
SELECT g, sum(i) AS i FROM t GROUP BY g HAVING i > 1 ORDER BY 1;
SELECT id, -i AS i FROM u QUALIFY i > 0 AND row_number() OVER (ORDER BY id) > 0 ORDER BY 1;
SELECT id, row_number() OVER (ORDER BY id DESC) AS i FROM u QUALIFY i = 1 ORDER BY 1;
SELECT id, -id AS i, rank() OVER (ORDER BY i) FROM u ORDER BY 1;
SELECT i % 2 AS i, count(*) FROM t GROUP BY i ORDER BY ALL;
SELECT g + 1 AS k, count(*) FROM t GROUP BY k ORDER BY k + 1;
SELECT DISTINCT ON (g) g, id FROM (SELECT * FROM t ORDER BY x DESC, id) ORDER BY g;
SELECT DISTINCT ON (g) g, id FROM (SELECT * FROM t ORDER BY x DESC, id);
SELECT g, string_agg(id), first(id), last(id) FROM (SELECT * FROM t ORDER BY x DESC, id) GROUP BY g ORDER BY g;
SELECT id, row_number() OVER (), lag(id) OVER (), sum(i) OVER (ROWS UNBOUNDED PRECEDING) FROM (SELECT * FROM u ORDER BY id DESC);
SELECT id, rank() OVER (ORDER BY id DESC) FROM u LIMIT 3;
SELECT id, sum(i) OVER () FROM (SELECT * FROM u ORDER BY id DESC) LIMIT 3;
SELECT DISTINCT g FROM t ORDER BY id;
SELECT * FROM (SELECT id, g FROM u) a FULL JOIN (SELECT i AS id, x FROM u) b USING (id) ORDER BY ALL;
SELECT id, a.id, b.id, b.* FROM (SELECT id, g FROM u) a NATURAL RIGHT JOIN (SELECT x, i AS id FROM u) b ORDER BY ALL;
SELECT * FROM (SELECT id, g FROM u) a RIGHT JOIN (SELECT id+3 AS id FROM u) b USING (id) LEFT JOIN (SELECT id+5 AS id, s FROM u) c USING (id) ORDER BY ALL;
SELECT id, s FROM u UNION ALL BY NAME SELECT g AS s, i AS k FROM u ORDER BY ALL;
SELECT 1 UNION SELECT 2 INTERSECT SELECT 3 ORDER BY 1;
SELECT 1 AS a UNION ALL SELECT 1.5 UNION ALL SELECT 'x' ORDER BY a;
SELECT '1.50' AS a UNION ALL SELECT 2.5;
SELECT * FROM (VALUES (1e-20), (0.5), (NULL));
SELECT * FROM (VALUES (1), ('2'));
SELECT count(*) FROM t WHERE x IN (SELECT d FROM t);
SELECT g, (SELECT count(*) FROM u WHERE u.g = t.g) FROM t GROUP BY ROLLUP (g) ORDER BY ALL;
SELECT id, (SELECT count(*) FROM u WHERE u.g = t.g GROUP BY ROLLUP(u.b) ORDER BY 1 DESC LIMIT 1) FROM t ORDER BY ALL;
SELECT id, (SELECT count(*) FROM u FULL JOIN u v ON u.id = v.id + t.g) FROM t ORDER BY ALL;
SELECT id, (SELECT count(*) FROM u RIGHT JOIN (SELECT * FROM u WHERE g = t.g) v ON u.i = v.i) FROM t ORDER BY ALL;
SELECT id, (SELECT count(v.id) FROM u LEFT JOIN u v ON u.g = v.g AND v.i > t.i) FROM t ORDER BY ALL;
SELECT id, k FROM u, generate_series(1, g) v(k) ORDER BY ALL;
SELECT k FROM generate_series((SELECT min(dt) FROM u WHERE year(dt) > 2000), DATE '2024-03-01', INTERVAL 20 DAY) v(k);
FROM u SELECT id LIMIT 2;
SELECT id FROM u ORDER BY id OFFSET 1 ROWS FETCH FIRST 2 ROWS ONLY;
SELECT id FROM u ORDER BY id LIMIT (SELECT 2);
SELECT count(DISTINCT (g, b)) FROM t;
SELECT count(*) FILTER (g > 1) FROM t;
SELECT id, sum(i) OVER (w ORDER BY id), sum(i) OVER w, avg(i) OVER v FROM u WINDOW w AS (PARTITION BY b), v AS (w ORDER BY id) ORDER BY id;
SELECT id, sum(i) OVER (ORDER BY id ROWS id % 3 PRECEDING), count(DISTINCT g) OVER (ORDER BY id), mode(g) OVER (ORDER BY id ROWS 2 PRECEDING), mode(g) OVER () FROM u ORDER BY id;
SELECT mode(least(g, 1)), mode(s), mode(f), mode() WITHIN GROUP (ORDER BY id DESC), arg_max(id, g), arg_min(s, b), string_agg(DISTINCT g, '' ORDER BY g DESC) FROM t;
SELECT 1, count(*) FROM t GROUP BY ();
SELECT 'a' AS k, count(*) FROM none GROUP BY k;
SELECT 'a' AS k, count(*) FROM none GROUP BY ALL;
SELECT 'a' AS k FROM u GROUP BY ALL;
SELECT g, b, count(*) FROM t GROUP BY GROUPING SETS (g, ROLLUP(b), (g), ()) ORDER BY ALL;
SELECT g, b, count(*), grouping(b, g) FROM t GROUP BY g, CUBE((b, g), b) ORDER BY ALL;
SELECT 1 FROM t HAVING true;
SELECT g AS id, id FROM u ORDER BY id, 2;
SELECT id FROM (SELECT a.id, b.id FROM u a JOIN u b ON a.id = b.id + 1) WHERE id_1 = 2;
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n*1.5 FROM r WHERE n<5) SELECT * FROM r;
WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM r) SELECT * FROM r LIMIT 3;
WITH RECURSIVE r(n) AS (SELECT 1 UNION SELECT a.n+b.n FROM r a, r b WHERE a.n<9) SELECT * FROM r ORDER BY 1;
WITH u AS (SELECT id+1 AS id FROM u) SELECT sum(id) FROM u;
SELECT sum(v) FROM (SELECT n::DOUBLE AS v, n FROM t) WHERE n IN ('1','2.5','-7');
SELECT count(*) FROM t WHERE n::DOUBLE > 1 AND n IN ('1','2.5','-7');
SELECT count(*) FROM t WHERE n NOT IN ('1','2.5') OR n::DOUBLE > 1;
SELECT count(*), sum(v) FROM (SELECT (SELECT count(*) FROM big b WHERE b.id = a.id + 1 AND b.g = a.g) v FROM big a);
SELECT count(*) FROM big a WHERE x > (SELECT avg(x) FROM big WHERE g = a.g) AND NOT EXISTS (SELECT 1 FROM big c WHERE c.id = a.id * 2);
SELECT sum(l.id) FROM big a, LATERAL (SELECT id FROM big b WHERE b.id // 5 = a.id // 5 AND b.id < a.id ORDER BY x DESC, id LIMIT 1) l;
SELECT count(*), count(a.id), count(b.id) FROM big a FULL JOIN big b ON a.id = b.id + 70000 AND a.s IS NOT DISTINCT FROM b.s;
SELECT id, s FROM big ORDER BY s DESC, f, id LIMIT 5 OFFSET 5000;
SELECT * EXCLUDE (s, n, ts, f) REPLACE (i + 1 AS i) FROM u ORDER BY id LIMIT 2;
SELECT count(*) FROM u WHERE i;
SELECT count(*) FROM u, LATERAL (SELECT DISTINCT t.b FROM t WHERE t.g = u.g AND t.dt > u.dt);
SELECT count(*) FROM u, LATERAL (SELECT t.b, count(*) FROM t WHERE t.g = u.g AND t.i > u.i GROUP BY t.b);
SELECT id, (SELECT count(*) FROM t WHERE t.g = u.g AND t.dt > u.dt), (SELECT s FROM t WHERE t.g = u.g ORDER BY ts DESC, id LIMIT 1), (SELECT x FROM t WHERE t.id = u.i) FROM u ORDER BY id;
SELECT id, bool_or(b) OVER w, bool_and(b) OVER w, string_agg(s) OVER w, any_value(s) OVER w, arg_max(s, id) OVER w, count(DISTINCT g) OVER w FROM t WINDOW w AS (ORDER BY id ROWS 2 PRECEDING) ORDER BY id;
SELECT any_value(id ORDER BY id DESC), count(nullif(f, 0)), count(CASE f WHEN 0 THEN 1 END), count(nullif(round(-0.4e0), 0)) FROM t;
SELECT g // 2 AS b, (SELECT count(*) FROM u WHERE u.g > b) FROM (SELECT g FROM t) GROUP BY b ORDER BY 1;
SELECT year(dt) AS y FROM t GROUP BY y HAVING EXISTS (SELECT 1 FROM u WHERE year(u.ts) = year(t.dt)) ORDER BY 1;
SELECT 2 = ANY ((SELECT 1) UNION (SELECT 2)), 2 IN ((SELECT 1), 2), 7 // '2', (id + '1') // 2 FROM u ORDER BY id;
WITH a AS MATERIALIZED (SELECT 1 AS x), b AS NOT MATERIALIZED (FROM a) SELECT x isnull, x FROM b;

-- Names that the parser has other uses for
SELECT interval + 1, interval - id, interval, INTERVAL (interval) DAY FROM (VALUES (5, 2)) v("interval", id) WHERE interval > 2;
SELECT top, values, exclude, exists, trim, distribute, view, sort FROM (VALUES (1, 2, 3, 4, 5, 6, 7, 8)) v(top, "values", exclude, "exists", "trim", distribute, view, sort);
WITH top AS (SELECT 1 AS id) SELECT top.id, start.id, sample.id, view.id FROM top, top start, top sample, top view;

-- A minus in an unsigned number
SELECT try_cast('-0' AS UINTEGER), try_cast('-0.00' AS UINTEGER), try_cast('-0.4' AS UTINYINT);

-- Texts that nearly spell a value
SELECT try_cast('+-1' AS INT), try_cast('+-1' AS DOUBLE), try_cast('nan(1)' AS DOUBLE), try_cast('1(1)' AS DOUBLE), try_cast('1e3.' AS INT);
SELECT try_cast('2024-02-29 ' AS DATE), try_cast('2024-02-29 ' AS TIMESTAMP), try_cast('10:05 ' AS TIME), try_cast('10:05:3 ' AS INTERVAL), try_cast(' @ 90' AS INTERVAL);
SELECT try_cast('2024-02-29 10:05:00+052630' AS TIMESTAMPTZ), try_cast('9000000-01-01' AS DATE), year(TIMESTAMPTZ '0001-01-01 00:00:00+00');

-- SEMI, ANTI and ASOF joins
SELECT * FROM t SEMI JOIN u USING (g) ORDER BY id;
SELECT t.id FROM t ANTI JOIN u ON t.s = u.s AND t.x < u.x SEMI JOIN big ON big.i = t.i ORDER BY 1;
SELECT count(*), sum(id) FROM big ANTI JOIN none USING (g);
SELECT t.id, u.ts FROM t ASOF JOIN u ON t.ts >= u.ts ORDER BY 1;
SELECT t.id, u.dt FROM t ASOF LEFT JOIN u ON u.g = t.g AND u.dt > t.dt ORDER BY 1;
SELECT t.id, u.d FROM t ASOF LEFT JOIN u ON t.b = u.b AND t.d <= u.d ORDER BY 1;
SELECT a.id, b.s, b.x FROM t a ASOF JOIN big b ON a.s = b.s AND a.g = b.g AND a.x > b.x ORDER BY 1;
SELECT t.id, g, i, u.i FROM t ASOF LEFT JOIN u USING (g, i) ORDER BY 1;
SELECT count(t.i), sum(big.i - t.i), count(*) FROM big ASOF LEFT JOIN t ON big.g = t.g AND big.i >= t.i;
SELECT t.id, none.id FROM t ASOF LEFT JOIN none ON t.x >= none.x ORDER BY 1;

-- PIVOT, and aliases that are used again
PIVOT t ON g USING sum(x) GROUP BY b ORDER BY b;
PIVOT (SELECT b, i, d FROM t) ON i USING max(d) AS most, count(*) ORDER BY 1 LIMIT 2;
PIVOT big ON g IN (2, NULL, 0), b GROUP BY s ORDER BY s;
WITH wide AS (PIVOT big ON year(dt) USING round(avg(x), 2) + 1 GROUP BY g) SELECT g, "2024" - "1969" FROM wide ORDER BY 1;
SELECT * FROM (SELECT g, s, x FROM big) PIVOT (sum(x) AS total, min(x) FOR s IN ('a' AS one, b)) ORDER BY g;
SELECT p."1_true", u.id FROM (SELECT g, b, i FROM big) PIVOT (sum(i) FOR (g, b) IN ((1, true), (2, false))) p JOIN u ON u.id < 2 ORDER BY 2;
SELECT id, x * 2 AS twice, twice + 1 AS more FROM t WHERE more > 9 ORDER BY id;

-- What each side of an OR asks, and the order of joins
SELECT count(*), sum(big.id) FROM big, t WHERE (big.i = t.i AND big.g = 1 AND t.b) OR (big.i = t.i AND big.g = 2 AND t.x > 3) OR (big.i = t.i AND t.s IS NULL);
SELECT t.id, u.id FROM t LEFT JOIN u ON (t.g = u.g AND t.b) OR t.g = u.g ORDER BY 1, 2;
SELECT count(*), sum(a.id * b.id) FROM big a, big b, t, u WHERE a.id = b.id + 1 AND a.i = t.id AND b.g = u.id AND t.g = u.g AND (t.b AND u.x > 1 OR t.i > 3 AND NOT u.b);
