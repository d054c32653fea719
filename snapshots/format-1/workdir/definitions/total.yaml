meaning: what an order came to
formula: avg(total)
grain: an order
filters: none
time_basis: the day of the order
version: 1
