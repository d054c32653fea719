version: 1
data_roots:
  orders:
    paths: [data/orders.csv]
