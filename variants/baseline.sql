-- Conversion with the new checkout less that with the old, with its 95% interval.
CREATE VIEW kept AS SELECT * FROM visits WHERE day >= $from AND device <> $without;

COPY (SELECT arm AS checkout, proportion_ci(bought) AS conversion FROM kept GROUP BY arm ORDER BY arm DESC)
TO 'by_arm.csv';

SELECT two_proportions(bought, arm = 'new') AS lift FROM kept;
