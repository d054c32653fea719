-- Grouping, joining and sorting across many batches, with nulls and keys of every spread. Each result
-- is a checksum that depends on which rows meet, or on their order.
CREATE TABLE big AS SELECT
  i,
  CASE WHEN i % 13 <> 0 THEN i * 7919 % 1009 - 500 END AS near,
  CASE WHEN i % 17 <> 0 THEN (i * 104729 % 90001 - 45000) * 100000000000003 END AS far,
  CASE WHEN i % 19 <> 0 THEN (i * 31 % 2003 - 1000)::DOUBLE / 7 END AS ratio,
  CASE WHEN i % 23 <> 0 THEN repeat('é', i % 11) || (i * 37 % 5000)::VARCHAR END AS label,
  CASE WHEN i % 29 <> 0 THEN i % 3 = 0 END AS flag,
  DATE '2024-01-01' + (i % 400)::INTEGER AS day
FROM range(150000) AS numbers(i);

COPY (
  SELECT count(*) AS n, sum(first * size) AS s, sum(near * size) AS k
  FROM (SELECT near, min(i) AS first, count(*) AS size FROM big GROUP BY near)
) TO 'group_near.csv';
COPY (
  SELECT count(*) AS n, sum(total % 1000 * (far % 1001)) AS s, count(far) AS k
  FROM (SELECT far, sum(i) AS total FROM big GROUP BY far)
) TO 'group_far.csv';
COPY (
  SELECT count(*) AS n, sum(last % 1000 * length(label)) AS s, count(flag) AS k, max(day) AS d, sum(odd) AS o
  FROM (
    SELECT label, flag, day, max(i) AS last, sum(near) FILTER (WHERE i % 2 = 1) AS odd
    FROM big GROUP BY label, flag, day
  )
) TO 'group_three_keys.csv';
COPY (
  SELECT count(*) AS n, sum(size * abs(whole)) AS s
  FROM (SELECT round(ratio / 40) AS whole, count(*) AS size FROM big GROUP BY 1)
) TO 'group_both_zeros.csv';
COPY (SELECT count(*) AS n FROM (SELECT near, sum(i) FROM big WHERE i < 0 GROUP BY near)) TO 'group_nothing.csv';

COPY (
  SELECT count(*) AS n, sum(a.i % 1000 * b.i) AS s FROM big a JOIN big b ON a.far = b.far
) TO 'join_far.csv';
COPY (
  SELECT count(*) AS n, sum(a.i % 1000 * b.i) AS s
  FROM big a JOIN big b ON a.label = b.label AND a.ratio = b.ratio AND a.flag = b.flag
) TO 'join_three_keys.csv';
COPY (
  SELECT count(*) AS n, sum(a.i % 1000 * b.i) AS s
  FROM (SELECT * FROM big WHERE i < 900) a JOIN (SELECT * FROM big WHERE i < 700) b ON a.flag = b.flag
) TO 'join_many_to_many.csv';
COPY (
  SELECT count(*) AS n, count(b.i) AS met, sum(a.i % 1000 * b.i) AS s, count(b.label) AS l, count(b.flag) AS f
  FROM big a LEFT JOIN (SELECT * FROM big WHERE i % 100 = 1) b ON a.near = b.near AND a.flag = b.flag
) TO 'join_left.csv';
COPY (
  SELECT count(*) AS n, count(b.label) AS l, count(b.flag) AS f, count(b.ratio) AS r
  FROM big a LEFT JOIN (SELECT * FROM big WHERE i < 0) b ON a.day = b.day
) TO 'join_left_nothing.csv';
COPY (
  SELECT count(*) AS n, sum(i) AS s FROM big a
  WHERE EXISTS (SELECT 1 FROM big b WHERE b.i % 7 = 0 AND b.near = a.near AND b.day = a.day)
) TO 'join_semi.csv';
COPY (
  SELECT count(*) AS n, sum(i) AS s FROM big a
  WHERE NOT EXISTS (SELECT 1 FROM big b WHERE b.i < 9000 AND b.label = a.label)
) TO 'join_anti.csv';
COPY (
  SELECT count(*) AS n, sum(i) AS s, sum(top) AS t
  FROM big LEFT JOIN (SELECT far, max(i) AS top FROM big GROUP BY far) USING (far)
) TO 'join_own_summary.csv';

COPY (
  SELECT sum(a * (i % 1000)) AS a, sum(b * (i % 1000)) AS b, sum(c * (i % 1000)) AS c, sum(d * (i % 1000)) AS d
  FROM (
    SELECT i,
      row_number() OVER (ORDER BY far DESC, i) AS a,
      rank() OVER (ORDER BY ratio NULLS FIRST, near DESC NULLS FIRST) AS b,
      dense_rank() OVER (PARTITION BY flag, day ORDER BY ratio DESC) AS c,
      lag(near) OVER (PARTITION BY near ORDER BY 1 + i::DOUBLE / 1e15 DESC, i) AS d
    FROM big
  )
) TO 'sort_windows.csv';
COPY (
  SELECT x::VARCHAR AS shown, k FROM (VALUES
    ('nan'::DOUBLE, 1), ('-inf'::DOUBLE, 9223372036854775807), ('inf'::DOUBLE, 0), (NULL, 5),
    ('-inf'::DOUBLE, -9223372036854775807), ('-1.5'::DOUBLE, NULL), ('2.5'::DOUBLE, 2)
  ) AS t(x, k) ORDER BY x DESC, k
) TO 'sort_extremes.csv';

-- These hold more than one pass may.
COPY (
  SELECT count(*) AS n, sum(size * (key % 1009)) AS s, sum(length(label)) AS l, sum(a + b + c + d + e + f) AS t
  FROM (
    SELECT nullif(i % 1500000, 7) AS key, repeat('k', 150) || i % 2 AS label, count(*) AS size,
      sum(i) AS a, sum(i % 3) AS b, sum(i % 5) AS c, sum(i % 7) AS d, sum(i % 11) AS e, sum(i % 13) AS f
    FROM range(2000000) AS numbers(i) GROUP BY 1, 2
  )
) TO 'group_in_passes.csv';
COPY (
  SELECT count(*) AS n, sum(i) AS s, sum(place * coalesce(key, 9) * (i % 2 + 1)) AS weighed
  FROM (
    SELECT *, row_number() OVER () AS place
    FROM (SELECT i, nullif(i % 3, 1) AS key FROM range(1200000) AS numbers(i) ORDER BY key DESC NULLS FIRST, i % 2 || repeat('k', 950))
  )
) TO 'sort_in_passes.csv';
