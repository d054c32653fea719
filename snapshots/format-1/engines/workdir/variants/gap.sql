CREATE VIEW kept AS SELECT * FROM orders WHERE total <= $cap AND day >= DATE '2026-03-02';
COPY (SELECT arm, count(DISTINCT email) AS buyers, median(total) AS typical FROM kept GROUP BY arm ORDER BY arm)
TO 'by_arm.csv';
SELECT count(*) AS orders, welch_t(total, arm = 'b') AS gap FROM kept;
