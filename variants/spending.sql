SELECT welch_t(least(CASE $period WHEN 'week' THEN week ELSE month END, $cap), reminded = 1) AS lift
FROM customers
WHERE $segment IN ('all', device, tenure);
