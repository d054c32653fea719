-- Two keys.
SELECT region, arm, min(x) AS least, sum(revenue) AS total FROM t GROUP BY 1, 2 ORDER BY 1, 2;
-- A text key.
SELECT CASE WHEN arm = 1 THEN 'treated' ELSE 'control' END AS label, stddev(revenue) AS sd
FROM t WHERE region BETWEEN 10 AND 19 GROUP BY 1 ORDER BY 1;
-- Moments of a part.
SELECT covar_samp(revenue, x) AS cov, var_pop(x) AS spread FROM t WHERE revenue < 90 OR x < 0;
-- A million groups that lie far apart.
WITH users AS (SELECT count(*) AS visits FROM t GROUP BY user_id * 1000003)
SELECT max(visits) AS most, count(*) AS n FROM users;
-- Tail quantiles.
SELECT region, quantile_cont(x, 0.95) AS high FROM t GROUP BY 1 ORDER BY 1;
-- A left join in which most rows have a partner.
WITH means AS (SELECT user_id, avg(revenue) AS mean FROM t WHERE arm = 0 GROUP BY 1)
SELECT count(mean) AS n, avg(abs(revenue - mean)) AS gap FROM t LEFT JOIN means USING (user_id);
-- A window with many small partitions.
WITH numbered AS (
  SELECT x, row_number() OVER (PARTITION BY user_id ORDER BY x DESC) AS place FROM t WHERE user_id < 50000
)
SELECT avg(x) AS mean FROM numbered WHERE place <= 3;
