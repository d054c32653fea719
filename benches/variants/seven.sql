-- A few groups.
SELECT region, avg(revenue) AS mean, count(*) AS n FROM t GROUP BY 1 ORDER BY 1;
-- A filter.
SELECT sum(revenue) AS total FROM t WHERE x > 0.5 AND arm = 1;
-- Moments.
SELECT regr_slope(revenue, x) AS slope, corr(revenue, x) AS r, stddev(revenue) AS sd FROM t;
-- A million groups.
WITH users AS (SELECT sum(revenue) AS spent FROM t GROUP BY user_id)
SELECT count(*) AS n, avg(spent) AS mean FROM users;
-- Medians.
SELECT arm, median(revenue) AS middle FROM t GROUP BY 1 ORDER BY 1;
-- A join to a million rows, on two keys.
WITH peaks AS (SELECT user_id, max(x) AS peak FROM t GROUP BY 1)
SELECT count(*) AS n, avg(revenue) AS mean FROM t JOIN peaks ON t.user_id = peaks.user_id AND x = peak;
-- A window over a million rows.
WITH ranked AS (
  SELECT rank() OVER (PARTITION BY region ORDER BY revenue) AS place FROM t WHERE user_id < 100000
)
SELECT sum(place) AS total FROM ranked;
