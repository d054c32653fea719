# A metric that people own. From DECIDE up, a person approves it with `dda approve definition`.
meaning: TODO      # in words that its owner would use: "the share of visitors who buy"
formula: TODO      # exactly: "count(distinct buyer) / count(distinct visitor)"
grain: TODO        # what one row is: "a visitor"
filters: TODO      # the rows that are left out, or none: [staff, "orders that were refunded"]
time_basis: TODO   # which date puts a row in a period, and the time zone: "first visit, UTC"
version: 1         # raise it with each change
# owner: Finance
