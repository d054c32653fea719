-- This file runs unchanged in dda and in DuckDB: see regenerate.py. No cell may hold a comma.
CREATE VIEW money AS SELECT arm, quantity, total::DECIMAL(9, 2) AS price FROM orders;
CREATE TEMP TABLE best AS
  SELECT customer_id, sum(total) AS Spent FROM orders GROUP BY 1 ORDER BY 2 DESC LIMIT 3;

-- Totals and rates
COPY (
  SELECT count(*) AS n, count(total) AS priced, count(DISTINCT customer_id) AS buyers,
  count_if(won) AS wins
  FROM orders
) TO 'counts.csv';
COPY (
  SELECT arm, count(*) FILTER (WHERE won) / count(*) AS rate, avg(won::INT) AS known,
  sum(won) AS wins
  FROM orders GROUP BY arm ORDER BY arm
) TO 'win_rate.csv';
COPY (
  SELECT product, sum(total) AS revenue, avg(total) AS mean, min(total) AS least,
  max(total) AS most
  FROM orders GROUP BY product ORDER BY revenue DESC
) TO 'revenue.csv';
COPY (
  SELECT sum(quantity) AS units, avg(quantity) AS mean, median(id) AS middle,
  sum(quantity) / count(*) AS ratio
  FROM orders
) TO 'integer_means.csv';
COPY (
  SELECT arm, round(sum(total * quantity * (1 - coalesce(discount, 0.0))), 2) AS net
  FROM orders GROUP BY 1 ORDER BY 1
) TO 'net_revenue.csv';
COPY (
  SELECT sum(total * quantity) / sum(quantity) FILTER (WHERE total IS NOT NULL) AS mean
  FROM orders
) TO 'weighted_mean.csv';
COPY (
  SELECT product, round(100.0 * sum(CASE WHEN won THEN 1 ELSE 0 END) / count(*), 1) AS percent
  FROM orders GROUP BY ALL ORDER BY ALL
) TO 'percentages.csv';
COPY (
  SELECT customer_id, count(*) AS n
  FROM orders GROUP BY customer_id HAVING count(*) >= 10 AND avg(total) > 30
  ORDER BY count(*) DESC, customer_id
) TO 'having.csv';
COPY (
  SELECT arm, sum(DISTINCT quantity) AS s, avg(DISTINCT discount) AS a,
  count(DISTINCT product) AS n, median(DISTINCT quantity) AS m
  FROM orders GROUP BY arm ORDER BY arm
) TO 'distinct_totals.csv';
COPY (
  SELECT arm, count(DISTINCT customer_id) AS buyers, sum(quantity) AS units, count(*) AS n
  FROM orders GROUP BY arm ORDER BY arm
) TO 'one_distinct.csv';
COPY (
  SELECT count(*) AS n, sum(quantity) AS s, avg(total) AS a, median(total) AS m,
  stddev(total) AS d, corr(total, id) AS r, mode(arm) AS o, quantile_disc(id, 0.5) AS q
  FROM orders WHERE id < 0
) TO 'no_rows.csv';
COPY (
  SELECT arm, sum(total) AS s FROM orders WHERE total < 0 GROUP BY arm
) TO 'no_groups.csv';
COPY (
  SELECT arm, product, grouping(arm, product) AS level, sum(quantity) AS units,
  median(total) AS middle
  FROM orders GROUP BY ROLLUP (arm, product) ORDER BY level, arm, product
) TO 'rollup.csv';
COPY (
  SELECT arm, won, avg(total) AS mean
  FROM orders GROUP BY GROUPING SETS ((arm), (arm, won)) ORDER BY mean
) TO 'grouping_sets.csv';
COPY (
  SELECT floor(total / 25) * 25 AS bin, count(*) AS n FROM orders GROUP BY bin ORDER BY bin
) TO 'histogram.csv';
COPY (
  SELECT age // 10 * 10 AS band, count(*) AS n
  FROM customers GROUP BY age // 10 * 10 ORDER BY band DESC
) TO 'age_bands.csv';
COPY (
  SELECT product, bool_and(quantity > 0) AS every, bool_or(total > 130) AS some_large,
  count(*) FILTER (WHERE won IS NOT TRUE) AS rest
  FROM orders GROUP BY product ORDER BY product
) TO 'booleans.csv';
COPY (
  SELECT arm, arg_max(id, total) AS dearest, min_by(product, placed) AS earliest,
  mode(product) AS usual, mode(quantity) AS usual_size
  FROM orders GROUP BY arm ORDER BY arm
) TO 'extremes.csv';
COPY (
  SELECT region, string_agg(id::VARCHAR, '-' ORDER BY id DESC) AS ids,
  first(name ORDER BY joined, id) AS oldest, last(id ORDER BY id) AS newest,
  any_value(region) AS same
  FROM customers GROUP BY region ORDER BY region
) TO 'ordered_aggregates.csv';

-- Spread, quantiles and relations
COPY (
  SELECT arm, stddev(total) AS sd, stddev_pop(total) AS sdp, variance(quantity) AS v,
  var_pop(quantity) AS vp
  FROM orders GROUP BY arm ORDER BY arm
) TO 'spread.csv';
COPY (
  SELECT stddev(id) AS sd, var_pop(id) AS vp, covar_samp(id, id) AS cs, covar_pop(id, id) AS cp,
  corr(id, id) AS r
  FROM orders WHERE id = 1
) TO 'one_value.csv';
COPY (
  SELECT product, quantile_cont(total, 0.25) AS q1, median(total) AS q2,
  quantile_cont(total, 0.99) AS q99, quantile_cont(quantity, 1) AS top
  FROM orders GROUP BY product ORDER BY product
) TO 'quantiles.csv';
COPY (
  SELECT quantile_disc(id, 0.07) AS a, quantile_disc(id, 0) AS b, quantile_disc(total, 0.9) AS c,
  quantile_disc(product, 0.5) AS d, quantile_disc(placed::DATE, 0.1) AS e, quantile(id, 1) AS f
  FROM orders
) TO 'discrete_quantiles.csv';
COPY (
  SELECT percentile_cont(0.9) WITHIN GROUP (ORDER BY total) AS up,
  percentile_cont(0.9) WITHIN GROUP (ORDER BY total DESC) AS down,
  percentile_disc(0.25) WITHIN GROUP (ORDER BY id DESC) AS disc
  FROM orders
) TO 'percentiles.csv';
COPY (
  SELECT arm, corr(total, quantity) AS r, covar_samp(total, quantity) AS c,
  regr_slope(total, quantity) AS slope, regr_intercept(total, quantity) AS intercept,
  regr_r2(total, quantity) AS r2, regr_count(total, quantity) AS n
  FROM orders GROUP BY arm ORDER BY arm
) TO 'regression.csv';
COPY (
  SELECT corr(total, 1) AS r, regr_slope(total, 1) AS slope, regr_intercept(total, 1) AS intercept,
  regr_r2(1, total) AS r2
  FROM orders
) TO 'flat_regression.csv';
COPY (
  SELECT avg(total) AS mean, count(*) AS n
  FROM orders WHERE total BETWEEN (SELECT quantile_cont(total, 0.05) FROM orders)
  AND (SELECT quantile_cont(total, 0.95) FROM orders)
) TO 'trimmed_mean.csv';
COPY (
  SELECT exp(avg(ln(total))) AS mean, sqrt(avg(total ^ 2)) AS rms FROM orders
) TO 'geometric_mean.csv';

-- Joins, subqueries and sets
COPY (
  SELECT c.region, count(*) AS n, sum(o.total) AS revenue
  FROM orders o JOIN customers c ON c.id = o.customer_id GROUP BY c.region ORDER BY c.region
) TO 'by_region.csv';
COPY (
  SELECT c.id, count(o.id) AS n, coalesce(sum(o.quantity), 0) AS units
  FROM customers c LEFT JOIN orders o ON o.customer_id = c.id AND o.won GROUP BY c.id
  ORDER BY c.id LIMIT 8
) TO 'left_join.csv';
COPY (
  SELECT count(*) AS n, count(o.id) AS orders, count(c.id) AS known
  FROM orders o FULL JOIN customers c ON c.id = o.customer_id
) TO 'full_join.csv';
COPY (
  SELECT id
  FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer_id = c.id) ORDER BY id
) TO 'anti_join.csv';
COPY (
  SELECT count(*) AS n FROM customers WHERE id NOT IN (SELECT referrer FROM customers)
) TO 'not_in_with_null.csv';
COPY (
  SELECT count(*) AS n FROM orders WHERE customer_id IN (SELECT id FROM customers WHERE age > 50)
) TO 'semi_join.csv';
COPY (
  SELECT a.id, b.id, a.joined - b.joined AS days
  FROM customers a JOIN customers b ON a.referrer = b.id ORDER BY a.id LIMIT 5
) TO 'self_join.csv';
COPY (
  SELECT id, quantity, age FROM orders JOIN customers USING (id) ORDER BY id LIMIT 4 OFFSET 2
) TO 'using.csv';
COPY (
  SELECT label, count(*) AS n
  FROM orders
  JOIN (VALUES ('low', 0, 19.99), ('mid', 20, 59.99), ('high', 60, 999)) AS bands(label, low,
  high) ON total BETWEEN low AND high GROUP BY label ORDER BY label
) TO 'range_join.csv';
COPY (
  SELECT count(*) AS n
  FROM orders o JOIN customers c ON c.id = o.customer_id + 4294967296 * (o.id % 2)
) TO 'wide_keys.csv';
COPY (
  SELECT count(*) AS n
  FROM orders o WHERE total > 1.5 * (SELECT avg(total) FROM orders WHERE product = o.product)
) TO 'correlated.csv';
COPY (
  SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id) AS n,
  (SELECT sum(quantity) FROM orders WHERE customer_id = c.id) AS units
  FROM customers c ORDER BY id LIMIT 6
) TO 'correlated_count.csv';
COPY (
  WITH spend AS (SELECT customer_id, sum(total) AS s FROM orders GROUP BY 1),
  top AS (SELECT * FROM spend ORDER BY s DESC LIMIT 5)
  SELECT (SELECT sum(s) FROM top) / (SELECT sum(s) FROM spend) AS share
) TO 'ctes.csv';
COPY (
  WITH RECURSIVE chain(id, depth) AS (SELECT id, 0 FROM customers WHERE referrer IS NULL
  UNION ALL SELECT c.id, depth + 1 FROM customers c JOIN chain ON c.referrer = chain.id)
  SELECT depth, count(*) AS n
  FROM chain GROUP BY depth ORDER BY depth
) TO 'recursive.csv';
COPY (
  WITH RECURSIVE roots AS (SELECT id, 'root' AS path FROM customers WHERE referrer IS NULL),
  paths AS (SELECT id, path, 'no' || 'ne' AS via FROM roots
  UNION ALL SELECT c.id, path || '/' || c.name, c.name FROM customers c JOIN paths ON c.referrer = paths.id),
  words(n, word) AS (VALUES (1, 'a') UNION ALL SELECT n + 1, name FROM words JOIN customers ON id = n WHERE n < 5)
  SELECT id, path, via, word FROM paths LEFT JOIN words ON n = id ORDER BY id
) TO 'recursive_text.csv';
COPY (
  SELECT count(*) AS n
  FROM (SELECT customer_id FROM orders WHERE arm = 'a' INTERSECT SELECT customer_id FROM orders
  WHERE won EXCEPT SELECT id FROM customers WHERE region = 'east')
) TO 'set_operations.csv';
COPY (
  SELECT sum(x) AS s, median(x) AS m, stddev(x) AS d, sum(DISTINCT x) AS u
  FROM (SELECT quantity AS x FROM orders UNION ALL SELECT age FROM customers)
) TO 'union_totals.csv';
COPY (
  SELECT x % 3 AS k, avg(x) AS a, quantile_disc(x, 0.3) AS q, corr(x, x * x) AS r
  FROM (SELECT quantity AS x FROM orders UNION ALL SELECT age FROM customers) GROUP BY k ORDER BY k
) TO 'union_groups.csv';
COPY (
  SELECT x, x / 2 AS half, x < 0.05 AS small
  FROM (SELECT 1 AS x UNION ALL SELECT 0.5 UNION ALL SELECT 1e-20) ORDER BY x
) TO 'union_types.csv';
COPY (
  SELECT DISTINCT ON (product) product, id FROM orders ORDER BY product, total DESC
) TO 'distinct_on.csv';
COPY (
  SELECT DISTINCT quantity % 3 + 1 AS k, won FROM orders ORDER BY quantity % 3 + 1, won
) TO 'distinct_rows.csv';
COPY (
  SELECT * EXCLUDE (name, email, joined) REPLACE (age + 1 AS age) FROM customers ORDER BY id LIMIT 3
) TO 'stars.csv';

-- Windows
COPY (
  SELECT id, row_number() OVER w AS r, rank() OVER (ORDER BY quantity) AS k,
  dense_rank() OVER (ORDER BY quantity) AS d, ntile(4) OVER w AS n, percent_rank() OVER w AS p,
  cume_dist() OVER w AS c
  FROM orders WHERE id <= 10 WINDOW w AS (ORDER BY total DESC, id) ORDER BY id
) TO 'ranks.csv';
COPY (
  SELECT product, id, total AS amount
  FROM orders QUALIFY row_number() OVER (PARTITION BY product ORDER BY total DESC) <= 2
  ORDER BY product, id
) TO 'top_of_each.csv';
COPY (
  SELECT id, sum(total) OVER (ORDER BY id) AS so_far,
  sum(quantity) OVER (ORDER BY arm) AS with_peers,
  total / sum(total) OVER (PARTITION BY arm) AS share
  FROM orders WHERE id <= 10 ORDER BY id
) TO 'running_total.csv';
COPY (
  SELECT id, avg(total) OVER w AS a, sum(quantity) OVER w AS s, stddev(total) OVER w AS d,
  median(total) OVER w AS m, max(total) OVER w AS x, count(total) OVER w AS n
  FROM orders WHERE id <= 14 WINDOW w AS (ORDER BY id ROWS BETWEEN 3 PRECEDING AND CURRENT ROW)
  ORDER BY id
) TO 'moving.csv';
COPY (
  SELECT id, sum(quantity) OVER (ORDER BY id ROWS BETWEEN 1 FOLLOWING AND 2 FOLLOWING) AS next,
  sum(total) FILTER (WHERE won) OVER (ORDER BY id ROWS BETWEEN CURRENT ROW
  AND UNBOUNDED FOLLOWING) AS rest,
  avg(id) OVER (ORDER BY id ROWS BETWEEN 3 PRECEDING AND 2 PRECEDING) AS before
  FROM orders WHERE id <= 8 ORDER BY id
) TO 'frames_ahead.csv';
COPY (
  SELECT i, sum(x) OVER (ORDER BY i ROWS 1 PRECEDING) AS s
  FROM (VALUES (1, 1e20), (2, 1e0), (3, 2e0), (4, 3e0)) AS t(i, x) ORDER BY i
) TO 'outlier_leaves.csv';
COPY (
  SELECT id, sum(quantity) OVER (ORDER BY placed RANGE BETWEEN INTERVAL 7 DAY PRECEDING
  AND CURRENT ROW) AS units,
  count(*) OVER (ORDER BY total RANGE BETWEEN 2.5 PRECEDING AND 2.5 FOLLOWING) AS alike
  FROM orders ORDER BY id LIMIT 8
) TO 'last_week.csv';
COPY (
  SELECT id, total - lag(total) OVER w AS change, lead(quantity, 2, 0) OVER w AS ahead,
  first_value(id) OVER w AS opening, last_value(total IGNORE NULLS) OVER w AS carried,
  nth_value(id, 2) OVER w AS second
  FROM orders WHERE id <= 12 WINDOW w AS (PARTITION BY arm ORDER BY id) ORDER BY id
) TO 'neighbours.csv';
COPY (
  SELECT id, rank() OVER (ORDER BY total) - rank() OVER (ORDER BY id) AS moved
  FROM orders WHERE id <= 6 ORDER BY id
) TO 'rank_changes.csv';
COPY (
  SELECT id, (total - avg(total) OVER ()) / stddev(total) OVER () AS z,
  total - median(total) OVER (PARTITION BY arm) AS off
  FROM orders ORDER BY z DESC LIMIT 4
) TO 'z_scores.csv';
COPY (
  SELECT product, sum(quantity) / sum(sum(quantity)) OVER () AS share
  FROM orders GROUP BY product ORDER BY product
) TO 'share_of_groups.csv';
COPY (
  SELECT max(n) AS longest
  FROM (SELECT count(*) AS n FROM (SELECT day - row_number() OVER (ORDER BY day)::INT AS island
  FROM (SELECT DISTINCT placed::DATE AS day FROM orders)) GROUP BY island)
) TO 'streaks.csv';
COPY (
  SELECT id, age, rank() OVER (ORDER BY age DESC) AS down,
  rank() OVER (ORDER BY age NULLS FIRST) AS up
  FROM customers ORDER BY age DESC, id LIMIT 6 OFFSET 33
) TO 'null_order.csv';

-- Dates
COPY (
  SELECT date_trunc('month', placed) AS month, count(*) AS n
  FROM orders GROUP BY month ORDER BY month
) TO 'monthly.csv';
COPY (
  SELECT date_trunc('week', placed) AS w, date_trunc('quarter', placed::DATE) AS q,
  date_trunc('year', placed) AS y, date_trunc('hour', placed) AS h, last_day(placed) AS l
  FROM orders ORDER BY id LIMIT 6
) TO 'truncation.csv';
COPY (
  SELECT year(placed) AS y, quarter(placed) AS q, month(placed) AS m, week(placed) AS w,
  day(placed) AS d, dayofweek(placed) AS dow, isodow(placed) AS iso, dayofyear(placed) AS doy,
  yearweek(placed) AS yw, isoyear(placed) AS iy, hour(placed) AS h, minute(placed) AS mi,
  second(placed) AS s
  FROM orders ORDER BY id LIMIT 8
) TO 'date_parts.csv';
COPY (
  SELECT extract(year FROM joined) * 100 + extract(month FROM joined) AS ym,
  extract(dow FROM joined) AS dow, extract(epoch FROM joined) AS e, date_part('Days', joined) AS d,
  dayname(joined) AS name, monthname(joined) AS month
  FROM customers ORDER BY id LIMIT 4
) TO 'extract.csv';
COPY (
  SELECT count(*) FILTER (WHERE placed >= '2024-02-01') AS a,
  count(*) FILTER (WHERE placed BETWEEN DATE '2024-01-01' AND DATE '2024-01-31') AS b,
  count(*) FILTER (WHERE placed::DATE = '2024-02-29') AS c,
  count(*) FILTER (WHERE placed > DATE '2024-03-31' - INTERVAL 1 MONTH) AS d
  FROM orders
) TO 'date_filters.csv';
COPY (
  SELECT count(*) FILTER (WHERE joined < TIMESTAMP '2023-06-11 12:00:00') AS a,
  count(*) FILTER (WHERE joined = joined + INTERVAL 1 HOUR) AS b,
  count(*) FILTER (WHERE joined IN ('2023-01-01', '2023-06-11')) AS c
  FROM customers
) TO 'dates_against_times.csv';
COPY (
  SELECT joined + 30 AS a, joined - INTERVAL 1 YEAR AS b, joined + INTERVAL 36 HOUR AS c,
  DATE '2024-01-31' + INTERVAL (id) MONTH AS d, joined + id * INTERVAL '1 week' AS e,
  DATE '2024-03-01' - joined AS f
  FROM customers ORDER BY id LIMIT 4
) TO 'date_arithmetic.csv';
COPY (
  SELECT date_diff('day', placed, shipped) AS d, date_diff('hour', placed, shipped) AS h,
  date_diff('week', joined, placed) AS w, date_diff('month', joined, placed) AS m,
  datediff('year', placed, joined) AS y, date_sub('day', placed, shipped) AS whole_days,
  date_sub('month', joined, placed) AS whole_months, date_sub('quarter', placed, joined) AS back
  FROM orders o JOIN customers c ON c.id = customer_id ORDER BY o.id LIMIT 12
) TO 'date_diff.csv';
COPY (
  SELECT count(*) FILTER (WHERE shipped - placed > INTERVAL 2 DAY) AS late,
  count(*) FILTER (WHERE shipped - placed BETWEEN INTERVAL 12 HOUR
  AND INTERVAL '1 day 12 hours') AS usual, avg(epoch(shipped - placed)) / 3600 AS hours,
  max(shipped - placed) AS longest, epoch(median(shipped - placed)) AS middle,
  round(epoch(avg(shipped - placed))) AS mean
  FROM orders
) TO 'shipping_time.csv';
COPY (
  SELECT shipped - placed AS took, placed - shipped AS back,
  extract(day FROM shipped - placed) AS d, extract(hour FROM shipped - placed) AS h,
  epoch((shipped - placed) / 2) AS half
  FROM orders ORDER BY id LIMIT 4
) TO 'intervals.csv';
COPY (
  SELECT min(joined) AS first, max(joined) AS last, median(joined) AS middle FROM customers
) TO 'date_summaries.csv';
COPY (
  SELECT quarter(joined) AS cohort, strftime(placed, '%Y-%m') AS month,
  count(DISTINCT customer_id) AS active
  FROM orders o JOIN customers c ON c.id = customer_id WHERE year(placed) = 2024 GROUP BY ALL
  ORDER BY ALL LIMIT 8
) TO 'cohorts.csv';
COPY (
  SELECT strftime(TIMESTAMP '2024-03-05 14:07:09.25', '%a %-d %b %y %I:%M:%S.%g %p %j %f') AS a,
  strptime('05/03/2024', '%d/%m/%Y') AS b, strptime('2024-03', '%Y-%m') AS c,
  strptime('2024-03-05 14:07', '%Y-%m-%d %H:%M') AS d, try_strptime('soon', '%Y') AS e,
  make_date(2024, 2, 29) AS f, to_timestamp(1700000000.5)::TIMESTAMP AS g,
  '2024-01-02 23:00:00'::DATE AS h
) TO 'date_text.csv';
COPY (
  SELECT day::DATE AS day, count(id) AS n
  FROM generate_series(DATE '2024-02-27', DATE '2024-03-02', INTERVAL 1 DAY) AS days(day) LEFT
  JOIN orders ON placed::DATE = day GROUP BY 1 ORDER BY 1
) TO 'calendar.csv';
COPY (
  SELECT hour((placed AT TIME ZONE 'UTC') AT TIME ZONE 'America/New_York') AS local,
  epoch(placed AT TIME ZONE 'Asia/Tokyo') AS e
  FROM orders ORDER BY id LIMIT 4
) TO 'time_zones.csv';
COPY (
  SELECT date_trunc('day', t) AS d, date_trunc('week', t) AS w, t::DATE AS day, hour(t) AS h,
  date_diff('day', t, DATE '1970-01-02') AS n
  FROM (SELECT TIMESTAMP '1969-12-30 23:30:00' AS t)
) TO 'before_1970.csv';

-- Text
COPY (
  SELECT upper(name) AS u, lower(name) AS l, length(name) AS n, left(name, 3) AS a,
  right(name, -2) AS b, reverse(name) AS r, replace(name, ' ', '_') AS s, strpos(name, 'a') AS p,
  position(' ' IN name) AS q
  FROM customers ORDER BY id LIMIT 6
) TO 'text_functions.csv';
COPY (
  SELECT trim('  a ') AS a, ltrim('xxa', 'x') AS b, rtrim('a  ') AS c,
  trim(BOTH 'x' FROM 'xax') AS d, lpad('7', 3, '0') AS e, rpad('abcd', 2, '.') AS f,
  repeat('ab', 2) AS g, translate('abc', 'ab', 'x') AS h, ascii('a') AS i, chr(233) AS j
) TO 'text_trimming.csv';
COPY (
  SELECT substr(name, 2, 3) AS a, substr(name, -3) AS b, substr(name, 0, 3) AS c,
  substr(name, 4, -2) AS d, substring(name FROM 5) AS e, substr(name, 99) AS f
  FROM customers ORDER BY id LIMIT 6
) TO 'substrings.csv';
COPY (
  SELECT split_part(email, '@', 2) AS domain, count(*) AS n
  FROM customers GROUP BY domain ORDER BY domain
) TO 'domains.csv';
COPY (
  SELECT count_if(name LIKE '%o') AS a, count_if(name ILIKE 'éMILE%') AS b,
  count_if(email NOT LIKE 'user_@%') AS c, count_if(starts_with(name, 'Ana')) AS d,
  count_if(ends_with(email, '.org')) AS e, count_if(contains(name, 'van')) AS f,
  count_if(name SIMILAR TO '[A-C].*') AS g, count_if(name ~ 'Ito') AS h
  FROM customers
) TO 'patterns.csv';
COPY (
  SELECT 'a\b' LIKE 'a\b' AS a, 'a_b' LIKE 'a\_b' AS b, 'a_b' LIKE 'a\_b' ESCAPE '\' AS c
) TO 'backslashes.csv';
COPY (
  SELECT regexp_extract(email, '(\d+)@', 1) AS a, regexp_extract(name, 'z+') AS b,
  regexp_replace(name, '[aeiou]', '*') AS c,
  regexp_replace(name, '(\S+) (\S+)', '\2 \1', 'g') AS d, regexp_matches(name, 'ito', 'i') AS e,
  regexp_full_match(name, 'Ito') AS f
  FROM customers ORDER BY id LIMIT 6
) TO 'regular_expressions.csv';
COPY (
  SELECT name || '/' || region AS a, concat(name, '/', region, age) AS b,
  concat_ws('/', region, email, joined) AS c, 'n' || id + 1 AS d
  FROM customers WHERE region IS NULL OR id < 3 ORDER BY id
) TO 'concatenation.csv';
COPY (
  SELECT 'x' || total::VARCHAR AS a, 'x' || placed::VARCHAR AS b, 'x' || won AS c,
  'x' || 1e20 AS d, 'x' || 1e-5 AS e, 'x' || 0.50 AS f, 'x' || quantity / 1 AS g
  FROM orders ORDER BY id LIMIT 3
) TO 'to_text.csv';
COPY (
  SELECT DISTINCT split_part(name, ' ', 1) AS given FROM customers ORDER BY given DESC
) TO 'text_order.csv';
COPY (
  SELECT O.ARM AS "Test Arm", SUM("TOTAL") AS Revenue
  FROM "Orders" AS o GROUP BY "Arm" ORDER BY REVENUE
) TO 'any_case.csv';

-- Numbers
COPY (
  SELECT 7 / 2 AS a, -7 // 2 AS b, -7 % 2 AS c, 7.5 % 2 AS d, 7.5 // 2 AS e, 1 / 0 AS f,
  -1 / 0 AS g, 1 / nullif(0, 0) AS h, mod(7, 3) AS i, 1.0 / 3 AS j
) TO 'division.csv';
COPY (
  SELECT -2 ^ 2 AS a, 2 * 3 ^ 2 AS b, 2 ** -1 AS c, 10 - 4 - 3 AS d, -(1 + 2) * 3 AS e,
  1 << 4 AS f, 6 & 3 AS g, 1 IS DISTINCT
  FROM 2 AND 3 IS NOT DISTINCT
  FROM 3 AS h, NOT 1 = 2 AS i
) TO 'precedence.csv';
COPY (
  SELECT round(2.5) AS a, round(-2.5e0) AS b, round(2.675, 2) AS c, round(2.675e0, 2) AS d,
  round(1250, -2) AS e, round(1234.5e0, -1) AS f, floor(-5.5) AS g, ceil(5.1e0) AS h,
  trunc(-5.57) AS i, trunc(5.57e0, 1) AS j, round(9.99, 1) AS k, round(9007199254740993) AS l
) TO 'rounding.csv';
COPY (
  SELECT sum(round(total, 1)) AS a, sum(round(total / 8, 2)) AS b, sum(round(total)) AS c,
  sum(ceil(quantity / 2)) AS d, sum(floor(quantity * 0.7)) AS e, sum(abs(quantity - 4)) AS f,
  sum(sign(total - 40)) AS g
  FROM orders
) TO 'rounded_columns.csv';
COPY (
  SELECT 2.5::INT AS a, 2.5e0::INT AS b, 3.5e0::BIGINT AS c, -2.7e0::INT AS d, '2.5'::INT AS e,
  ' 12 '::INT AS f, true::INT AS g, 2::BOOLEAN AS h, 'false'::BOOLEAN AS i, 1.23456::DECIMAL AS j,
  2.675e0::DECIMAL(9, 2) AS k, '1e3'::DOUBLE AS l, '9007199254740993'::BIGINT AS m
) TO 'casts.csv';
COPY (
  SELECT TRY_CAST('x' AS INT) AS a, TRY_CAST('' AS INT) AS b, TRY_CAST(300 AS TINYINT) AS c,
  TRY_CAST('2024-02-30' AS DATE) AS d, TRY_CAST(1e30 AS BIGINT) AS e,
  TRY_CAST('1.5' AS DOUBLE) AS f, TRY_CAST(NULL AS INT) AS g
) TO 'try_casts.csv';
COPY (
  SELECT sum(total::INT) AS a, sum(total::DOUBLE) AS b, sum((quantity / 2)::INT) AS c,
  count(*) FILTER (WHERE total::INT = 30) AS d
  FROM orders
) TO 'cast_columns.csv';
COPY (
  SELECT log(1000) AS a, log(2, 8) AS b, ln(10) AS c, log2(10) AS d, log10(2) AS e,
  power(2, 70) AS f, pow(2, -1) AS g, cbrt(27) AS h, ln(0) AS i, isnan(sqrt(-1)) AS j,
  isinf(1 / 0) AS k, isfinite(1) AS l
) TO 'logarithms.csv';
COPY (
  SELECT sin(1) AS a, cos(pi()) AS b, tan(1) AS c, asin(0.5) AS d, acos(0.5) AS e, atan(2) AS f,
  atan2(1, -2) AS g, degrees(1) AS h, radians(90) AS i
) TO 'angles.csv';
COPY (
  SELECT 0.1 + 0.2 = 0.3 AS a, 1e-1 + 2e-1 = 3e-1 AS b, 9007199254740993 + 1 AS c,
  1_000 * 1.5 AS d, 9223372036854775807::HUGEINT + 1 AS e, 0.0e0 = -0.0e0 AS f
) TO 'exact_literals.csv';
COPY (
  SELECT arm, sum(price) AS s, avg(price) AS a, sum(price * 1.19) AS gross,
  sum(price * quantity) AS t, max(price) / 3 AS third, round(sum(price), 1) AS r,
  sum(DISTINCT price) AS u, quantile_disc(price, 0.5) AS q
  FROM money GROUP BY arm ORDER BY arm
) TO 'money.csv';
COPY (
  SELECT CASE WHEN id = 1 THEN total * 1e-20 ELSE 0.0 END AS a, coalesce(total * 1e-20, 0.5) AS b,
  greatest(total * 1e20, 0.5) AS c, total * 1e-20 > 0.0 AS d, discount IN (0.05, 0.1) AS e,
  total * 1e-20 BETWEEN 0.0 AND 0.0 AS f, nullif(discount, 0.25) AS g
  FROM orders ORDER BY id LIMIT 4
) TO 'floats_and_decimals.csv';
COPY (
  SELECT greatest(1, NULL, 3) AS a, least(NULL, 2.5) AS b, ifnull(NULL, 4) AS c, NULL + 1 AS d,
  1 IN (2, NULL) AS e, 1 NOT IN (2, NULL) AS f, if(NULL, 1, 2) AS g, NULL AND false AS h,
  CASE 2 WHEN 1 THEN 'x' END AS i
) TO 'nulls.csv';
COPY (
  SELECT count(DISTINCT x) AS n, max(x) AS most, min(x) AS least, count_if(x > 1e300) AS above,
  count_if(x = 0) AS zeros
  FROM (SELECT (quantity - 4) * 0e0 / (id % 2) AS x FROM orders)
) TO 'nan_and_zero.csv';
COPY (
  SELECT arm, max(x) AS most, min(x) AS least
  FROM (SELECT arm, quantity * (id % 7) / (id % 7) AS x FROM orders) GROUP BY arm ORDER BY arm
) TO 'nan_in_groups.csv';
COPY (
  SELECT count_if(id = '7') AS a, count_if(id < '10') AS b, count_if(quantity > 2.5) AS c,
  count_if(quantity IN (1, 2.5)) AS d
  FROM orders
) TO 'numbers_as_text.csv';
COPY (
  SELECT sum(CASE WHEN quantity > 1 THEN id // (quantity - 1) END) AS a,
  sum(id % nullif(quantity - 1, 0)) AS b
  FROM orders
) TO 'guarded_division.csv';
COPY (
  SELECT sum(i) AS s, count(*) AS n FROM range(1, 2 * 50) AS t(i)
) TO 'series.csv';
COPY (
  SELECT * FROM best ORDER BY Spent DESC
) TO 'from_a_table.csv';

-- Where engines tend to differ
COPY (
  SELECT max(alike) AS alike, max(place) AS places, count(DISTINCT k) AS n
  FROM (
    SELECT k, count(*) OVER (PARTITION BY k) AS alike, dense_rank() OVER (ORDER BY k) AS place
    FROM (SELECT round(total / 100 - 0.5) AS k FROM orders)
  )
) TO 'minus_zero.csv';
COPY (
  SELECT id FROM orders WHERE total < 99 ORDER BY round(total / 100 - 0.5), id LIMIT 6
) TO 'minus_zero_order.csv';
COPY (
  SELECT sum(round(i / 1000, 2)) AS a, sum(round(-i / 200, 2)) AS b, sum(round(i * 5e0, -1)) AS c,
  sum(trunc(i / 100, 1)) AS d, sum((i / 1000)::DECIMAL(9, 2)) AS e, round(1e300, 20) AS f
  FROM range(5000) AS t(i)
) TO 'halfway.csv';
COPY (
  SELECT product, sum(total) AS total FROM orders GROUP BY product ORDER BY sum(total) DESC
) TO 'alias_like_its_column.csv';
COPY (
  WITH drawn AS (SELECT id, random() < 0.5 AS held_out FROM orders)
  SELECT count(*) AS in_both FROM drawn a JOIN drawn b ON a.id = b.id AND a.held_out <> b.held_out
) TO 'random_split.csv';
COPY (
  SELECT count_if(placed < DATE '9999-12-31') AS a, count_if(placed < '9999-12-31') AS b,
  max(coalesce(shipped, DATE '9999-12-31')) AS c
  FROM orders
) TO 'far_future.csv';
COPY (SELECT ({'low': min(id), 'high': max(id)}).high AS high FROM orders) TO 'struct_field.csv';
COPY (
  SELECT count(id) AS n, sum(id) AS s, count(age) AS ages
  FROM customers FULL JOIN (SELECT id + 20 AS id FROM customers) b USING (id)
  FULL JOIN (SELECT id + 30 AS id FROM customers) USING (id) WHERE id > 5
) TO 'full_join_using.csv';
COPY (
  SELECT * FROM (SELECT id + 2 AS id, quantity FROM orders) z
  LEFT JOIN (SELECT age, id FROM customers) a USING (id) ORDER BY id LIMIT 4 OFFSET 36
) TO 'left_join_using.csv';
COPY (
  SELECT id, c.id AS own FROM orders LEFT JOIN customers c USING (id) ORDER BY id LIMIT 2 OFFSET 39
) TO 'own_key.csv';
COPY (
  SELECT max(id) AS top, count(*) AS n FROM customers RIGHT JOIN orders USING (id)
  NATURAL JOIN (SELECT 'a' AS arm) chosen
) TO 'right_join_using.csv';
COPY (
  WITH dearest AS (SELECT id FROM orders ORDER BY total DESC) SELECT id FROM dearest LIMIT 3
) TO 'ordered_subquery.csv';
