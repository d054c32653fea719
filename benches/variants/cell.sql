SELECT avg(revenue) AS mean FROM t WHERE user_id >= $from AND revenue < 20 + $cap;
