SELECT avg(revenue) FILTER (arm = 1) - avg(revenue) FILTER (arm = 0) AS gap FROM t WHERE revenue < 20 + $cap;
