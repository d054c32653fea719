version: 1
data_roots:
  customers:
    paths: [data/customers.csv]
