-- Held against scipy and statsmodels: see regenerate.py.
COPY (SELECT welch_t(total, arm = 'b') AS e FROM orders) TO 'welch.csv';
COPY (
  SELECT w.ci_low AS low, w.statistic AS t, w.df
  FROM (SELECT welch_t(total, arm = 'b', 0.99) AS w FROM orders)
) TO 'welch_fields.csv';
COPY (SELECT one_sample_t(total - 40) AS e FROM orders WHERE arm = 'a') TO 'one_sample.csv';
COPY (SELECT mean_ci(total) AS e FROM orders GROUP BY arm ORDER BY arm) TO 'means.csv';
COPY (SELECT two_proportions(won, arm = 'b') AS e FROM orders) TO 'proportions.csv';
COPY (SELECT proportion_ci(won) FILTER (WHERE arm = 'a') AS e FROM orders) TO 'proportion.csv';
COPY (
  SELECT cdf, sf, quantile FROM (
    SELECT 1 AS law, normal_cdf(1.5) AS cdf, normal_sf(8.5) AS sf, normal_quantile(0.975) AS quantile
    UNION ALL SELECT 2, t_cdf(1.5, 7.5), t_sf(30, 7.5), t_quantile(0.975, 7.5)
    UNION ALL SELECT 3, chi_square_cdf(1.5, 3), chi_square_sf(90, 3), chi_square_quantile(0.975, 3)
  ) ORDER BY law
) TO 'distributions.csv';
CREATE VIEW known AS SELECT * FROM orders WHERE product IS NOT NULL;
COPY (SELECT ols(total, quantity, won) AS m FROM known) TO 'ols.csv';
COPY (SELECT ols_robust(total, k.quantity, won) AS m FROM known k) TO 'ols_robust.csv';
COPY (SELECT ols_clustered(total, quantity, won, product) AS m FROM orders) TO 'ols_clustered.csv';
