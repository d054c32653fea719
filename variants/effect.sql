CREATE VIEW sample AS
SELECT site, trained, age, schooling, earlier / 1000 AS earlier, least(earnings, $cap) AS earnings
FROM workers WHERE age >= $youngest;

SELECT
  ols_clustered(earnings, trained, age, schooling, earlier, site) AS adjusted,
  ols_clustered(earnings, trained, site) AS simple,
  avg(earnings) FILTER (WHERE trained = 0) AS untrained
FROM sample;
