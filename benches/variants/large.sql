-- Nearly as many groups as rows.
WITH pairs AS (SELECT count(*) AS n, sum(x) AS total FROM t GROUP BY user_id, region)
SELECT count(*) AS pairs, max(n) AS most, sum(abs(total)) AS size FROM pairs;
-- A sort of every row.
WITH sorted AS (SELECT * FROM t ORDER BY revenue DESC, user_id, x)
SELECT count(*) AS n, first(user_id) AS top, sum(region + arm) AS codes FROM sorted;
